"""From each depth's counts to the tree's tables and fits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chessdask.analyses.tree.census import Line, Stratum
from chessdask.analyses.tree.line_table import COUNTS, node_id
from chessdask.stats.power_law import fit_binned, fit_likelihood, power_law_against_exponential
from chessdask.stats.regression import fit_line
from chessdask.stats.tally import Tally

SETTLED_BRANCHING = 1.05  # the paper's "about 1"
DECISIVE_Z = 2
_SURPLUS_SHARE = 0.9
_FEWEST_FORKS = 5  # at a depth whose variance is fitted
_SHORTEST_REGIME = 3


class Regime(NamedTuple):
    """Depths over which the variance of branches falls as `scale * exp(-rate * depth)`."""

    first_depth: int
    last_depth: int
    rate: float
    rate_error: float
    scale: float
    r_squared: float


@dataclass(frozen=True)
class TreeStatistics:
    strata: list[Stratum]  # by depth, from the root
    depths: pd.DataFrame
    pooled: Tally  # the popularity of the lines of every depth
    pooled_fits: dict[str, float]
    regimes: list[Regime]  # two, or none with too few depths

    @classmethod
    def of(cls, strata: list[Stratum]) -> "TreeStatistics":
        depths = pd.DataFrame([_depth_row(depth, stratum) for depth, stratum in enumerate(strata) if depth])
        pooled = reduce(add, (stratum.popularity for stratum in strata[1:]))
        fitted = depths[(depths["forks"] >= _FEWEST_FORKS) & (depths["continuing_variance"] > 0)]
        regimes = fit_two_regimes(fitted["depth"].to_numpy(), fitted["continuing_variance"].to_numpy())
        return cls(strata, depths, pooled, _exponents(pooled), regimes)

    @property
    def games(self) -> int:
        return int(self.depths["games"].iloc[0])

    @property
    def deepest(self) -> int:
        """The last depth that any game reaches."""
        return int(np.count_nonzero(self.depths["games"]))

    @property
    def settled_depth(self) -> int | None:
        """The depth from which the branching ratio stays near 1 or below."""
        branching = self.depths["branching"].to_numpy()[: self.deepest]
        depth = int(np.flatnonzero(branching > SETTLED_BRANCHING).max(initial=-1)) + 2
        return depth if depth <= self.deepest and branching[depth - 1] > 0 else None

    def at(self, depth: int) -> dict[str, Any]:
        """A row of `depths`."""
        return {name: column.iloc[depth - 1] for name, column in self.depths.items()}

    def distribution(self, name: str) -> pd.DataFrame:
        """How many lines of each depth have each "popularity", or each number of "branches"."""
        tallies = [getattr(stratum, name) for stratum in self.strata[1:]]
        return pd.DataFrame(
            {
                "depth": np.repeat(self.depths["depth"].to_numpy(), [len(tally.values) for tally in tallies]),
                name: np.concatenate([tally.values for tally in tallies]),
                "lines": np.concatenate([tally.counts for tally in tallies]),
            }
        )


def continuing(branches: Tally) -> Tally:
    """Leave out the lines on which every game ends."""
    return Tally(branches.values[branches.values > 0], branches.counts[branches.values > 0])


def fit_two_regimes(depths: np.ndarray, variances: np.ndarray) -> list[Regime]:
    """Two straight lines through ln(variance), divided where their squared residuals add up to the least."""
    logs = np.log(variances)
    splits = range(_SHORTEST_REGIME, len(depths) - _SHORTEST_REGIME + 1)
    pairs = [(fit_line(depths[:split], logs[:split]), fit_line(depths[split:], logs[split:])) for split in splits]
    if not pairs:
        return []
    split, lines = min(zip(splits, pairs, strict=True), key=lambda pair: sum(line.unexplained for line in pair[1]))
    return [
        Regime(int(span[0]), int(span[-1]), -line.slope, line.slope_error, math.exp(line.intercept), line.r_squared)
        for span, line in zip(np.split(depths, [split]), lines, strict=True)
    ]


def top_lines_table(lines: Sequence[Line], sans: Sequence[Sequence[str]], games_by_depth: np.ndarray) -> pd.DataFrame:
    """Lines in the columns of the table of all lines, less `parent`, with their rank and share at their depth."""
    depths = np.array([len(line.moves) for line in lines], np.int64)
    starts, *counts = np.array([line[1:] for line in lines], np.int64).reshape(-1, 1 + len(COUNTS)).T
    names = {"move": [san[-1] for san in sans], "san": [" ".join(san) for san in sans]}
    table = pd.DataFrame(
        {"depth": depths, "id": node_id(starts, depths), **names, **dict(zip(COUNTS, counts, strict=True))}
    )
    table = table.astype(dict.fromkeys(names, str))
    table.insert(1, "rank", table.groupby("depth").cumcount() + 1)
    return table.assign(share=table["games"] / games_by_depth[table["depth"] - 1])


def _depth_row(depth: int, stratum: Stratum) -> dict[str, Any]:
    popularity, branches = stratum.popularity, stratum.branches
    branching, variance = _mean_and_variance(branches)
    contest = power_law_against_exponential(continuing(branches))
    return {
        "depth": depth,
        "games": int(popularity.values @ popularity.counts),
        "lines": popularity.total,
        "branching": branching,
        "repeated_lines": int(popularity.counts[popularity.values > 1].sum()),
        "forks": int(branches.counts[branches.values > 1].sum()),
        "branch_variance": variance,
        "continuing_variance": _mean_and_variance(continuing(branches))[1],
        "branch_law": _verdict(contest.z),
        "branch_z": contest.z,
        "branch_rate": contest.rate,
        "branch_exponent": contest.exponent,
        **_straightness(continuing(branches)),
        **_exponents(popularity),
    }


def _mean_and_variance(tally: Tally) -> tuple[float, float]:
    if not tally.total:
        return math.nan, math.nan
    mean = int(tally.values @ tally.counts) / tally.total
    return mean, float(tally.counts @ (tally.values - mean) ** 2) / tally.total


def _verdict(z: float) -> str:
    return "power law" if z > DECISIVE_Z else "exponential" if z < -DECISIVE_Z else "undecided"


def _straightness(branches: Tally) -> dict[str, float]:
    """The least-squares view of the same contest: which axes make the distribution straighter."""
    logs = np.log(branches.counts)
    return {
        "exponential_r_squared": fit_line(branches.values, logs).r_squared,
        "power_law_r_squared": fit_line(np.log(branches.values), logs).r_squared,
    }


def _without_surplus(popularity: Tally) -> Tally:
    """Drop k = 1 where nearly all lines have it: any steep law would pass for a close fit, whatever the tail."""
    repeated = Tally(popularity.values[popularity.values > 1], popularity.counts[popularity.values > 1])
    return repeated if repeated.total < (1 - _SURPLUS_SHARE) * popularity.total else popularity


def _exponents(popularity: Tally) -> dict[str, float]:
    binned, likeliest = fit_binned(popularity), fit_likelihood(_without_surplus(popularity))
    return {
        "exponent": binned.exponent,
        "exponent_error": binned.error,
        "r_squared": binned.r_squared,
        "mle_exponent": likeliest.exponent,
        "mle_error": likeliest.error,
        "k_min": likeliest.k_min,
        "tail_lines": likeliest.tail,
        "ks_distance": likeliest.distance,
    }
