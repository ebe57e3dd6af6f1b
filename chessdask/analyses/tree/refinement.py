"""The tree of one range of games, by partition refinement.

Each line is a run of games in one array, and sorting a run by the next ply splits it into its branches. Most of a
tree is lines that a single game plays on alone. Those are never visited: the depth at which each game leaves the
others, and its length, give their number.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chessdask.analyses.tree.ranges import GameRange, Openings
from chessdask.engine.ordering import gather
from chessdask.engine.sorted_buckets import SavedArrays
from chessdask.jit import hot_step, kernel
from chessdask.pgn.bits import at, put
from chessdask.store.line_ids import PLIES_PER_WORD

_SYMBOLS = 257  # 0 for a game that has ended, then the move codes
_GAME_BITS = 32
_GAME_MASK = 2**_GAME_BITS - 1
_FILES = ("order", "levels", "depths")
_SHORT_RUN = 20  # insertion sort is quicker than counting up to here


class Level(NamedTuple):
    """The lines of one depth, in dictionary order; line i is `games[i]` games from place `starts[i]` on.

    It holds those played twice or more, and those of the range's first and last game, which other ranges may share.
    """

    starts: np.ndarray
    games: np.ndarray
    branches: np.ndarray


@dataclass
class RangeTree:
    """`levels[d]` is depth d, from the root. `lone_lines[d]` counts the lines that it leaves out, each of one game."""

    openings: Openings
    order: np.ndarray  # the game at each place
    levels: list[Level]
    lone_lines: np.ndarray
    lone_endings: np.ndarray  # those among them whose game stops there

    def __post_init__(self) -> None:
        """Outcomes are counted now, since at a `cached_property` all threads would queue in Python 3.11."""
        self._outcomes_before = _count_outcomes(gather(self.openings.results, self.order))

    @classmethod
    def load(cls, games: GameRange) -> "RangeTree":
        """The tree that was saved for this range."""
        order, lines, depths = (SavedArrays(games.scratch, games.file(name)).load() for name in _FILES)
        cuts = depths["lines"].cumsum()[:-1]
        levels = list(map(Level, *(np.split(lines[name], cuts) for name in Level._fields)))
        return cls(games.read(), order["game"], levels, depths["lone_lines"], depths["lone_endings"])

    def save(self, games: GameRange) -> None:
        """Keep it in scratch space, which is cheaper than growing it again."""
        lines = dict(zip(Level._fields, map(np.concatenate, zip(*self.levels, strict=True)), strict=True))
        sizes = np.array([len(level.starts) for level in self.levels])
        depths = {"lines": sizes, "lone_lines": self.lone_lines, "lone_endings": self.lone_endings}
        for name, arrays in zip(_FILES, ({"game": self.order}, lines, depths), strict=True):
            SavedArrays.save(games.scratch, games.file(name), **arrays)

    def inner_lines(self, depth: int) -> slice:
        """The lines of a level that touch neither end of the range."""
        starts, games, _ = self.levels[depth]
        if not len(starts):
            return slice(0, 0)
        first = int(starts[0] == 0)
        return slice(first, max(first, len(starts) - int(starts[-1] + games[-1] == len(self.order))))

    def game_at(self, place: int) -> bytes:
        """The move codes of one game."""
        return self.plies(np.array([place]))[0, : self.openings.plies[self.order[place]]].tobytes()

    def plies(self, places: np.ndarray) -> np.ndarray:
        """The move codes of the games at these places, one game a row, padded with zeros."""
        games = self.order[places]
        return np.column_stack([word[games] for word in self.openings.words]).astype(">u8").view(np.uint8)

    def ply(self, places: np.ndarray, ply: int) -> np.ndarray:
        """The code of one ply, counted from 0, of the games at these places."""
        word, shift = _word_and_shift(ply)
        return (self.openings.words[word].take(self.order.take(places)) >> np.uint64(shift)).astype(np.uint8)

    def outcomes(self, starts: np.ndarray, games: np.ndarray) -> np.ndarray:
        """Three rows for these runs: White's wins, draws and Black's wins."""
        return (self._outcomes_before.take(starts + games, axis=0) - self._outcomes_before.take(starts, axis=0)).T[:3]


def refine(openings: Openings, max_depth: int) -> RangeTree:
    """Grow the tree to `max_depth`. The openings must reach one ply further, for the branches of the last level."""
    count = len(openings.plies)
    entries, spare = np.arange(count), np.empty(count, np.int64)
    starts, games = np.zeros(1, np.int32), np.full(1, count, np.int32)
    lone_by_length, newly_lone, levels = np.zeros(256, np.int64), [0], []
    for depth in range(max_depth + 1):
        word, shift = _word_and_shift(depth)
        _sort_runs(openings.words[word], shift, openings.plies, depth, entries, spare, starts, games)
        branches, next_starts, next_games, lone = _split_runs(entries, starts, games, openings.plies, lone_by_length)
        levels.append(Level(starts, games, branches))
        newly_lone.append(lone)
        starts, games = next_starts.copy(), next_games.copy()  # frees the room that they did not need
    lone_endings = lone_by_length[: max_depth + 1]
    lone_lines = np.cumsum(newly_lone[:-1] - lone_endings) + lone_endings
    return RangeTree(openings, entries.astype(np.int32), levels, lone_lines, lone_endings)


def _word_and_shift(ply: int) -> tuple[int, int]:
    word, place_in_word = divmod(ply, PLIES_PER_WORD)
    return word, 8 * (PLIES_PER_WORD - 1 - place_in_word)


@kernel
def _count_outcomes(results: np.ndarray) -> np.ndarray:
    """Before each place, White's wins, draws and Black's wins. A fourth column makes a row one quick copy."""
    before = np.zeros((len(results) + 1, 4), np.int32)
    for place, half_points in enumerate(results):
        for outcome in range(3):
            before[place + 1, outcome] = before[place, outcome] + (half_points == 2 - outcome)
    return before


@hot_step
def _insertion_sort(entries: np.ndarray, start: int, stop: int) -> None:
    """Every entry before the new one is rewritten, since a loop that stopped early would mostly be guessed wrong."""
    for place in range(start + 1, stop):
        moving = at(entries, place)
        for earlier in range(start, place):
            entry = at(entries, earlier)
            put(entries, earlier, min(entry, moving))
            moving = max(entry, moving)
        put(entries, place, moving)


@hot_step
def _counting_sort(entries: np.ndarray, start: int, stop: int, spare: np.ndarray, next_place: np.ndarray) -> None:
    for symbol in range(_SYMBOLS):
        put(next_place, symbol, 0)
    for place in range(start, stop):
        put(spare, place, at(entries, place))
        next_place[np.uint64(at(entries, place) >> _GAME_BITS)] += 1
    first_free = start
    for symbol in range(_SYMBOLS):
        next_place[symbol], first_free = first_free, first_free + next_place[symbol]
    for place in range(start, stop):
        symbol = at(spare, place) >> _GAME_BITS
        put(entries, at(next_place, symbol), at(spare, place))
        next_place[np.uint64(symbol)] += 1


@kernel
def _sort_runs(
    word: np.ndarray,
    shift: int,
    plies: np.ndarray,
    depth: int,
    entries: np.ndarray,
    spare: np.ndarray,
    starts: np.ndarray,
    games: np.ndarray,
) -> None:
    """Write each game's next symbol above its number in `entries`, and sort every run."""
    next_place = np.empty(_SYMBOLS, np.int64)
    for run in range(len(starts)):
        start, stop = np.int64(starts[run]), np.int64(starts[run] + games[run])
        for place in range(start, stop):
            game = at(entries, place) & _GAME_MASK
            symbol = (at(word, game) >> shift & 0xFF) + (at(plies, game) > depth)  # padding is 0
            put(entries, place, symbol << _GAME_BITS | game)
        if stop - start <= _SHORT_RUN:
            _insertion_sort(entries, start, stop)
        else:
            _counting_sort(entries, start, stop, spare, next_place)


