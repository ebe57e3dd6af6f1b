import math

import numpy as np
import pytest

import chessdask as cd
from chessdask.models.growth.likelihood import log_likelihood_gain


def direct_gain(lines, tau_c):
    """The definition, summed over the whole past at every step."""
    gain = np.zeros(len(tau_c))
    for now in range(1, len(lines)):
        same = lines[:now] == lines[now]
        if same.any():
            weights = 1 / (tau_c[:, None] + now - np.arange(now))
            gain += np.log(weights[:, same].sum(axis=1) / weights.sum(axis=1) / same.mean())
    return gain


def test_the_linear_pass_equals_the_direct_sum():
    lines = cd.cattuto(3000, p=0.05, tau_c=20, n0=10, seed=0)
    grid = np.array([0, 0.5, 20, 3000, 1e5])
    assert log_likelihood_gain(lines, grid) == pytest.approx(direct_gain(lines, grid), abs=1e-9 * len(lines))


def test_gaps_of_three_digits_decay_correctly():
    lines = np.arange(70_001, dtype=np.int32)
    lines[-1] = 0
    grid = np.array([0.0, 96.0, 1e6])
    weights = 1 / (grid[:, None] + np.arange(1, 70_001))
    assert log_likelihood_gain(lines, grid) == pytest.approx(np.log(weights[:, -1] / weights.mean(axis=1)), abs=1e-8)


def test_the_peak_and_interval_lie_on_the_true_likelihood():
    lines = cd.cattuto(100_000, p=0.01, tau_c=50, n0=30, seed=0)
    fit = cd.fit_cattuto(lines)
    points = np.array([fit.tau_c, fit.tau_c * 0.995, fit.tau_c * 1.005, *fit.interval])
    peak, below, above, *ends = log_likelihood_gain(lines, points)
    assert peak > max(below, above)
    assert fit.gain == pytest.approx(peak, abs=0.1)
    assert peak - np.array(ends) == pytest.approx(1.92, abs=0.15)
    assert fit.p == len(np.unique(lines)) / len(lines)


@pytest.mark.parametrize("tau_c", [0, 8, 500])
def test_the_interval_covers_the_truth(tau_c):
    fits = [cd.fit_cattuto(cd.cattuto(20_000, p=0.03, tau_c=tau_c, n0=30, seed=seed)) for seed in range(60)]
    assert all(fit.finite for fit in fits)
    assert sum(fit.interval[0] <= tau_c <= fit.interval[1] for fit in fits) >= 52  # 95% of 60 is 57 +- 1.7


@pytest.mark.parametrize("seed", range(10))
def test_sequences_without_memory_have_no_finite_tau_c(seed):
    shuffled = np.random.default_rng(seed).permutation(cd.cattuto(50_000, p=0.005, tau_c=96, n0=100, seed=seed))
    for lines in shuffled, cd.yule_simon(50_000, p=0.1, n0=20, seed=seed):
        fit = cd.fit_cattuto(lines)
        assert fit.tau_c == fit.interval[1] == math.inf
        assert "no finite tau_c" in str(fit)


def test_labels_may_be_any_integers_or_text():
    lines = cd.cattuto(5000, p=0.02, tau_c=10, n0=10)
    fit = cd.fit_cattuto(lines)
    for labels in 2**63 - lines.astype(np.uint64), [f"line {line}" for line in lines], lines.astype(float):
        assert cd.fit_cattuto(labels) == fit


@pytest.mark.parametrize("lines", [[], [1, 2, 1], [7] * 1000, range(1000)], ids=["empty", "short", "constant", "new"])
def test_too_little_data_is_refused(lines):
    with pytest.raises(cd.NotEnoughDataError, match="repeats"):
        cd.fit_cattuto(lines)


@pytest.mark.parametrize("lines", [[1.0, math.nan] * 200, [0.5, 1] * 200, ["a", None] * 200, np.zeros((200, 2))])
def test_bad_labels_are_refused(lines):
    with pytest.raises(cd.ChessdaskError, match="line ids"):
        cd.fit_cattuto(lines)
