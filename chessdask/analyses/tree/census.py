"""What the tree's statistics need from each range of games, in a form that merges."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chessdask.analyses.tree.ranges import GameRange
from chessdask.analyses.tree.refinement import Level, RangeTree, refine
from chessdask.stats.tally import Tally

TOP_LINES = 50  # kept at each depth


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


@dataclass(frozen=True)
class Stratum:
    """The lines of one depth: how many have each popularity and each number of branches, and the most played."""

    popularity: Tally
    branches: Tally
    top: list[Line]

    @classmethod
    def of(cls, lines: list[Line]) -> "Stratum":
        games, branches = (
            np.array([getattr(line, name) for line in lines], np.int64) for name in ("games", "branches")
        )
        return cls(Tally.of(games), Tally.of(branches), _most_played(lines))

    def __add__(self, other: "Stratum") -> "Stratum":
        top = _most_played(self.top + other.top)
        return Stratum(self.popularity + other.popularity, self.branches + other.branches, top)


@dataclass(frozen=True)
class Census:
    """Consecutive ranges. The lines in `borders` may run on into other ranges, so they are not yet in `strata`."""

    strata: list[Stratum]
    borders: dict[bytes, Line]
    first_game: bytes
    last_game: bytes

    def __add__(self, later: "Census") -> "Census":
        borders = self.borders | later.borders
        for moves in self.borders.keys() & later.borders.keys():
            branch = self.last_game[: len(moves) + 1]
            has_common_branch = branch != moves and later.first_game.startswith(branch)
            borders[moves] = self.borders[moves].joined(later.borders[moves], has_common_branch)
        strata = [mine + theirs for mine, theirs in zip(self.strata, later.strata, strict=True)]
        return Census(strata, borders, self.first_game, later.last_game)

    def finished(self) -> list[Stratum]:
        """Each depth's complete stratum, once every range has been merged."""
        by_depth: list[list[Line]] = [[] for _ in self.strata]
        for moves, line in self.borders.items():
            by_depth[len(moves)].append(line)
        return [stratum + Stratum.of(lines) for stratum, lines in zip(self.strata, by_depth, strict=True)]


def take_census(games: GameRange, max_depth: int) -> Census:
    """Count the lines of one range."""
    tree = refine(games.read(), max_depth)
    strata, borders = [], {}
    for depth, level in enumerate(tree.levels):
        at_border = tree.borders(depth)
        borders |= {line.moves: line for line in _lines(tree, depth, at_border, games.offset)}
        inner = _inner_lines(level, at_border)
        lone, endings = tree.lone_lines[depth], tree.lone_endings[depth]
        popularity = _tally(level.games[inner], [0, lone])
        branches = _tally(level.branches[inner], [endings, lone - endings])
        top = _lines(tree, depth, inner.start + _largest(level.games[inner], popularity), games.offset)
        strata.append(Stratum(popularity, branches, _most_played(top)))
    first_game, last_game = (
        tree.moves(np.array([place]), tree.openings.plies[tree.order[place]])[0] for place in (0, -1)
    )
    return Census(strata, borders, first_game, last_game)


def _inner_lines(level: Level, at_border: list[int]) -> slice:
    last = len(level.starts) - 1
    return slice(int(0 in at_border), last + (last not in at_border))


def _tally(values: np.ndarray, further_zeros_and_ones: list[int]) -> Tally:
    counts = np.bincount(values, minlength=2)
    counts[:2] += further_zeros_and_ones
    present = np.flatnonzero(counts)
    return Tally(present, counts[present])


def _largest(games: np.ndarray, popularity: Tally) -> np.ndarray:
    """The places of the TOP_LINES largest values, the earliest winning a tie."""
    least = popularity.values[popularity.at_least() >= TOP_LINES].max(initial=0)
    return np.append(np.flatnonzero(games > least), np.flatnonzero(games == least)[:TOP_LINES])[:TOP_LINES]


def _lines(tree: RangeTree, depth: int, chosen: np.ndarray | list[int], offset: int) -> list[Line]:
    starts, games, branches = (column[chosen].astype(np.int64) for column in tree.levels[depth])
    counts = np.vstack([starts + offset, games, tree.outcomes(starts, games), branches]).tolist()
    return list(map(Line, tree.moves(starts, depth), *counts))


def _most_played(lines: list[Line]) -> list[Line]:
    return sorted((line for line in lines if line.games > 1), key=lambda line: (-line.games, line.start))[:TOP_LINES]
