"""H by the players' strength. H grows with a series' length, so the bands hold about as many games each."""

import operator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from chessdask.analyses.line_blocks import Block
from chessdask.analyses.memory.series import value_table
from chessdask.engine.tasks import fold, run
from chessdask.stats.assignments import Assignments
from chessdask.stats.dfa import Windows, merge_each
from chessdask.stats.tally import Tally

MOST_BANDS = 4
FEWEST_GAMES = 1000
_RATING_STEP = 10
_COLUMNS = ["rating_from", "rating_below", "games", "sequence", "rule", "hurst", "sd"]


@dataclass(frozen=True)
class _Bands:
    edges: np.ndarray  # band i has the mean ratings from edges[i] to below edges[i + 1]
    games: np.ndarray


def hurst_by_rating(played: list[Block], permuted: list[Block], rules: Assignments, order: int) -> pd.DataFrame:
    """A row for each band, rule and sequence (`games`, `within_player`); none if the ratings do not fill two bands."""
    tallies = run(_tally_ratings, played, "Reading ratings")
    edges = _equal_bands(reduce(operator.add, tallies))
    if len(edges) < 3:
        return pd.DataFrame(columns=_COLUMNS)
    in_blocks = np.array([_games_in_bands(tally, edges) for tally in tallies])
    bands = _Bands(edges, in_blocks.sum(axis=0))
    jobs = zip(played, permuted, in_blocks.cumsum(axis=0) - in_blocks, strict=True)
    measured = iter(fold(partial(_measure_block, rules, bands), jobs, merge_each, "DFA by rating"))
    rows = [
        (edges[band], edges[band + 1], games, sequence, rule, *hurst)
        for sequence in ("games", "within_player")
        for band, games in enumerate(bands.games)
        for rule, hurst in rules.hurst(next(measured).fluctuations(order)).items()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _tally_ratings(block: Block) -> Tally:
    rating = block.read("rating")["rating"]
    games = np.bincount(rating[~np.isnan(rating)].astype(np.intp) // _RATING_STEP)
    return Tally(np.flatnonzero(games) * _RATING_STEP, games[games > 0])


def _games_in_bands(ratings: Tally, edges: np.ndarray) -> np.ndarray:
    return np.diff(np.append(0, ratings.counts.cumsum())[ratings.values.searchsorted(edges)])


def _equal_bands(ratings: Tally) -> np.ndarray:
    """The edges of as many bands as can each have enough games, or none."""
    for count in range(min(MOST_BANDS, ratings.total // FEWEST_GAMES), 1, -1):
        firsts = ratings.counts.cumsum().searchsorted(np.arange(count) * ratings.total // count, "right")
        edges = np.append(ratings.values[firsts], ratings.values[-1] + _RATING_STEP)
        if _games_in_bands(ratings, edges).min() >= FEWEST_GAMES:
            return edges
    return np.empty(0, np.int64)


def _measure_block(rules: Assignments, bands: _Bands, job: tuple[Block, Block, np.ndarray]) -> list[Windows]:
    played, permuted, starts = job
    rating = played.read("rating")["rating"]
    members = [np.flatnonzero((rating >= low) & (rating < high)) for low, high in pairwise(bands.edges)]
    return [
        Windows.by_length(rules.series, total, start).look_up(table, rows[games])
        for table, rows in (value_table(block, rules) for block in (played, permuted))
        for games, total, start in zip(members, bands.games, starts, strict=True)
    ]
