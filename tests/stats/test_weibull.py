import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import linregress

from chessdask.stats.gaps import Gaps
from chessdask.stats.tally import Tally
from chessdask.stats.weibull import fit_weibull, regress_weibull


def weibull_gaps(rng, beta, tau_0, size):
    return np.ceil(rng.weibull(beta, size) * tau_0).astype(np.int64)


def log_likelihood(gaps, beta, tau_0):
    hazard = (gaps / tau_0) ** beta
    with np.errstate(divide="ignore"):
        rise = hazard * -np.expm1(beta * np.log1p(-1 / gaps))  # over the gap's last unit, without cancellation
    return np.sum(np.log(-np.expm1(-rise)) - (hazard - rise))


def assert_is_the_maximum(gaps):
    fit = fit_weibull(Tally.of(gaps))
    start = np.log([fit.beta, fit.tau_0]) + 0.05
    best = minimize(lambda logs: -log_likelihood(gaps, *np.exp(logs)), start, method="Nelder-Mead", tol=1e-7)
    assert [fit.beta, fit.tau_0] == pytest.approx(np.exp(best.x), rel=1e-4)


@pytest.mark.parametrize("seed", range(25))
def test_the_fit_agrees_with_a_general_optimiser(seed):
    rng = np.random.default_rng(seed)
    assert_is_the_maximum(weibull_gaps(rng, rng.uniform(0.25, 3), 10 ** rng.uniform(0.5, 5), rng.integers(29, 400)))


@pytest.mark.parametrize(
    "gaps", [[1] * 1000 + [10**8], [1] * 10**5 + [3], [1000] * 50 + [1], [5, 7], [1, 2, 3], [10**6, 10**6 + 5000]]
)
def test_lopsided_gaps_still_converge(gaps):
    assert_is_the_maximum(np.array(gaps))


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("gaps", [[], [4], [4, 4, 4], [1, 2, 1, 2]])
def test_gaps_that_fix_no_shape_give_nan(gaps, paper):
    assert np.isnan(fit_weibull(Tally.of(np.array(gaps, np.int64)), paper)).all()


def test_planted_shape_is_recovered_within_its_stated_error():
    rng = np.random.default_rng(0)
    beta, tau_0, error = np.array([fit_weibull(Tally.of(weibull_gaps(rng, 0.6, 20, 2000))) for _ in range(300)]).T
    assert beta.mean() == pytest.approx(0.6, abs=0.003)
    assert tau_0.mean() == pytest.approx(20, abs=0.2)
    assert error.mean() == pytest.approx(beta.std(), rel=0.15)


def test_memoryless_gaps_fall_in_the_reference_bands():
    runs = [Gaps.of(np.cumsum(np.random.default_rng(seed).geometric(1 / 12.82, 78_001))) for seed in range(25)]
    assert -0.023 <= np.median([run.statistics()["burstiness"] for run in runs]) <= -0.017
    assert 0.996 <= np.median([fit_weibull(run.tally).beta for run in runs]) <= 1.005
    # The regression's bias on whole numbers, which explains the paper's exponents above 1.
    assert np.median([regress_weibull(run.tally).beta for run in runs]) == pytest.approx(1.03, abs=0.015)


@pytest.mark.parametrize("trimmed", [False, True])
def test_the_regression_matches_refitting_after_each_trim(trimmed):
    gaps = weibull_gaps(np.random.default_rng(1), 0.8, 15, 5000)
    distinct = np.unique(gaps)[1:]
    x, y = np.log(distinct), np.log(-np.log([np.mean(gaps >= gap) for gap in distinct]))
    line = linregress(x, y)
    while trimmed:
        x, y = x[1:-1], y[1:-1]
        previous, line = line, linregress(x, y)
        if abs(line.rvalue**2 - previous.rvalue**2) < 1e-4:
            break
    expected = (line.slope, np.exp(-line.intercept / line.slope), line.stderr)
    assert regress_weibull(Tally.of(gaps), trimmed) == pytest.approx(expected)
