"""From games to timeline rows: the few narrow columns that are carried, and one row for each known side."""

from enum import IntFlag

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.analyses.timelines.focal import TITLES
from chessdask.columns import Column, codes, numbers, per_distinct
from chessdask.pgn.schema import EVENT_KINDS, RESULTS, SITES, SPEEDS
from chessdask.store.identity import SIDES, Identities
from chessdask.store.line_ids import line_ids
from chessdask.store.selection import Selection
from chessdask.store.time_order import SECOND, TimePiece, word_names

SOURCE_COLUMNS = [
    *("result", "played", "rated", "site", "speed", "event_kind", "base_seconds", "increment_seconds"),
    *("duration", "end_time", "round", "white_title", "black_title", "white_rating_change", "black_rating_change"),
]
_SHARED = ["time", "key", "tie_break", "pool", "event_kind", "base_seconds", "increment_seconds", "duration", "marks"]
_SIDED = ["id", "rating", "rating_change", "title", "score"]
_ROUND_PATTERN = r"^\D*(?P<round>\d{1,4})(?:\D+(?P<game>\d{1,4}))?"
_SPEEDS_PER_SITE = len(SPEEDS) + 1


class Mark(IntFlag):
    """The yes-or-no facts of a row, which share one byte."""

    WHITE = 1
    TIMED = 2
    PLAYED = 4
    SELECTED = 8
    RATED = 16
    STANDARD = 32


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
    return f"{site or 'other'} {speed or 'games'}"


def pack_games(table: pa.Table, window: Selection) -> dict[str, np.ndarray]:
    """What timelines need of each game beyond the columns that every time order has."""
    white_score = codes(table["result"], RESULTS[:3])
    marks = {
        Mark.TIMED: codes(table["time_precision"], ["second"]) == 0,
        Mark.PLAYED: numbers(table["played"]),
        Mark.SELECTED: window.matches(table, Identities.build({})),
        Mark.RATED: numbers(table["rated"], missing=True),
        Mark.STANDARD: numbers(table["standard"]),
    }
    return {
        "marks": np.bitwise_or.reduce([holds * np.uint8(mark) for mark, holds in marks.items()]),
        "white_score": white_score,
        "black_score": np.where(white_score < 0, white_score, 2 - white_score),
        "pool": (codes(table["site"], SITES) + 1) * _SPEEDS_PER_SITE + codes(table["speed"], SPEEDS) + 1,
        "event_kind": codes(table["event_kind"], EVENT_KINDS),
        "tie_break": _seconds_to_end(table) << 32 | _round_numbers(table["round"]),
        **{name: numbers(table[name], missing=-1) for name in ("base_seconds", "increment_seconds", "duration")},
        **{name: numbers(table[name]) for name in ("white_rating_change", "black_rating_change")},
        **{name: codes(table[name], TITLES) for name in ("white_title", "black_title")},
    }


def rows_of_piece(piece: TimePiece, depth: int, first_game: int, first_ordinal: int) -> dict[str, np.ndarray]:
    """A row for each known player of each game, still in time order. A game against oneself gives White's row alone."""
    words, sided = word_names(depth), [f"{side}_{name}" for name in _SIDED for side in SIDES]
    games = piece.games.read([*_SHARED, *sided, *words, "plies"])
    has_line = games["plies"] >= depth
    games["line"] = line_ids([games[word] for word in words], depth) * has_line
    games["ordinal"] = np.where(has_line, np.cumsum(has_line) + (first_ordinal - 1), -1)

    # Seat 2g is White in game g, and seat 2g + 1 is Black.
    by_seat = {name: np.column_stack([games[f"white_{name}"], games[f"black_{name}"]]).ravel() for name in _SIDED}
    taken = by_seat["id"] != 0
    taken[1::2] &= games["black_id"] != games["white_id"]
    seats = np.flatnonzero(taken)
    game, opposite = seats >> 1, seats ^ 1

    rows = {name: games[name].take(game) for name in [*_SHARED, "line", "ordinal"]}
    rows |= {name: values.take(seats) for name, values in by_seat.items()}
    rows["marks"] |= (opposite & 1).astype(np.uint8) * np.uint8(Mark.WHITE)
    rows["player"], rows["game"] = rows.pop("id"), game + first_game
    return rows | {"opponent": by_seat["id"].take(opposite), "opponent_rating": by_seat["rating"].take(opposite)}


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
