"""The median of 25 runs of a million games lies in the 5-95% range of an independent implementation's 100 runs."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import chessdask as cd
from chessdask.analyses.growth.measures import top_line_gaps
from chessdask.models.growth.simulation import GrowthModel
from chessdask.stats.weibull import regress_weibull

LENGTH, SEEDS = 10**6, range(25)
SETTINGS = [GrowthModel(0.005, 96, 100), GrowthModel(0.1, math.inf, 20), GrowthModel(0.005, math.inf, 30)]
RANGES = {
    "mean_gap": [(8.8, 18.9), (10.7, 25.9), (5.7, 12.1)],
    "beta_untrimmed": [(1.018, 1.063), (1.030, 1.067), (1.063, 1.119)],
    "beta_paper": [(0.979, 1.018), (0.998, 1.035), (1.019, 1.067)],
    "tau_0_paper": [(9.0, 19.1), (10.9, 26.2), (6.0, 12.6)],
    "beta": [(0.980, 0.991), (0.987, 0.997), (0.996, 1.004)],
    "burstiness": [(-0.024, 0.002), (-0.018, -0.003), (-0.048, -0.021)],
    "exponent": [(1.520, 1.571), (1.935, 1.969), (1.555, 1.586)],
    "singles": [(0.361, 0.380), (0.523, 0.528), (0.487, 0.511)],
    "hurst_par": [(0.556, 0.581), (0.565, 0.589), (0.492, 0.511)],
    "hurst_gar": [(0.549, 0.576), (0.493, 0.522), (0.492, 0.509)],
    "hurst_uar": [(0.556, 0.577), (0.491, 0.518), (0.490, 0.508)],
    "hurst_long": [(0.601, 0.676), (0.699, 0.765), (0.475, 0.533)],
}


def untrimmed_beta(lines):
    return regress_weibull(top_line_gaps(lines, np.bincount(lines)).tally, trimmed=False).beta


def yule_exponent(lines):
    popularity, counts = np.unique(np.bincount(lines), return_counts=True)
    fit = optimize.minimize_scalar(lambda rho: -counts @ stats.yulesimon.logpmf(popularity, rho), bounds=(0.5, 3))
    return 1 + fit.x


@pytest.mark.parametrize("column", range(3), ids=["cattuto", "yule-simon-0.1", "yule-simon-0.005"])
def test_ensemble_medians(column):
    model = SETTINGS[column]
    tau_c = model.tau_c if model.tau_c < math.inf else None
    result = cd.growth(p=model.p, tau_c=tau_c, n0=model.n0, length=LENGTH, replicates=len(SEEDS))
    bands = result.summary["models"]["cattuto" if tau_c else "yule_simon"]["bands"]
    medians = {name: band["median"] for name, band in bands.items()}
    medians["beta_untrimmed"] = np.median([untrimmed_beta(model.simulate(LENGTH, seed)) for seed in SEEDS])
    ranges = {name: columns[column] for name, columns in RANGES.items()}
    assert {name: medians[name] for name, (low, high) in ranges.items() if not low <= medians[name] <= high} == {}


def test_yule_simon_has_the_theoretical_exponent():
    exponents = [yule_exponent(cd.yule_simon(LENGTH, p=0.1, n0=20, seed=seed)) for seed in SEEDS]
    assert 2.103 <= np.median(exponents) <= 2.115


@pytest.mark.slow
def test_the_likelihood_recovers_tau_c_and_finds_none_without_memory():
    estimates = []
    for seed in SEEDS:
        lines = cd.cattuto(LENGTH, p=0.005, tau_c=96, n0=100, seed=seed)
        estimates.append(cd.fit_cattuto(lines).tau_c)
        assert not cd.fit_cattuto(np.random.default_rng(seed).permutation(lines)).finite
        assert not cd.fit_cattuto(cd.yule_simon(LENGTH, p=0.1, n0=20, seed=seed)).finite
    assert 93.4 <= np.median(estimates) <= 97.6
    assert min(estimates) >= 90 and max(estimates) <= 102
