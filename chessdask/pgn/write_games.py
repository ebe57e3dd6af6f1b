"""Games as PGN text that reads back as the same games: the inverse of `table`."""

import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import Column, byte_spans, codes, numbers, per_distinct, whole
from chessdask.pgn.schema import DAY, PRECISIONS, SECOND
from chessdask.pgn.write_moves import clock_faces, joined, movetext

_AS_THEY_ARE = {
    "WhiteElo": "white_rating",
    "BlackElo": "black_rating",
    "WhiteTitle": "white_title",
    "BlackTitle": "black_title",
    "WhiteFideId": "white_fide_id",
    "BlackFideId": "black_fide_id",
    "ECO": "eco",
    "Opening": "opening",
    "TimeControl": "time_control",
    "Termination": "termination",
}
PGN_COLUMNS = [
    *("event", "site", "place", "game_id", "round", "white", "black", "result", "time", "time_precision", "end_time"),
    *("white_rating_change", "black_rating_change", "variant", "fen", "tags", "moves", "clocks", "evals", "mates"),
    *_AS_THEY_ARE.values(),
]
_DATE_FORMATS = ("%Y.??.??", "%Y.%m.??", "%Y.%m.%d", "%Y.%m.%d")  # for each of PRECISIONS

Tags = dict[str, pa.Array]


def pgn_text(games: pa.Table) -> pa.Buffer:
    """UTF-8 PGN of a table with PGN_COLUMNS, in which moves and readings are plain lists."""
    columns = {name: whole(games[name]) for name in PGN_COLUMNS}
    tags, others = _tags_of_columns(columns), columns["tags"]
    # A tag is kept beside its column where the column could not hold all that it said, so the kept text wins.
    for name in tags.keys() & set(others.keys.unique().to_pylist()):
        tags[name] = pc.coalesce(pc.map_lookup(others, name, "last"), tags[name])
    lines = [_tag_lines(name, values) for name, values in tags.items() if values.null_count < len(values)]
    moves = movetext(games)
    ending = joined(pc.if_else(pc.equal(moves, ""), "", " "), columns["result"].fill_null("*"), "\n\n")
    parts = [*lines, _other_lines(others, list(tags)), "\n", moves, ending]
    text, offsets = byte_spans(pc.binary_join_element_wise(*parts, "", null_handling="skip"))
    return pa.py_buffer(text[offsets[0] : offsets[-1]])


def _tags_of_columns(columns: dict[str, pa.Array]) -> Tags:
    """Every tag that columns hold, starting with the standard's seven. Null leaves a tag out."""
    places, dates = _place_tags(columns), _date_tags(columns)
    return {
        "Event": columns["event"].fill_null("?"),
        "Site": places.pop("Site"),
        "Date": dates.pop("Date"),
        **{name.title(): columns[name].fill_null("?") for name in ("round", "white", "black")},
        "Result": columns["result"].fill_null("*"),
        **dates,
        **{tag: columns[name].cast(pa.string()) for tag, name in _AS_THEY_ARE.items()},
        **{f"{side.title()}RatingDiff": _signed(columns[f"{side}_rating_change"]) for side in ("white", "black")},
        **places,
        "Variant": _only(pc.not_equal(columns["variant"], "standard"), pc.ascii_capitalize(columns["variant"])),
        "SetUp": _only(columns["fen"].is_valid(), "1"),
        "FEN": columns["fen"],
    }


def _place_tags(columns: dict[str, pa.Array]) -> Tags:
    game_id, on_lichess = columns["game_id"], pc.equal(columns["site"], "lichess")
    on_chess_com = pc.equal(columns["site"], "chess.com")
    has_address = pc.and_(on_lichess, pc.and_(pc.equal(pc.binary_length(game_id), 8), pc.ascii_is_alnum(game_id)))
    sites = (
        _only(has_address, joined("https://lichess.org/", game_id)),
        _only(on_lichess, "https://lichess.org"),
        columns["place"],
        _only(on_chess_com, "Chess.com"),
    )
    return {
        "Site": pc.coalesce(*sites, "?"),
        "GameId": _only(pc.and_not(on_lichess, has_address), game_id),
        "Link": _only(on_chess_com, joined("https://www.chess.com/game/", game_id)),
    }


def _date_tags(columns: dict[str, pa.Array]) -> Tags:
    start, end, precision = columns["time"], columns["end_time"], codes(columns["time_precision"], PRECISIONS)
    dates = pc.choose(pa.array(precision, mask=precision < 0), *(_dates(start, form) for form in _DATE_FORMATS))
    is_timed = pa.array(precision == PRECISIONS.index("second"))
    date_is_taken = pc.map_lookup(columns["tags"], "Date", "last").is_valid()
    return {
        "Date": dates.fill_null("????.??.??"),
        "UTCDate": _only(pc.or_(is_timed, date_is_taken), dates),
        "UTCTime": _only(is_timed, _times_of_day(start)),
        "EndDate": _dates(end, _DATE_FORMATS[-1]),
        "EndTime": _times_of_day(end),
    }


def _dates(times: pa.Array, form: str) -> pa.Array:
    days = times.cast(pa.timestamp("ms")).cast(pa.date32())
    return per_distinct(
        days, lambda distinct: pa.array([day.strftime(form) for day in distinct.to_pylist()], pa.string())
    )


def _times_of_day(times: pa.Array) -> pa.Array:
    return _only(times.is_valid(), clock_faces(numbers(times) % DAY // SECOND, hour_digits=2))


def _signed(changes: pa.Array) -> pa.Array:
    return joined(pc.if_else(pc.less(changes, 0), "", "+"), changes)


def _only(wanted: pa.Array, text: pa.Array | str) -> pa.Array:
    return pc.if_else(wanted, text, pa.scalar(None, pa.string()))


def _tag_lines(name: Column | str, values: pa.Array) -> pa.Array:
    if any((byte_spans(values)[0] == byte).any() for byte in b'\\"'):
        values = pc.replace_substring(pc.replace_substring(values, "\\", "\\\\"), '"', '\\"')
    return joined("[", name, ' "', values, '"]\n')


def _other_lines(others: pa.MapArray, written: list[str]) -> pa.Array:
    lines = pc.if_else(pc.is_in(others.keys, pa.array(written)), "", _tag_lines(others.keys, others.items))
    return pc.binary_join(pa.ListArray.from_arrays(others.offsets, lines), "")
