import pytest

from chessdask.errors import ChessdaskError
from chessdask.pgn.schema import Flag


@pytest.fixture
def game(read):
    def game(moves="1. e4 e5 *", date_order=None, **tags):
        lines = [f'[{name} "{value}"]' for name, value in {"Round": "?", **tags}.items()]
        (only,) = read("\n".join([*lines, "", moves]), date_order=date_order)
        return only

    return game


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_names_are_the_same_in_any_encoding(read, encoding):
    text = '[White "Hübner, R"]\n[Black "Šarić”"]\n[Event "Café"]\n\n1. e4 1…e5 ½-½\n'.replace("ć", "c")
    (game,) = read(("\ufeff" * (encoding == "utf-16-be") + text).encode(encoding))
    assert (game["white"], game["black"], game["event"]) == ("Hübner, R", "Šaric”", "Café")
    assert (game["plies"], game["result"], game["flags"]) == (2, "1/2-1/2", 0)


def test_a_byte_that_windows_1252_lacks_loses_nothing(read):
    assert read(b'[Site "Br\x81ssel"]\n*')[0]["place"] == "Br\x81ssel"


@pytest.mark.parametrize(
    ("line", "event", "flags"),
    [
        (r'[Event "a \"b\" \\ c"]', 'a "b" \\ c', 0),
        ('[Event "a [b] c"]', "a [b] c", 0),
        ('[Event "a "b" c"]', 'a "b" c', Flag.MALFORMED_TAG),
        ('[Event "unclosed]', "unclosed", Flag.MALFORMED_TAG),
        ("[Event unquoted]", "unquoted", Flag.MALFORMED_TAG),
        ('[Event "C:\\"]', "C:\\", 0),
    ],
)
def test_a_malformed_tag_costs_no_other(read, line, event, flags):
    (game,) = read(f'{line}\n[White "Ann"]\n\n1. e4 *')
    assert (game["event"], game["flags"], game["white"], game["plies"]) == (event, flags, "Ann", 1)


@pytest.mark.parametrize(
    ("text", "start", "precision", "flags"),
    [
        *[
            (text, "2024-02-13", "day", 0)
            for text in ("2024.02.13", "2024-2-13", "2024/02/13", "13.02.2024", "2/13/2024")
        ],
        ("1993.??.??", "1993-01-01", "year", 0),
        ("??.07.1893", "1893-07-01", "month", 0),
        ("1893.07.??", "1893-07-01", "month", 0),
        ("2000.02.31", "2000-02-01", "month", Flag.IMPOSSIBLE_DATE),
        ("2011.19.11", "2011-01-01", "year", Flag.IMPOSSIBLE_DATE),
        ("????.??.??", None, None, 0),
        ("last spring", None, None, Flag.IMPOSSIBLE_DATE),
    ],
)
def test_dates(game, text, start, precision, flags):
    read = game(Date=text)
    assert (read["time"] and str(read["time"].date()), read["time_precision"], read["flags"]) == (
        start,
        precision,
        flags,
    )
    assert read["tags"] == ([("Date", text)] if flags else None)


def test_an_ambiguous_date_needs_an_order(game):
    with pytest.raises(ChessdaskError, match=r"01/02/2024.*games\.pgn.*--date-order"):
        game(Date="01/02/2024")
    assert [game(Date="01/02/2024", date_order=order)["time"].month for order in ("dmy", "mdy")] == [2, 1]
    vague = game(Date="01/02/2024", date_order="unknown")
    assert (vague["time_precision"], vague["flags"]) == ("year", Flag.AMBIGUOUS_DATE)


@pytest.mark.parametrize(
    ("control", "speed", "base"),
    [
        ("15+0", "ultrabullet", 15),
        ("120+1", "bullet", 120),
        ("180", "blitz", 180),
        ("5|5", "rapid", 300),
        ("1500+0", "classical", 1500),
        ("40/7200:3600", "classical", None),
        ("1/86400", "correspondence", None),
        ("-", None, None),
        ("0", None, None),
        ("60 mins", None, None),
    ],
)
def test_speed_comes_from_the_time_control(game, control, speed, base):
    read = game(Event="Rated Classical game", TimeControl=control)
    assert (read["speed"], read["base_seconds"], read["time_control"]) == (speed, base, control)


def test_no_time_control_is_correspondence_on_lichess(game):
    assert game(Site="https://lichess.org/abcdefgh", TimeControl="-")["speed"] == "correspondence"


def test_a_date_against_the_given_order_is_flagged(game):
    assert game(Date="02/13/2024", date_order="dmy")["flags"] == Flag.IMPOSSIBLE_DATE


