import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from chessdask.stats.power_law import fit_binned, fit_likelihood, log_binned, power_law_against_exponential
from chessdask.stats.tally import Tally


def tally(counts):
    return Tally(np.array(list(counts), np.int64), np.array(list(counts.values()), np.int64))


def slow_fit(sample, k_min):
    tail = sample[sample >= k_min]
    mean_log = np.log(tail).mean()
    exponent = optimize.minimize_scalar(
        lambda s: s * mean_log + np.log(special.zeta(s, k_min)), bounds=(1.001, 40), options={"xatol": 1e-9}
    ).x
    k = np.unique(np.append(tail, tail + 1))
    observed = (tail[:, None] >= k).mean(axis=0)
    return exponent, np.abs(observed - special.zeta(exponent, k) / special.zeta(exponent, k_min)).max()


def test_bins_double_in_width_and_empty_ones_are_dropped():
    k, density = log_binned(tally({1: 4, 2: 2, 3: 1, 8: 2, 15: 1}))
    assert k == pytest.approx([1, math.sqrt(6), math.sqrt(120)])
    assert density == pytest.approx([4 / 10, 3 / 20, 3 / 80])


def test_binned_fit_is_the_least_squares_line():
    sample = Tally.of(np.random.default_rng(0).zipf(1.8, 20_000))
    line = stats.linregress(*np.log(log_binned(sample)))
    assert fit_binned(sample) == pytest.approx((-line.slope, line.stderr, line.rvalue**2, math.exp(line.intercept)))


@pytest.mark.parametrize("exponent", [1.3, 2.0, 3.5, 8.0])
def test_likelihood_fit_equals_a_slow_search(exponent):
    sample = np.random.default_rng(1).zipf(exponent, 1500)
    k_mins = [k for k in np.unique(sample)[:-2] if (sample >= k).sum() >= 50] or [1]
    fits = {k_min: slow_fit(sample, k_min) for k_min in k_mins}
    k_min = min(fits, key=lambda k: fits[k][1])
    fit = fit_likelihood(Tally.of(sample))
    assert (fit.k_min, fit.tail) == (k_min, (sample >= k_min).sum())
    assert (fit.exponent, fit.distance) == pytest.approx(fits[k_min], abs=1e-5)


def test_k_min_may_be_fixed_at_a_value_that_never_occurs():
    sample = np.random.default_rng(2).zipf(2.0, 3000)
    sample = sample[sample != 3]
    fit = fit_likelihood(Tally.of(sample), k_min=3)
    assert (fit.exponent, fit.distance) == pytest.approx(slow_fit(sample, 3), abs=1e-5)


def test_the_error_is_the_scatter_between_samples():
    random = np.random.default_rng(3)
    fits = [fit_likelihood(Tally.of(random.zipf(2.2, 2000)), k_min=1) for _ in range(300)]
    scores = [(fit.exponent - 2.2) / fit.error for fit in fits]
    assert abs(np.mean(scores)) < 0.2
    assert 0.85 < np.std(scores) < 1.15


def test_k_min_skips_a_head_that_is_no_power_law():
    random = np.random.default_rng(4)
    law = random.zipf(2.0, 400_000)
    fit = fit_likelihood(Tally.of(np.append(law[law >= 10], random.integers(1, 10, 30_000))))
    assert fit.k_min >= 10
    assert abs(fit.exponent - 2) < 3 * fit.error


def test_a_billion_ones_and_a_few_twos():
    fit = fit_likelihood(tally({1: 10**9, 2: 10}))
    assert fit.exponent == pytest.approx(math.log2(1e8), abs=0.01)


def test_each_law_wins_on_its_own_samples():
    random = np.random.default_rng(5)
    power_law = power_law_against_exponential(Tally.of(random.zipf(3.0, 5000)))
    exponential = power_law_against_exponential(Tally.of(random.geometric(0.4, 5000)))
    assert power_law.z > 2 > -2 > exponential.z
    assert power_law.exponent == pytest.approx(3, abs=0.15)
    assert exponential.rate == pytest.approx(-math.log(0.6), abs=0.03)


@pytest.mark.parametrize("counts", [{}, {1: 1000}, {1: 3, 2: 1}])
def test_too_little_gives_no_number(counts):
    for fit in (fit_binned, fit_likelihood, power_law_against_exponential):
        assert np.isnan(fit(tally(counts))).all()
