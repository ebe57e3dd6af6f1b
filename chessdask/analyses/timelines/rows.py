"""From games to timeline rows: the few narrow columns that are carried, and one row for each known side."""

from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.analyses.timelines.focal import TITLES
from chessdask.columns import Column, codes, numbers, per_distinct
from chessdask.engine.batch_files import narrowed
from chessdask.engine.ordering import buckets_by_hash, gather, group_order
from chessdask.pgn.schema import EVENT_KINDS, RESULTS, SECOND, SITES, SPEEDS
from chessdask.store.identity import SIDES, Identities
from chessdask.store.line_ids import line_ids
from chessdask.store.selection import Selection
from chessdask.store.time_order import Cargo, TimePiece, word_names

_ORDERING_SOURCES = ["end_time", "round", "white_title", "black_title"]
_SECONDS = ("base_seconds", "increment_seconds", "duration")
_OUTCOME_SOURCES = [
    *("result", "played", "rated", "site", "speed", "event_kind", "white_rating_change", "black_rating_change"),
    *_SECONDS,
]
_SHARED, _SHARED_OUTCOMES = ["second", "tie_break"], ["key", "pool", "event_kind", "outcome_marks", *_SECONDS]
_SIDED, _SIDED_OUTCOMES = ["id", "rating", "marks"], ["score", "rating_change"]
_ROUND_PATTERN = r"^\D*(?P<round>\d{1,4})(?:\D+(?P<game>\d{1,4}))?"
_SPEEDS_PER_SITE = len(SPEEDS) + 1

# Yes-or-no facts share a byte: for each, its column and its bit.
MARKS = {
    "white": ("marks", 1),
    "timed": ("marks", 2),
    "selected": ("marks", 4),
    "played": ("outcome_marks", 1),
    "rated": ("outcome_marks", 2),
    "standard": ("outcome_marks", 4),
}
_TITLE_SHIFT = 3  # the player's title takes the rest of `marks`


def marked(columns: dict[str, np.ndarray], name: str) -> np.ndarray:
    """One of the MARKS, as booleans."""
    column, bit = MARKS[name]
    return columns[column] & np.uint8(bit) != 0


def title_in(marks: np.ndarray) -> np.ndarray:
    """The place in TITLES, or -1."""
    return (marks >> _TITLE_SHIFT).view(np.int8) - 1


def pool_code(site: str | None, speed: str | None) -> int:
    """The code of a rating pool. The site is None over the board, and the speed is None where unknown."""
    return (None, *SITES).index(site) * _SPEEDS_PER_SITE + (None, *SPEEDS).index(speed)


def pool_parts(code: int) -> tuple[str | None, str | None]:
    """The site and speed of a pool."""
    site, speed = divmod(int(code), _SPEEDS_PER_SITE)
    return (None, *SITES)[site], (None, *SPEEDS)[speed]


def pool_name(code: int) -> str:
    """A pool in words, such as "lichess blitz"."""
    site, speed = pool_parts(code)
    return f"{site or ''} {speed or 'games of unknown speed'}".lstrip()


def cargo_for(window: Selection, outcomes: bool) -> Cargo:
    """What timelines need of each game beyond the columns that every time order has."""
    columns = [*_ORDERING_SOURCES, *window.columns(), *(_OUTCOME_SOURCES if outcomes else [])]
    return Cargo(columns, partial(_pack, window=window, outcomes=outcomes))


