"""Power laws P(k) ~ k ** -exponent, fitted to tallies of whole numbers of 1 or more.

A fit that the tally cannot determine is NaN.
"""

import math
from typing import NamedTuple

import numpy as np

from chessdask.jit import kernel, step
from chessdask.stats.regression import fit_line
from chessdask.stats.tally import Tally

_FEWEST_ITEMS = 10
_SHORTEST_TAIL = 50  # items at or above a k_min that is searched for
_FEWEST_TAIL_VALUES = 3  # two values would fit some power law almost perfectly
_MAX_ITERATIONS = 200


class BinnedFit(NamedTuple):
    exponent: float
    error: float  # the slope's standard error
    r_squared: float
    scale: float  # the line is scale * k ** -exponent


class LikelihoodFit(NamedTuple):
    exponent: float
    error: float  # the standard error, given k_min
    k_min: float
    tail: float  # items at or above k_min
    distance: float  # Kolmogorov-Smirnov, between that tail and the law


class Contest(NamedTuple):
    exponent: float  # of the power law
    rate: float  # of the exponential, P(k) ~ exp(-rate * k)
    z: float  # Vuong's statistic: above 2 the power law fits better, and below -2 the exponential


def log_binned(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """`(k, P(k))` in bins [2^j, 2^(j+1)), each at the geometric mean of its end integers. Empty bins are dropped."""
    counts = np.bincount(np.frexp(tally.values)[1] - 1, tally.counts)
    width = 2.0 ** np.flatnonzero(counts)
    return np.sqrt(width * (2 * width - 1)), counts[counts > 0] / width / max(tally.total, 1)


def fit_binned(tally: Tally) -> BinnedFit:
    """The paper's fit: a least-squares line through the log-binned distribution, on logarithmic axes."""
    line = fit_line(*np.log(log_binned(tally)))
    return BinnedFit(-line.slope, line.slope_error, line.r_squared, math.exp(line.intercept))


def fit_likelihood(tally: Tally, k_min: int | None = None) -> LikelihoodFit:
    """The discrete maximum-likelihood fit to the values from `k_min` up.

    By default every observed value that leaves a tail of 50 items and three values is tried as k_min, and the one
    whose tail lies closest to its law is kept.
    """
    in_tail = tally.values >= (k_min or 1)
    values, counts = tally.values[in_tail].astype(np.float64), tally.counts[in_tail].astype(np.float64)
    if len(values) < 2 or counts.sum() < _FEWEST_ITEMS:
        return LikelihoodFit(math.nan, math.nan, math.nan, math.nan, math.nan)
    at_least = np.cumsum(counts[::-1])[::-1].copy()
    if k_min is None:
        long_tails = np.count_nonzero(at_least[: 1 - _FEWEST_TAIL_VALUES] >= _SHORTEST_TAIL)
        k_mins = values[: max(long_tails, 1)]
    else:
        k_mins = np.array([float(k_min)])
    mean_logs = np.cumsum((counts * np.log(values))[::-1])[::-1] / at_least
    return LikelihoodFit(*_best_tail(values, at_least, k_mins, mean_logs[: len(k_mins)] - np.log(k_mins)))


def power_law_against_exponential(tally: Tally) -> Contest:
    """Fit both laws from k = 1 by maximum likelihood, and compare them by their log-likelihood ratio."""
    exponent = fit_likelihood(tally, k_min=1).exponent
    if math.isnan(exponent):
        return Contest(math.nan, math.nan, math.nan)
    k, shares = tally.values, tally.counts / tally.total
    excess = shares @ (k - 1)
    rate = math.log1p(1 / excess)
    power_law = -exponent * np.log(k) - math.log1p(_zeta_beyond(exponent, 1.0))
    ratios = power_law - (-rate * (k - 1) - math.log1p(excess))
    mean = shares @ ratios
    deviation = math.sqrt(shares @ (ratios - mean) ** 2)
    # With the values 1 and 2 alone there is no tail to judge by.
    return Contest(exponent, rate, mean / deviation * math.sqrt(tally.total) if k[-1] > 2 else math.nan)


@kernel
def _zeta_beyond(exponent: float, first: float) -> float:
    """The sum of (k / first) ** -exponent over whole k > first: Hurwitz's zeta, scaled so as never to underflow."""
    total, k = 0.0, first + 1
    while k < 10 + 3 * exponent:
        term = (k / first) ** -exponent
        total += term
        if term <= 1e-17 * total:
            return total
        k += 1
    # The rest by Euler and Maclaurin's formula.
    first_order = exponent / k
    third_order = first_order * (exponent + 1) * (exponent + 2) / (k * k)
    fifth_order = third_order * (exponent + 3) * (exponent + 4) / (k * k)
    rest = k / (exponent - 1) + 0.5 + first_order / 12 - third_order / 720 + fifth_order / 30240
    return total + rest * (k / first) ** -exponent


@step
def _likeliest_exponent(k_min: float, mean_log: float) -> tuple[float, float]:
    """Newton's method on the log-likelihood, given the mean of ln(k / k_min). Also the information in one item."""
    exponent = 1 + 1 / (mean_log + math.log(k_min / (k_min - 0.5)))  # the continuous approximation
    information = math.nan
    for _ in range(_MAX_ITERATIONS):
        nudge = 1e-4 * (exponent - 1)
        below = math.log1p(_zeta_beyond(exponent - nudge, k_min))
        here = math.log1p(_zeta_beyond(exponent, k_min))
        above = math.log1p(_zeta_beyond(exponent + nudge, k_min))
        information = (below - 2 * here + above) / (nudge * nudge)
        change = ((below - above) / (2 * nudge) - mean_log) / information
        exponent = max(exponent + change, (exponent + 1) / 2)
        if abs(change) < nudge / 10:
            break
    return exponent, information


@kernel
def _best_tail(
    values: np.ndarray, at_least: np.ndarray, k_mins: np.ndarray, mean_logs: np.ndarray
) -> tuple[float, float, float, float, float]:
    """Try `k_mins[i]` on the tail that starts at `values[i]`, and return the closest as `LikelihoodFit`'s fields."""
    best = (math.nan, math.nan, math.nan, math.nan, math.inf)
    for start in range(len(k_mins)):
        k_min, tail = k_mins[start], at_least[start]
        exponent, information = _likeliest_exponent(k_min, mean_logs[start])
        whole_law = 1 + _zeta_beyond(exponent, k_min)
        distance = 0.0
        for place in range(start, len(values)):
            law_at = (values[place] / k_min) ** -exponent / whole_law
            law_beyond = law_at * _zeta_beyond(exponent, values[place])
            beyond = at_least[place + 1] if place + 1 < len(values) else 0.0
            distance = max(distance, abs(beyond / tail - law_beyond))
            distance = max(distance, abs(at_least[place] / tail - law_at - law_beyond))
            if distance >= best[4]:  # most candidates lose within a few values
                break
        if distance < best[4]:
            best = (exponent, 1 / math.sqrt(tail * information), k_min, tail, distance)
    return best
