"""The likelihood of Cattuto's model for a whole grid of tau_c, in time linear in the length of the sequence.

A repeat at time t has probability (sum of 1 / (tau_c + t - s) over its line's earlier positions s) / (that sum over
all earlier s). Written as a sum of exponentials in t - s, the first sum needs only a few dozen decaying traces of the
line's past, in place of the past itself. Weights are in units of the newest position's, so they lie in (0, 1].
"""

import math

import numpy as np

from chessdask.jit import hot_step, kernel

# The trapezoid rule errs by about 25 exp(-pi^2 / step) a term. Errors add up over the sequence, and must stay far below
# one unit of log-likelihood in all: a step of 0.6 would already lose that at a million terms.
_LOG_RATE_STEP = 0.4
_FASTEST_RATE = 25.0  # faster exponentials have vanished after one step
_SLOWEST_DECAY = 1e-3  # slower ones hardly decay over the longest age, and are merged into one
_DIGIT_BITS = 8  # decay over a gap is a product of table rows, one for each digit of the gap
_FACTORS_PER_LOG = 16  # this many sums can be multiplied before a logarithm is needed to prevent underflow


def log_likelihood_gain(lines: np.ndarray, tau_c: np.ndarray) -> np.ndarray:
    """The log-likelihood at each `tau_c`, less that of the Yule-Simon model. The terms in p cancel.

    `lines` holds int32 ids numbered from 0 in order of first appearance.
    """
    counts = np.bincount(lines)
    rates, weights = _exponentials(tau_c, len(lines))
    positions, repeats = _group_by_line(lines, np.cumsum(counts) - counts)
    own_past = _log_own_weights(positions, counts, _decay_tables(rates, len(lines)), weights)
    # The last entry is the limit of infinite tau_c, in which every position has the same weight.
    whole_past = _log_total_weights(repeats, np.append(1 / (1 + tau_c), 0.0))
    return own_past - whole_past[:-1] - (_log_own_counts(counts) - whole_past[-1])


def _exponentials(tau_c: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Rates r and weights w such that the sum of w[k, j] exp(-r[j] x) is (tau_c[k] + 1) / (tau_c[k] + x).

    They come from 1 / a = integral of r exp(-r a) d(ln r), by the trapezoid rule.
    """
    slowest = _SLOWEST_DECAY / (tau_c.max() + length)
    rates = np.exp(np.arange(math.log(_FASTEST_RATE), math.log(slowest), -_LOG_RATE_STEP))
    masses = _LOG_RATE_STEP * rates
    # The remaining nodes form a geometric series; one node with their total mass and mean rate stands for them all.
    ratio = math.exp(-_LOG_RATE_STEP)
    masses = np.append(masses, masses[-1] * ratio / (1 - ratio))
    rates = np.append(rates, rates[-1] * ratio / (1 + ratio))
    weights = (tau_c[:, None] + 1) * masses * np.exp(-np.outer(tau_c, rates))
    return rates, _without_subnormals(weights)


def _decay_tables(rates: np.ndarray, length: int) -> np.ndarray:
    """exp(-rate x gap) for each place and digit that a gap can have, indexed [place, digit, rate]."""
    place_values = 2.0 ** np.arange(0, length.bit_length(), _DIGIT_BITS)
    gaps = np.outer(place_values, np.arange(2**_DIGIT_BITS))
    return _without_subnormals(np.exp(-gaps[:, :, None] * rates))


def _without_subnormals(factors: np.ndarray) -> np.ndarray:
    """Zero what is negligible, since products that come near underflow are very slow on many processors."""
    return np.where(factors < 1e-50, 0.0, factors)


def _log_own_counts(counts: np.ndarray) -> float:
    """The sum over repeats of ln(earlier games on the line), which is ln (k - 1)! for a line of k games."""
    sizes, lines = np.unique(counts, return_counts=True)
    return math.fsum(count * math.lgamma(size) for size, count in zip(sizes, lines, strict=True))


@kernel
def _group_by_line(lines: np.ndarray, next_slot: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions sorted by line (a counting sort from each line's first slot), and whether each is a repeat."""
    positions = np.empty(len(lines), np.int64)
    repeats = np.empty(len(lines), np.bool_)
    seen = 0
    for position in range(len(lines)):
        line = lines[position]
        positions[next_slot[line]] = position
        next_slot[line] += 1
        repeats[position] = line < seen
        seen = max(seen, line + 1)
    return positions, repeats


@kernel(fastmath=True)
def _log_own_weights(positions: np.ndarray, counts: np.ndarray, decay: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each tau_c, the sum over repeats of ln(weight of the line's earlier positions)."""
    grid_size, rate_count = weights.shape
    logs, products, traces = np.zeros(grid_size), np.ones(grid_size), np.zeros(rate_count)
    first = factors = 0
    for count in counts:
        for rate in range(rate_count):
            traces[rate] = 0.0
        for event in range(first + 1, first + count):
            _add_event_and_wait(traces, decay, positions[event] - positions[event - 1])
            for point in range(grid_size):
                weight = 0.0
                for rate in range(rate_count):
                    weight += weights[point, rate] * traces[rate]
                products[point] *= weight
            factors += 1
            if factors % _FACTORS_PER_LOG == 0:
                _take_logs(products, logs)
        first += count
    _take_logs(products, logs)
    return logs


@kernel
def _log_total_weights(repeats: np.ndarray, fading: np.ndarray) -> np.ndarray:
    """For each `fading` = 1 / (1 + tau_c), the sum over repeats of ln(weight of all earlier positions)."""
    logs, products, totals = np.zeros(len(fading)), np.ones(len(fading)), np.zeros(len(fading))
    for past in range(1, len(repeats)):
        for point in range(len(fading)):
            totals[point] += 1 / (1 + fading[point] * (past - 1))
            products[point] *= totals[point] if repeats[past] else 1.0
        if past % _FACTORS_PER_LOG == 0:
            _take_logs(products, logs)
    _take_logs(products, logs)
    return logs


@hot_step
def _add_event_and_wait(traces: np.ndarray, decay: np.ndarray, gap: int) -> None:
    added, place = 1.0, 0
    while gap:
        digit = gap % 2**_DIGIT_BITS
        for rate in range(len(traces)):
            traces[rate] = (traces[rate] + added) * decay[place, digit, rate]
        added, place, gap = 0.0, place + 1, gap >> _DIGIT_BITS


@hot_step
def _take_logs(products: np.ndarray, logs: np.ndarray) -> None:
    for point in range(len(products)):
        logs[point] += math.log(products[point])
        products[point] = 1.0