@kernel
def _split_runs(
    entries: np.ndarray, starts: np.ndarray, games: np.ndarray, plies: np.ndarray, lone_by_length: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Each sorted run's number of branches, the next level's runs, and how many games are now alone."""
    branches = np.zeros(len(starts), np.int32)
    next_starts, next_games = np.empty(len(entries) // 2 + 3, np.int32), np.empty(len(entries) // 2 + 3, np.int32)
    kept = lone = 0
    for run in range(len(starts)):
        first, stop = np.int64(starts[run]), np.int64(starts[run] + games[run])
        while first < stop:
            symbol, end = at(entries, first) >> _GAME_BITS, first + 1
            while end < stop and at(entries, end) >> _GAME_BITS == symbol:
                end += 1
            # Both outcomes are written and one is kept, since which it will be cannot be guessed.
            is_kept = (symbol > 0) & ((end - first > 1) | (first == 0) | (end == len(entries)))
            is_lone = (symbol > 0) & ~is_kept
            put(next_starts, kept, first)
            put(next_games, kept, end - first)
            lone_by_length[np.uint64(at(plies, at(entries, first) & _GAME_MASK))] += is_lone
            branches[run] += symbol > 0
            kept, lone, first = kept + is_kept, lone + is_lone, end
    return branches, next_starts[:kept], next_games[:kept], lone