def rows_of_piece(
    item: tuple[TimePiece, int, int], depth: int, outcomes: bool, bucket_count: int
) -> tuple[pa.Table, np.ndarray]:
    """A row for each known player of each game, by bucket and then in time order.

    `item` is a piece, and how many games and how many lines come before it.
    """
    piece, first_game, first_ordinal = item
    shared = [*_SHARED, *(_SHARED_OUTCOMES if outcomes else [])]
    sided, words = [*_SIDED, *(_SIDED_OUTCOMES if outcomes else [])], word_names(depth)
    games = piece.games.read([*shared, *(f"{side}_{name}" for name in sided for side in SIDES), *words, "plies"])
    has_line = games["plies"] >= depth
    games["line"] = line_ids([games[word] for word in words], depth) * has_line
    games["ordinal"] = np.where(has_line, np.cumsum(has_line) + (first_ordinal - 1), -1)

    by_game = {name: games[name] for name in [*shared, "line", "ordinal"]}
    if outcomes:
        by_game["game"] = np.arange(first_game, first_game + len(has_line))

    # Seat 2g is White in game g, and seat 2g + 1 is Black.
    games["white_marks"] |= MARKS["white"][1]
    by_seat = {name: np.column_stack([games[f"{side}_{name}"] for side in SIDES]).ravel() for name in sided}
    by_seat["player"] = by_seat.pop("id")
    seats, buckets = _seats_by_bucket(by_seat["player"], bucket_count)
    own = {name: gather(values, seats) for name, values in by_seat.items()}
    if outcomes:
        opposite = seats ^ 1
        own |= {"opponent": gather(by_seat["player"], opposite), "opponent_rating": gather(by_seat["rating"], opposite)}
    rows = pc.take(narrowed(pa.table(by_game)), seats >> 1, boundscheck=False)  # the narrower, the less to move
    for name, values in own.items():
        rows = rows.append_column(name, pa.array(values))
    return pa.table(rows), buckets


def _seats_by_bucket(ids: np.ndarray, bucket_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The seats that get a row, and their buckets. They are grouped here so that each column is gathered just once."""
    buckets = buckets_by_hash(ids, bucket_count)
    buckets[ids == 0] = -1
    buckets[1::2][ids[1::2] == ids[::2]] = -1  # a game against oneself has White's row alone
    seats, bounds = group_order(buckets, bucket_count)
    return seats, np.repeat(np.arange(bucket_count, dtype=np.int32), np.diff(bounds))


def _pack(table: pa.Table, window: Selection, outcomes: bool) -> dict[str, np.ndarray]:
    timed = codes(table["time_precision"], ["second"]) == 0
    marks = _marks(timed=timed, selected=window.matches(table, Identities.build({})))
    return {
        "tie_break": _tie_breaks(table),
        **{f"{side}_marks": marks | _title_bits(table[f"{side}_title"]) for side in SIDES},
        **(_pack_outcomes(table) if outcomes else {}),
    }


def _pack_outcomes(table: pa.Table) -> dict[str, np.ndarray]:
    white_score, rated = codes(table["result"], RESULTS[:3]), numbers(table["rated"], missing=True)
    return {
        "outcome_marks": _marks(played=numbers(table["played"]), standard=numbers(table["standard"]), rated=rated),
        "white_score": white_score,
        "black_score": np.where(white_score < 0, white_score, 2 - white_score),
        "pool": (codes(table["site"], SITES) + 1) * _SPEEDS_PER_SITE + codes(table["speed"], SPEEDS) + 1,
        "event_kind": codes(table["event_kind"], EVENT_KINDS),
        **{name: numbers(table[name], missing=-1) for name in _SECONDS},
        **{name: numbers(table[name]) for name in ("white_rating_change", "black_rating_change")},
    }


def _marks(**facts: np.ndarray) -> np.ndarray:
    return reduce(np.bitwise_or, (holds * np.uint8(MARKS[name][1]) for name, holds in facts.items()))


def _title_bits(titles: Column) -> np.ndarray:
    return (codes(titles, TITLES) + 1).view(np.uint8) << _TITLE_SHIFT


def _tie_breaks(table: pa.Table) -> np.ndarray:
    rounds = _round_numbers(table["round"])
    return rounds if table["end_time"].null_count == len(table) else _seconds_to_end(table) << 32 | rounds


def _seconds_to_end(table: pa.Table) -> np.ndarray:
    """Only a recorded end orders games. A duration estimated from clocks would override the rounds of one day."""
    lasted = numbers(pc.subtract(table["end_time"].cast(pa.int64()), table["time"].cast(pa.int64())))
    return np.clip(lasted // SECOND, 0, 2**31 - 1)


def _round_numbers(rounds: Column) -> np.ndarray:
    """Numbers that put round "2.9" before "2.10" and "10". A round with no number is 0."""

    def number(texts: pa.Array) -> pa.Array:
        parts = pc.extract_regex(texts.cast(pa.string()), _ROUND_PATTERN).flatten()
        round_, game = (numbers(pc.utf8_lpad(part, 1, "0").cast(pa.int64())) for part in parts)
        return pa.array(round_ * 10_000 + game)

    return numbers(per_distinct(rounds, number))
