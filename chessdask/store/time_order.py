"""Sorting games by start time, in balanced pieces. Ties are broken by a seeded hash of the game."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from chessdask.columns import codes, numbers
from chessdask.engine.ordering import order_by_draw_within
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.sorted_buckets import SortedBucket
from chessdask.engine.tasks import run
from chessdask.hashing import salted
from chessdask.jit import kernel
from chessdask.pgn.schema import DAY, SECOND
from chessdask.store.chunks import Chunk
from chessdask.store.games import Games
from chessdask.store.line_ids import PLIES_PER_WORD, check_depth, opening_words, word_count
from chessdask.store.parts import MAX_PART_ROWS

USUAL_REACH = 16  # plies kept of each game, so that one sort serves every depth that is commonly asked for
PIECE_ROWS = (30_000, 450_000)  # the least and the most that a piece is planned to hold
# Two, four or eight workers finish a round together. The layout never depends on them, so that results cannot.
_PIECES_A_ROUND = 8
_SAMPLES_PER_PIECE = 400  # pieces then differ in size by about 5%
_FULL_DATES = ("day", "second")
_DATING = ["time", "time_precision", "key"]
_COLUMNS = [*_DATING, "white_id", "black_id", "white_rating", "black_rating", "standard", "moves"]


class Cargo(NamedTuple):
    """Further columns to carry through the sort: `pack` makes them, as arrays, from the dataset's `columns`."""

    columns: list[str]
    pack: Callable[[pa.Table], dict[str, np.ndarray]]


@dataclass(frozen=True)
class TimePiece:
    """Consecutive games in time order.

    Its columns are `second` (since 1970), `timed`, `key`, `standard`, each side's `_id` and `_rating`,
    the `word_names`, `plies` (those that the words hold; 0 unless the game is standard) and any cargo.
    """

    games: SortedBucket
    reaching: np.ndarray  # reaching[d] games have a line at depth d; reaching[0] counts them all
    standard: int
    first_time: int
    last_time: int


@dataclass(frozen=True)
class TimeOrder:
    """The selected games that have a full date, in pieces none of which is empty."""

    pieces: list[TimePiece]
    reach: int
    undated: int
    months: np.ndarray  # those with any of these games, counted from January 1970

    def starts(self, depth: int) -> list[int]:
        """How many games with a line at `depth` come before each piece, and last their total."""
        return np.cumsum([0, *(piece.reaching[depth] for piece in self.pieces)]).tolist()


class _Survey(NamedTuple):
    seconds: np.ndarray
    draws: np.ndarray
    undated: int
    months: np.ndarray


def word_names(depth: int) -> list[str]:
    """The columns that hold the first `depth` plies."""
    return [f"word_{index}" for index in range(word_count(depth))]


def planned_piece_rows(rows: int) -> int:
    """How many of `rows` rows one task should take."""
    least, most = PIECE_ROWS
    rounds = max(1, math.ceil(rows / (_PIECES_A_ROUND * most)))
    return max(least, math.ceil(rows / (_PIECES_A_ROUND * rounds)))


def time_order(games: Games, depth: int, seed: int, cargo: Cargo | None = None, reach: int = USUAL_REACH) -> TimeOrder:
    """Sort the games, keeping at least `reach` plies, or reuse a sort that reaches `depth` if there is no `cargo`."""
    check_depth(depth)
    with games.kept(("time orders", seed)) as built:
        for order in built:
            if order.reach >= depth and cargo is None:
                return order
        built.append(_sort(games, seed, word_count(max(reach, depth)) * PLIES_PER_WORD, cargo))
        return built[-1]


