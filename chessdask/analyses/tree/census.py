"""What the tree's statistics need from each range of games, in a form that merges."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chessdask.analyses.tree.ranges import GameRange
from chessdask.analyses.tree.refinement import RangeTree, refine
from chessdask.stats.tally import Tally

TOP_LINES = 50  # kept at each depth
_DEPTH_UNIT = 2**48


class Line(NamedTuple):
    moves: bytes
    start: int  # how many games come before it in dictionary order
    games: int
    white_wins: int
    draws: int
    black_wins: int
    branches: int

    def joined(self, later: "Line", has_common_branch: bool) -> "Line":
        """One line from its two parts on either side of a cut."""
        games, white_wins, draws, black_wins, branches = (a + b for a, b in zip(self[2:], later[2:], strict=True))
        return Line(self.moves, self.start, games, white_wins, draws, black_wins, branches - has_common_branch)


class Stratum(NamedTuple):
    """The lines of one depth: how many have each popularity and each number of branches, and the most played."""

    popularity: Tally
    branches: Tally
    top: list[Line]


class _Lines(NamedTuple):
    """Lines of any depths, one a row. They stay arrays because a task has thousands, and few survive the merges."""

    depths: np.ndarray
    plies: np.ndarray
    counts: np.ndarray  # the fields of Line from `start` on

    def listed(self) -> list[Line]:
        rows = zip(self.depths.tolist(), self.plies, self.counts.tolist(), strict=True)
        return [Line(plies[:depth].tobytes(), *counts) for depth, plies, counts in rows]

    def best_with(self, others: "_Lines") -> "_Lines":
        both = _Lines(*map(np.concatenate, zip(self, others, strict=True)))
        order = np.lexsort((both.counts[:, 0], -both.counts[:, 1], both.depths))
        depths = both.depths[order]
        ranks = np.arange(len(order)) - np.searchsorted(depths, depths)
        return _Lines(*(column[order[ranks < TOP_LINES]] for column in both))


@dataclass(frozen=True)
class Census:
    """Consecutive ranges. The lines in `borders` may run on into other ranges, so the other fields leave them out."""

    popularity: Tally  # of `_keys`
    branches: Tally
    top: _Lines
    borders: dict[bytes, Line]
    first_game: bytes
    last_game: bytes

    def __add__(self, later: "Census") -> "Census":
        borders = self.borders | later.borders
        for moves in self.borders.keys() & later.borders.keys():
            branch = self.last_game[: len(moves) + 1]
            has_common_branch = branch != moves and later.first_game.startswith(branch)
            borders[moves] = self.borders[moves].joined(later.borders[moves], has_common_branch)
        tallies = self.popularity + later.popularity, self.branches + later.branches
        return Census(*tallies, self.top.best_with(later.top), borders, self.first_game, later.last_game)

    def strata(self, max_depth: int) -> list[Stratum]:
        """Each depth from the root on, once every range has been merged."""
        borders = list(self.borders.values())
        depths, games, branches = np.transpose([(len(line.moves), line.games, line.branches) for line in borders])
        tallies = self.popularity + Tally.of(_keys(depths, games)), self.branches + Tally.of(_keys(depths, branches))
        top: list[list[Line]] = [[] for _ in range(max_depth + 1)]
        for line in sorted(self.top.listed() + borders, key=lambda line: (-line.games, line.start)):
            if line.games > 1:
                top[len(line.moves)].append(line)
        return [
            Stratum(_at_depth(tallies[0], depth), _at_depth(tallies[1], depth), lines[:TOP_LINES])
            for depth, lines in enumerate(top)
        ]


def take_census(games: GameRange, max_depth: int) -> Census:
    """Count the lines of one range, and save its tree for the table of lines."""
    tree = refine(games.read(), max_depth)
    tree.save(games)
    popularity, branches, top, borders = [], [], [], []
    for depth, level in enumerate(tree.levels):
        inner = tree.inner_lines(depth)
        lone, endings = tree.lone_lines[depth], tree.lone_endings[depth]
        popularity.append(_tally(level.games[inner], [0, lone]))
        branches.append(_tally(level.branches[inner], [endings, lone - endings]))
        top.append(inner.start + _largest(level.games[inner], popularity[-1]))
        borders.append(np.array([*range(inner.start), *range(inner.stop, len(level.starts))], int))
    return Census(
        _over_depths(popularity),
        _over_depths(branches),
        _describe(tree, top, games.offset),
        {line.moves: line for line in _describe(tree, borders, games.offset).listed()},
        first_game=tree.game_at(0),
        last_game=tree.game_at(-1),
    )


def _keys(depths: np.ndarray | int, values: np.ndarray) -> np.ndarray:
    """Values marked with their depths, so that one tally serves all depths."""
    return depths * _DEPTH_UNIT + values


def _over_depths(tallies: list[Tally]) -> Tally:
    keys = [_keys(depth, tally.values) for depth, tally in enumerate(tallies)]
    return Tally(np.concatenate(keys), np.concatenate([tally.counts for tally in tallies]))


def _at_depth(tally: Tally, depth: int) -> Tally:
    depths, values = np.divmod(tally.values, _DEPTH_UNIT)
    return Tally(values[depths == depth], tally.counts[depths == depth])


def _tally(values: np.ndarray, further_zeros_and_ones: list[int]) -> Tally:
    counts = np.bincount(values, minlength=2)
    counts[:2] += further_zeros_and_ones
    present = np.flatnonzero(counts)
    return Tally(present, counts[present])


def _largest(games: np.ndarray, popularity: Tally) -> np.ndarray:
    """The places of the TOP_LINES largest values, the earliest winning a tie."""
    least = popularity.values[popularity.at_least() >= TOP_LINES].max(initial=0)
    return np.append(np.flatnonzero(games > least), np.flatnonzero(games == least)[:TOP_LINES])[:TOP_LINES]


def _describe(tree: RangeTree, chosen: list[np.ndarray], offset: int) -> _Lines:
    """The lines `chosen[d]` of each level d."""
    columns = [[column[lines] for column in level] for level, lines in zip(tree.levels, chosen, strict=True)]
    starts, games, branches = np.hstack(columns, dtype=np.int64)
    depths = np.repeat(np.arange(len(chosen)), [len(lines) for lines in chosen])
    counts = np.column_stack([starts + offset, games, *tree.outcomes(starts, games), branches])
    return _Lines(depths, tree.plies(starts), counts)
