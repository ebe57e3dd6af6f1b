"""Sharing the games among tasks, as consecutive ranges in the dictionary order of their moves.

Hashing a prefix would be skewed, since half of all games open 1.e4. Cuts taken from a sample are not: they fall
wherever the games are, even inside a run of identical games. A line that a cut divides is put together afterwards.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from chessdask.columns import codes, numbers
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import run
from chessdask.hashing import combine
from chessdask.jit import hot_step, kernel
from chessdask.pgn.schema import RESULTS
from chessdask.store.chunks import Chunk
from chessdask.store.games import Games
from chessdask.store.line_ids import opening_words, word_count
from chessdask.store.parts import MAX_PART_ROWS
from chessdask.store.time_order import planned_piece_rows, word_names

_MOST_PLIES_PER_RANGE = 20_000_000  # with one game a row, this bounds a task's memory at any depth
_SAMPLES_PER_RANGE = 128
_QUICK_SAMPLE_STRIDE = 16  # the first attempt reads one part in this many
_TOLERATED_EXCESS = 2.5


class Openings(NamedTuple):
    """Games as `opening_words` packs them, and each one's index in RESULTS (-1 if it has none)."""

    words: list[np.ndarray]
    plies: np.ndarray
    results: np.ndarray


@dataclass(frozen=True)
class GameRange:
    """Consecutive games in dictionary order, not yet sorted. `offset` games come before them."""

    bucket: Bucket
    offset: int
    reach: int

    @property
    def scratch(self) -> Scratch:
        return self.bucket.scratch

    def file(self, name: str) -> str:
        """A name in `scratch` for something of this range."""
        return f"{name}-{self.offset}"

    def read(self) -> Openings:
        table = self.bucket.read()
        *words, plies, results = (numbers(table[name]) for name in (*word_names(self.reach), "plies", "result"))
        return Openings(words, plies, results)


def game_ranges(games: Games, reach: int, scratch: Scratch) -> list[GameRange]:
    """The first `reach` plies of the standard games, in ranges of about one size. Games without moves are kept."""
    chunks = games.chunks(MAX_PART_ROWS)
    planned = min(planned_piece_rows(len(games)), _MOST_PLIES_PER_RANGE // reach)
    count = math.ceil(len(games) / planned)
    parts = [replace(chunk, parts=(part,)) for chunk in chunks for part in chunk.parts]
    # Reading is most of the cost, so a few parts are sampled first. All are, if those turn out to be unlike the rest.
    for sampled in (_spread_few(parts), chunks):
        cuts = _choose_cuts(sampled if count > 1 else [], reach, count, len(games) / _rows(chunks))
        buckets = regroup(partial(_route, reach=reach, cuts=cuts), chunks, len(cuts) + 1, scratch, "Grouping lines")
        if max(bucket.rows for bucket in buckets) <= _TOLERATED_EXCESS * planned:
            break
    offsets = np.cumsum([0, *(bucket.rows for bucket in buckets[:-1])]).tolist()
    return [GameRange(bucket, offset, reach) for bucket, offset in zip(buckets, offsets, strict=True) if bucket.rows]


def _rows(chunks: list[Chunk]) -> int:
    return sum(chunk.rows for chunk in chunks)


def _spread_few(parts: list[Chunk]) -> list[Chunk]:
    """The parts that hold a few evenly spaced games, so that tiny parts are seldom among them."""
    ends = np.cumsum([part.rows for part in parts])
    wanted = math.ceil(len(parts) / _QUICK_SAMPLE_STRIDE)
    return [parts[index] for index in np.unique(np.searchsorted(ends, (np.arange(wanted) + 0.5) / wanted * ends[-1]))]


def _choose_cuts(chunks: list[Chunk], reach: int, count: int, selected_share: float) -> np.ndarray:
    """The sort keys, one a row, that divide a sample of these chunks into `count` equal ranges."""
    share = count * _SAMPLES_PER_RANGE / max(_rows(chunks) * selected_share, 1)
    samples = run(partial(_sample_keys, reach=reach, share=share), chunks, "Sampling lines")
    keys = np.concatenate([np.empty((0, word_count(reach) + 2), np.uint64), *samples])
    ranks = np.unique(np.arange(1, count) * len(keys) // count) if len(keys) else np.empty(0, int)
    return keys[np.lexsort(keys.T[::-1])[ranks]]


def _sample_keys(chunk: Chunk, reach: int, share: float) -> np.ndarray:
    """Some games' sort keys: their words, their length, and a random number that splits identical games."""
    table = chunk.read(["moves", "standard"])
    random = np.random.default_rng(list(chunk.parts[0].path.encode()))
    rows = np.flatnonzero(numbers(table["standard"]))
    rows = random.choice(rows, random.binomial(len(rows), min(share, 1)), replace=False)
    words, plies = opening_words(table["moves"].take(rows), reach)
    return np.column_stack([*words, plies, random.integers(2**64, size=len(rows), dtype=np.uint64)])


def _route(chunk: Chunk, reach: int, cuts: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    table = chunk.read(["moves", "standard", "result"])
    words, plies = opening_words(table["moves"], reach)
    ranges = _cuts_passed(words, plies, cuts, np.uint64(chunk.rows))
    ranges[~numbers(table["standard"])] = -1
    columns = dict(zip(word_names(reach), words, strict=True))
    return pa.table(columns | {"plies": plies, "result": codes(table["result"], RESULTS)}), ranges


@hot_step
def _is_past(words: np.ndarray, plies: np.ndarray, game: int, cut: np.ndarray, salt: np.uint64) -> bool:
    for word in range(len(words)):
        if words[word, game] != cut[word]:
            return words[word, game] > cut[word]
    if plies[game] != cut[len(words)]:
        return plies[game] > cut[len(words)]
    return combine(salt, np.uint64(game)) > cut[len(words) + 1]


@kernel
def _cuts_passed(words: np.ndarray, plies: np.ndarray, cuts: np.ndarray, salt: np.uint64) -> np.ndarray:
    passed = np.empty(len(plies), np.int32)
    for game in range(len(plies)):
        low, remaining = 0, len(cuts) + 1
        while remaining > 1:
            half = remaining // 2
            low += half * _is_past(words, plies, game, cuts[low + half - 1], salt)
            remaining -= half
        passed[game] = low
    return passed