def _sort(games: Games, seed: int, reach: int, cargo: Cargo | None) -> TimeOrder:
    chunks, scratch = games.chunks(MAX_PART_ROWS), games.scratch()
    piece_rows = planned_piece_rows(sum(chunk.rows for chunk in chunks))
    one_in = max(1, piece_rows // _SAMPLES_PER_PIECE)
    surveys = run(partial(_survey, seed=seed, one_in=one_in), chunks, "Reading dates")
    cuts = _choose_cuts(surveys, piece_rows // one_in)
    route = partial(_route, seed=seed, cuts=cuts, reach=reach, cargo=cargo)
    buckets = regroup(route, chunks, len(cuts[0]) + 1, scratch, "Grouping games by time")
    numbered = [(number, bucket) for number, bucket in enumerate(buckets) if bucket.rows]
    pieces = run(partial(_sort_bucket, seed=seed, reach=reach, scratch=scratch), numbered, "Ordering games")
    months = np.unique(np.concatenate([np.empty(0, np.int64), *(survey.months for survey in surveys)]))
    return TimeOrder(pieces, reach, sum(survey.undated for survey in surveys), months)


def _sort_keys(table: pa.Table, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each game's start in seconds, and its seeded draw for ties."""
    return numbers(table["time"]) // SECOND, salted(numbers(table["key"]), seed)


def _fully_dated(table: pa.Table) -> pa.Table:
    dated = codes(table["time_precision"], _FULL_DATES) >= 0
    return table if dated.all() else table.filter(dated)


def _survey(chunk: Chunk, seed: int, one_in: int) -> _Survey:
    table = chunk.read(_DATING)
    dated = _fully_dated(table)
    seconds, draws = _sort_keys(dated, seed)
    sampled = salted(draws, 0) <= np.uint64((2**64 - 1) // one_in)  # hashed again, or only low draws would be
    return _Survey(seconds[sampled], draws[sampled], len(table) - len(dated), _months_of(numbers(dated["time"])))


def _months_of(times: np.ndarray) -> np.ndarray:
    if not len(times):
        return np.empty(0, np.int64)
    first_day = times.min() // DAY
    days = first_day + np.flatnonzero(np.bincount(times // DAY - first_day))
    return np.unique(days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64))


def _choose_cuts(surveys: list[_Survey], samples_per_piece: int) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced sort keys of the sample. They include the hash, so a cut can fall inside one date."""
    seconds = np.concatenate([np.empty(0, np.int64), *(survey.seconds for survey in surveys)])
    draws = np.concatenate([np.empty(0, np.uint64), *(survey.draws for survey in surveys)])
    piece_count = max(1, round(len(seconds) / samples_per_piece))
    chosen = np.lexsort((draws, seconds))[np.arange(1, piece_count) * len(seconds) // piece_count]
    return seconds[chosen], draws[chosen]


def _route(
    chunk: Chunk, seed: int, cuts: tuple[np.ndarray, np.ndarray], reach: int, cargo: Cargo | None
) -> tuple[pa.Table, np.ndarray]:
    table = _fully_dated(chunk.read(list(dict.fromkeys(_COLUMNS + (cargo.columns if cargo else [])))))
    words, plies = opening_words(table["moves"], reach)
    seconds, draws = _sort_keys(table, seed)
    copied = ("key", "white_id", "black_id", "white_rating", "black_rating", "standard")
    columns = {"second": seconds} | {name: numbers(table[name]) for name in copied}
    columns["timed"] = codes(table["time_precision"], ["second"]) == 0
    columns["plies"] = plies * columns["standard"]
    columns |= dict(zip(word_names(reach), words, strict=True)) | (cargo.pack(table) if cargo else {})
    return pa.table(columns), _cuts_passed(seconds, draws, *cuts)


def _sort_bucket(numbered: tuple[int, Bucket], seed: int, reach: int, scratch: Scratch) -> TimePiece:
    number, bucket = numbered
    table = bucket.read(["second", "key", "plies", "standard"])
    seconds = numbers(table["second"])
    order = order_by_draw_within(seconds, salted(numbers(table["key"]), seed))
    games = SortedBucket.save(bucket, order, scratch, f"order-{number}")
    reaching = np.bincount(numbers(table["plies"]), minlength=reach + 1)[::-1].cumsum()[::-1]
    first_time, last_time = (SECOND * seconds[order[[0, -1]]]).tolist()
    return TimePiece(games, reaching, int(np.count_nonzero(numbers(table["standard"]))), first_time, last_time)


@kernel
def _cuts_passed(seconds: np.ndarray, draws: np.ndarray, cut_seconds: np.ndarray, cut_draws: np.ndarray) -> np.ndarray:
    passed = np.empty(len(seconds), np.int32)
    for row in range(len(seconds)):
        low, high = 0, len(cut_seconds)
        while low < high:
            middle = (low + high) // 2
            if (seconds[row], draws[row]) >= (cut_seconds[middle], cut_draws[middle]):
                low = middle + 1
            else:
                high = middle
        passed[row] = low
    return passed