@pytest.mark.parametrize("end", ["16:03:00 PST", "17:03:00 PDT", "0:03:00 GMT+0000", "05:33:00+05:30", "00:03:00"])
def test_an_end_time_is_read_in_its_zone(game, end):
    assert game(UTCDate="2020.01.21", UTCTime="23:58:00", EndTime=end)["duration"] == 300


def test_a_start_time_is_read_in_its_zone(game):
    assert str(game(Date="2020.01.21", Time="20:00:00 PST")["time"]) == "2020-01-22 04:00:00+00:00"


@pytest.mark.parametrize("name", ["?", "????", "?, ?", "*", "N. N.", "Unknown"])
def test_placeholders_are_not_players(game, name):
    assert game(White=name)["white_key"] is None


def test_an_aborted_game_is_stored_as_unfinished(game):
    read = game("*", Site="https://lichess.org/AbCd1234", Result="*", Termination="Abandoned")
    assert (read["result"], read["plies"], read["flags"]) == ("*", 0, 0)


def test_a_lichess_game(game):
    read = game(
        Event="Blitz swiss https://lichess.org/swiss/abcdefgh",
        Site="https://lichess.org/AbCd1234",
        White="DrNo",
        Black="?",
        UTCDate="2025.05.01",
        UTCTime="23:59:58",
        WhiteElo="1500?",
        BlackElo="?",
        WhiteRatingDiff="+7",
    )
    assert (read["site"], read["game_id"], read["event_kind"], read["rated"]) == ("lichess", "AbCd1234", "swiss", True)
    assert (read["white"], read["white_key"], read["black_key"]) == ("DrNo", "lichess:drno", None)
    assert (read["white_rating"], read["black_rating"], read["white_rating_change"]) == (1500, None, 7)
    assert (str(read["time"]), read["place"], read["tags"]) == ("2025-05-01 23:59:58+00:00", None, None)


def test_every_address_of_a_game_gives_one_key(game):
    sites = ["https://lichess.org/AbCd1234", "http://en.lichess.org/AbCd1234/black#7", "lichess.org/AbCd1234wxyz"]
    assert len({game(Site=site)["key"] for site in sites} | {game(Site="lichess.org", GameId="AbCd1234")["key"]}) == 1
    assert game(Site="https://lichess.org/analysis")["game_id"] is None
    old, new = (game(Link=f"https://www.chess.com/{path}/42") for path in ("live/game", "game/live"))
    assert old["key"] == new["key"] != game(Link="https://www.chess.com/game/daily/42")["key"]


def test_guests_and_the_engine_are_told_from_accounts(game):
    site = "https://lichess.org/AbCd1234"
    read = game(Site=site, White="Anonymous", Black="lichess AI level 5")
    assert (read["white_key"], read["black_title"]) == (None, "BOT")
    assert game(Site=site, White="Anonymous", WhiteElo="1700")["white_key"] == "lichess:anonymous"


def test_names_fold_case_spacing_and_punctuation_only(game):
    keys = [game(White=name)["white_key"] for name in ("Kasparov,G", "KASPAROV, G.", "Kasparov, Gary", "N.N.")]
    assert keys == ["kasparovg", "kasparovg", "kasparovgary", None]


def test_a_recorded_end_gives_the_duration(game):
    read = game(Site="Chess.com", UTCDate="2020.07.21", UTCTime="23:58:00", EndDate="2020.07.22", EndTime="00:03:00")
    assert read["duration"] == 300


@pytest.mark.parametrize(
    ("clocks", "termination", "seconds"),
    [
        ((60, 60, 55, 50), "Normal", 7 + 12),
        ((60, 60, 55, 50), "Time forfeit", 62 + 12),
        ((30, 60, 25, 50), "Normal", 5 + 12),  # White went berserk
        ((60, 60, 55, 75), "Normal", 7),  # Black was given more time
    ],
)
def test_clocks_estimate_the_duration(game, clocks, termination, seconds):
    plies = zip(["e4", "e5", "d4", "d5"], clocks, strict=True)
    moves = " ".join(f"{move} {{ [%clk 0:{left // 60:02}:{left % 60:02}] }}" for move, left in plies)
    assert game(moves, TimeControl="60+2", Termination=termination)["duration"] == seconds


def test_other_tags_are_kept_in_one_order(game):
    read = game(Zeal="high", plycount="2", WhiteElo="strong")
    assert read["tags"] == [("PlyCount", "2"), ("WhiteElo", "strong"), ("Zeal", "high")]


@pytest.mark.parametrize(
    ("tag", "token", "result", "flags"),
    [("*", "*", "*", 0), ("*", "1-0", "1-0", 0), ("0-1", "*", "0-1", 0), ("0-1", "1-0", "0-1", Flag.RESULT_CONFLICT)],
)
def test_results(game, tag, token, result, flags):
    read = game(token, Result=tag)
    assert (read["result"], read["flags"]) == (result, flags)
