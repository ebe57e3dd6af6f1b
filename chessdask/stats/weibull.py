"""Weibull fits to whole-number gaps of 1 or more: P(gap > x) = exp(-(x / tau_0) ** beta).

Gaps without memory have beta = 1, and bursty gaps less. A fit that the gaps cannot determine is NaN.
"""

import math
from typing import NamedTuple

import numpy as np

from chessdask.jit import hot_step, kernel
from chessdask.stats.gaps import GapLists, as_times
from chessdask.stats.regression import StraightLine, fit_line
from chessdask.stats.tally import Tally

_STABLE_R_SQUARED = 1e-4
_MAX_ITERATIONS = 200
_LAST_STEP = 1e-4  # Newton's method squares the error, so a step this short leaves about 1e-8


class Weibull(NamedTuple):
    beta: float
    tau_0: float
    beta_error: float  # the standard error, were the gaps (in a regression, the points) independent


def fit_weibull(gaps: Tally, paper: bool = False) -> Weibull:
    """The discrete maximum-likelihood fit, or with `paper` the trimmed regression."""
    columns = fit_weibulls(GapLists(gaps.values, gaps.counts, np.array([0, len(gaps.values)])), paper)
    return Weibull(*(column.item() for column in columns.values()))


def fit_weibulls(gaps: GapLists, paper: bool = False) -> dict[str, np.ndarray]:
    """`fit_weibull` for many series: a column for each field of `Weibull`."""
    if paper:
        fits = np.array([regress_weibull(gaps.tally(series)) for series in range(len(gaps.offsets) - 1)])
    else:
        counts = gaps.counts.astype(np.float64)
        logs = np.log(np.maximum(gaps.values - 1, 1)), np.log(gaps.values)
        fits = _maximise_likelihoods(*logs, counts, as_times(gaps.values), as_times(gaps.offsets))
    return dict(zip(Weibull._fields, fits.reshape(-1, len(Weibull._fields)).T, strict=True))


def regress_weibull(gaps: Tally, trimmed: bool = True) -> Weibull:
    """The paper's fit: a straight line through ln(-ln P(gap >= x)) against ln x, over the distinct gaps x.

    Trimming drops a point from each end until R squared moves by less than 1e-4. Counting the gaps equal to x
    biases beta upward where gaps are short.
    """
    x, y = np.log(gaps.values[1:]), np.log(cumulative_hazard(gaps)[1])
    line = _trimmed_line(x, y) if trimmed else fit_line(x, y)
    return Weibull(line.slope, float(np.exp(-line.intercept / line.slope)), line.slope_error)


def _trimmed_line(x: np.ndarray, y: np.ndarray) -> StraightLine:
    whole = line = fit_line(x, y)
    for dropped in range(1, (len(x) - 1) // 2):
        previous, line = line, fit_line(x[dropped:-dropped], y[dropped:-dropped])
        if abs(line.r_squared - previous.r_squared) < _STABLE_R_SQUARED:
            return line
    return whole  # with few points R squared may never settle, and the middle three would say less than all


def cumulative_hazard(gaps: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct gap x but the longest, and -ln P(gap > x): a Weibull is a straight line of these in log-log."""
    return gaps.values[:-1], -np.log(gaps.at_least()[1:] / max(gaps.total, 1))


@kernel
def _maximise_likelihoods(
    log_below: np.ndarray, log_gaps: np.ndarray, counts: np.ndarray, gaps: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Newton's method in `beta` and `level`, where ln((x / tau_0) ** beta) = beta (ln x - centre) + level.

    The log-likelihood is concave in those two, so it has one maximum.
    """
    fits = np.empty((len(offsets) - 1, 3))
    for series in range(len(fits)):
        rows = (offsets[series], offsets[series + 1])
        fits[series, 0] = fits[series, 1] = fits[series, 2] = np.nan
        centre, beta = _first_guess(log_gaps, counts, gaps, rows)
        level = -np.euler_gamma
        for _ in range(0 if math.isnan(beta) else _MAX_ITERATIONS):
            beta_step, level_step, variance = _newton_step(log_below, log_gaps, counts, rows, centre, beta, level)
            length = max(abs(beta_step) / beta, abs(level_step) / 2)
            damping = min(1.0, 0.5 / length)
            beta, level = beta + damping * beta_step, level + damping * level_step
            if length < _LAST_STEP:
                fits[series, 0] = beta
                fits[series, 1] = math.exp(centre - level / beta)
                fits[series, 2] = math.sqrt(variance)
                break
    return fits


@hot_step
def _first_guess(
    log_gaps: np.ndarray, counts: np.ndarray, gaps: np.ndarray, rows: tuple[int, int]
) -> tuple[float, float]:
    """The mean of ln(gap), and beta from its spread. Gaps within 1 of each other fit no finite beta."""
    total = logs = squares = 0.0
    shortest = longest = rows[0]
    for row in range(rows[0], rows[1]):
        total += counts[row]
        logs += counts[row] * log_gaps[row]
        squares += counts[row] * log_gaps[row] * log_gaps[row]
        shortest = row if gaps[row] < gaps[shortest] else shortest
        longest = row if gaps[row] > gaps[longest] else longest
    if total == 0 or gaps[longest] - gaps[shortest] < 2:
        return np.nan, np.nan
    centre = logs / total
    beta = math.pi / math.sqrt(6 * (squares / total - centre * centre))
    # At the maximum the hazards sum to about `total`, so no single one can be much above that.
    return centre, min(beta, (math.log(total) + 1) / (log_gaps[longest] - centre))


@hot_step
def _newton_step(
    log_below: np.ndarray,
    log_gaps: np.ndarray,
    counts: np.ndarray,
    rows: tuple[int, int],
    centre: float,
    beta: float,
    level: float,
) -> tuple[float, float, float]:
    """The steps in beta and level, and beta's variance. A gap x has chance exp(-H(x - 1)) - exp(-H(x))."""
    by_beta = by_level = by_both = by_beta_twice = by_level_twice = 0.0
    for row in range(rows[0], rows[1]):
        low, high = log_below[row] - centre, log_gaps[row] - centre
        hazard_low = math.exp(beta * low + level) if log_gaps[row] > 0 else 0.0
        hazard_high = math.exp(beta * high + level)
        rise, rise_by_beta = hazard_high - hazard_low, hazard_high * high - hazard_low * low
        odds = 1 / math.expm1(rise)
        bend = odds * (1 + odds)
        # The gap's log-likelihood is ln(1 - exp(-rise)) - hazard_low; H is its own derivative by level.
        slope_level, slope_beta = odds * rise - hazard_low, odds * rise_by_beta - hazard_low * low
        curve_beta = odds * hazard_high * high * high - (1 + odds) * hazard_low * low * low
        by_level += counts[row] * slope_level
        by_beta += counts[row] * slope_beta
        by_level_twice += counts[row] * (slope_level - bend * rise * rise)
        by_both += counts[row] * (slope_beta - bend * rise * rise_by_beta)
        by_beta_twice += counts[row] * (curve_beta - bend * rise_by_beta * rise_by_beta)
    determinant = by_beta_twice * by_level_twice - by_both * by_both
    return (
        (by_both * by_level - by_level_twice * by_beta) / determinant,
        (by_both * by_beta - by_beta_twice * by_level) / determinant,
        -by_level_twice / determinant,
    )
