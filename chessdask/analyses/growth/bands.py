"""An ensemble's bands, and the verdict on whether the games lie inside them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chessdask.analyses.growth.measures import Measures

SIGNIFICANCE = 0.05
_TAIL = 0.05
_DEFINED_SHARE = 0.9  # a band is given only where this share of the runs determine the quantity


class Band(NamedTuple):
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, runs: np.ndarray) -> "Band":
        """Over the first axis. Weibull's quantiles are those that one more run falls between nine times in ten."""
        defined = np.isfinite(runs).mean(axis=0) >= _DEFINED_SHARE
        quantiles = np.nanquantile(np.where(defined, runs, 0), [_TAIL, 0.5, 1 - _TAIL], axis=0, method="weibull")
        return cls(*np.where(defined, quantiles, np.nan))

    def holds(self, values: np.ndarray) -> np.ndarray:
        return (self.low <= values) & (values <= self.high)


def coverage(replicates: int) -> float:
    """The chance that one more run falls inside a band. With few runs, the band is their whole range."""
    return min(1 - 2 * _TAIL, (replicates - 1) / (replicates + 1))


@dataclass(frozen=True)
class Verdict:
    """The judged quantities whose bands hold the games, and those whose bands do not.

    Even the true model misses some band often. `p_value` allows for that: it is the share of sequences, among the
    runs and the games, whose worst quantity is at least as far from the others' as the games' worst is.
    """

    fits: bool
    inside: list[str]
    outside: list[str]
    p_value: float


def judged_quantities(paper: bool) -> list[str]:
    """One of each kind: p is fitted, and the top line's share, Poisson time and tau_0 restate its mean gap."""
    beta = "beta_paper" if paper else "beta"
    return ["exponent", "singles", "hurst_par", "hurst_gar", "hurst_uar", "mean_gap", "burstiness", beta]


def judge(games: Measures, runs: Measures, paper: bool) -> Verdict:
    names = np.array(judged_quantities(paper))
    observed = np.array([games.statistic(name) for name in names])
    simulated = np.column_stack([runs.statistic(name) for name in names])
    band = Band.of(simulated)
    known, inside = np.isfinite(observed + band.median), band.holds(observed)
    return Verdict(
        fits=bool(known.any() and inside[known].all()),
        inside=names[known & inside].tolist(),
        outside=names[known & ~inside].tolist(),
        p_value=_rank_of_worst(np.vstack([observed, simulated])[:, known]),
    )


def _rank_of_worst(sequences: np.ndarray) -> float:
    """A Monte Carlo test of the first row. Every row is scaled alike, so under the model its rank is uniform."""
    deviations = np.abs(sequences - np.nanmean(sequences, axis=0))
    spread = np.nanstd(sequences, axis=0)
    worst = np.nanmax(deviations / np.where(spread > 0, spread, 1), axis=1, initial=0)
    return float(np.mean(worst >= worst[0]))
