"""What is measured on a sequence of lines. The games and every run of a model go through the same code."""

import math
from typing import NamedTuple

import numpy as np

from chessdask.stats.assignments import RULES, Assignments
from chessdask.stats.dfa import LONG_RANGE, default_lengths
from chessdask.stats.gaps import MIN_EVENTS, Gaps, poisson_time
from chessdask.stats.power_law import fit_binned, log_binned
from chessdask.stats.tally import Tally
from chessdask.stats.weibull import cumulative_hazard, fit_weibull

ASSIGNMENTS = 3  # of each random rule; with PAR they fill one pass of DFA
_GAPS_A_DECADE = 6

QUANTITIES = {
    "p": "innovation rate p",
    "exponent": "popularity exponent",
    "singles": "share of lines played once",
    "hurst_par": "H by PAR",
    "hurst_gar": "H by GAR",
    "hurst_uar": "H by UAR",
    "hurst_long": "long-range H by PAR",
    "top_share": "top line's share",
    "mean_gap": "top line's mean gap",
    "poisson_time": "Poisson time",
    "burstiness": "burstiness B",
    "beta": "Weibull β",
    "tau_0": "Weibull τ₀",
    "beta_paper": "Weibull β by regression",
    "tau_0_paper": "Weibull τ₀ by regression",
}


class Measures(NamedTuple):
    """The measures of one sequence, or of many along leading axes. NaN marks what a sequence cannot determine."""

    statistics: np.ndarray  # [quantity]
    hurst: np.ndarray  # [rule, length]: H of the sequence's first so many games
    density: np.ndarray  # [popularity]: P(k) in logarithmic bins
    hazard: np.ndarray  # [gap]: -ln P(the top line's gap is longer)

    def statistic(self, name: str) -> np.ndarray:
        return self.statistics[..., list(QUANTITIES).index(name)]


DIMENSIONS = {"statistics": ["quantity"], "hurst": ["rule", "length"], "density": ["popularity"], "hazard": ["gap"]}


def coordinates(length: int) -> dict[str, np.ndarray]:
    """The labels along each dimension of the measures of `length` games."""
    return {
        "quantity": np.array(list(QUANTITIES)),
        "rule": np.array(RULES),
        "length": default_lengths(length),
        "popularity": log_binned(Tally.of(2 ** np.arange(length.bit_length())))[0],
        "gap": _gap_grid(length),
    }


def measure(lines: np.ndarray, seed: int) -> Measures:
    """Measure ids that are dense from 0. `seed` draws the values that the random rules give to lines."""
    counts = np.bincount(lines)
    popularity, gaps = Tally.of(counts), top_line_gaps(lines, counts)
    hurst, hurst_long = _hurst(lines, counts, seed)
    statistics = {
        "p": len(counts) / len(lines),
        "exponent": fit_binned(popularity).exponent,
        "singles": np.mean(counts == 1),
        **{f"hurst_{rule}": by_length[-1] for rule, by_length in zip(RULES, hurst, strict=True)},
        "hurst_long": hurst_long,
        "top_share": gaps.events / len(lines),
        **_gap_statistics(gaps, len(lines), len(counts) / len(lines)),
    }
    return Measures(
        np.array([statistics.get(name, math.nan) for name in QUANTITIES]),
        hurst,
        _density(popularity, len(lines)),
        _hazard(gaps, len(lines)),
    )


def top_line_gaps(lines: np.ndarray, counts: np.ndarray) -> Gaps:
    return Gaps.of(np.flatnonzero(lines == int(counts.argmax())))


def _hurst(lines: np.ndarray, counts: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    """H by rule and length; and PAR's H at long range, if the scales reach far enough."""
    rules = Assignments(ASSIGNMENTS, seed)
    by_length = rules.measure(lines, counts).fluctuations_by_length()
    by_series = np.array([fluctuations.hurst for fluctuations in by_length])
    by_rule = np.array([by_series[:, rules.columns(rule)].mean(axis=1) for rule in RULES])
    if not by_length[-1].reaches_long_range:
        return by_rule, math.nan
    return by_rule, by_length[-1].between(LONG_RANGE).hurst[rules.columns("par")].item()


def _gap_statistics(gaps: Gaps, games: int, p: float) -> dict[str, float]:
    if gaps.events < MIN_EVENTS:
        return {}
    likeliest, regressed = fit_weibull(gaps.tally), fit_weibull(gaps.tally, paper=True)
    return gaps.statistics() | {
        "poisson_time": float(poisson_time(games, gaps.events, p)),
        "beta": likeliest.beta,
        "tau_0": likeliest.tau_0,
        "beta_paper": regressed.beta,
        "tau_0_paper": regressed.tau_0,
    }


def _density(popularity: Tally, length: int) -> np.ndarray:
    centres, occupied = log_binned(popularity)
    density = np.zeros(length.bit_length())
    density[np.log2(centres).astype(int)] = occupied
    return density


def _hazard(gaps: Gaps, length: int) -> np.ndarray:
    grid = _gap_grid(length)
    if gaps.events < MIN_EVENTS:
        return np.full(len(grid), math.nan)
    _, hazards = cumulative_hazard(gaps.tally)
    return np.array([0, *hazards, math.nan])[gaps.tally.values.searchsorted(grid, side="right")]


def _gap_grid(length: int) -> np.ndarray:
    exponents = np.arange(0, math.log10(length / MIN_EVENTS) + 1, 1 / _GAPS_A_DECADE)
    return np.unique(np.rint(10**exponents)).astype(np.int64)
