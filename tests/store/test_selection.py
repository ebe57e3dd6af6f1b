from datetime import date

import pytest

import chessdask as cd
from tests.store.pgn_files import online, record, stored

GAMES = {
    "a": online(0, White="DrNo", WhiteElo=1700, BlackElo=1700, BlackTitle="GM"),
    "b": online(1, TimeControl="60+0", WhiteElo=1500, BlackElo=2300),
    "c": online(2, TimeControl="180", Black="drno", WhiteElo=1900),
    "d": record(Date="2024.??.??", White="Dr. No", WhiteFideId=7),
    "e": record(White="Müller, K"),
}
TEXT = "".join(f'[Event "{name}"]\n{game}' for name, game in GAMES.items())


def events(games):
    return "".join(sorted(games.to_dask(["event"]).compute()["event"]))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"since": "2024-02"}, "bc"),
        ({"until": "2024-02"}, "ab"),
        ({"since": date(2024, 2, 15), "until": "2024.2.15"}, "b"),
        ({"since": 2024, "until": 2024}, "abcd"),
        ({"speed": "Blitz"}, "ac"),
        ({"speed": "blitz,bullet"}, "abc"),
        ({"time_control": "180+0"}, "ac"),
        ({"rating": "1700-1900"}, "ab"),
        ({"rating": (1800, None)}, "b"),
        ({"title": "gm"}, "a"),
        ({"player": "DRNO"}, "acd"),
        ({"player": ["lichess:DrNo", "müller k"]}, "ace"),
        ({"player": "fide:7"}, "d"),
        ({"exclude_players": ["drno"], "speed": "bullet"}, "b"),
    ],
)
def test_selecting_later_and_at_ingest_agree(ingest, options, expected):
    whole, filtered = ingest(TEXT), ingest(TEXT, **options)
    assert events(whole.select(**options)) == expected
    assert stored(filtered) == [game for game in stored(whole) if game["event"] in expected]
    assert filtered.summary["filtered"] == len(GAMES) - len(expected)


def test_parts_that_cannot_match_are_not_read(ingest):
    games = ingest("".join(map(online, range(9))))
    for part in games.manifest.parts:
        if "2024-02" not in part.path:
            (games.location / part.path).remove()
    assert len(games.select(since="2024-02").select(until="2024-02")) == 3


def test_an_empty_selection_says_so(ingest):
    with pytest.raises(cd.NotEnoughDataError, match="None of the 5 games matches the selection: speed rapid"):
        cd.tree(ingest(TEXT).select(speed="rapid"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speed": "fast"}, "no speed 'fast'"),
        ({"rating": "1900-1700"}, "ends below"),
        ({"rating": "1700"}, "not a rating band"),
        ({"since": "01/02/2024"}, "not a date"),
        ({"until": "2024-02-31"}, "not a date"),
        ({"exclude_players": "missing.txt"}, "does not exist"),
        ({"colour": "white"}, "no option 'colour'"),
    ],
)
def test_bad_options_are_named(ingest, options, message):
    with pytest.raises(cd.ChessdaskError, match=message):
        ingest(TEXT, **options)


def test_a_list_of_players_as_windows_saves_it(ingest, tmp_path):
    (tmp_path / "banned.txt").write_bytes("Müller, K\r\n\r\nDrNo \r\n".encode("utf-16"))
    assert events(ingest(TEXT).select(exclude_players=tmp_path / "banned.txt")) == "b"


def test_spellings_join_only_by_fide_id_or_alias(ingest, tmp_path):
    sides = [("Carlsen,M", 1), ("Carlsen, Magnus", 1), ("Carlsen,M", ""), ("Karlsen", ""), ("Li,B", 2), ("Li,B", 3)]
    games = ingest("".join(record(White=name, WhiteFideId=fide, Round=n) for n, (name, fide) in enumerate(sides)))

    def people(games):
        table = games.chunks()[0].read(["white_id", "round"]).to_pandas()
        return sorted("".join(sorted(rounds)) for _, rounds in table.groupby("white_id")["round"])

    assert people(games) == ["012", "3", "4", "5"]
    (tmp_path / "aliases.csv").write_text('alias,player\nKarlsen,"Carlsen, Magnus"\n')
    assert people(cd.open_games(games.location, aliases=tmp_path / "aliases.csv")) == ["0123", "4", "5"]
    assert len(games.select(player="Li, B")) == 2


def test_self_play_forfeits_and_unfinished_games_are_stored_but_not_played(ingest):
    games = ingest(
        online(1, Event="real")
        + online(2, Event="self-play", White="DrNo", Black="drno")
        + online(3, "", Event="forfeit")
        + online(4, Event="unfinished", Result="*")
    )
    table = games.chunks()[0].read(["event", "played"])
    assert (len(table), table["event"].filter(table["played"]).to_pylist()) == (4, ["real"])


def test_adjacent_rating_bands_leave_no_game_out(ingest):
    games = ingest(online(0, WhiteElo=1799, BlackElo=1800))
    assert [len(games.select(rating=band)) for band in ("0-1799", "1800-")] == [1, 0]
