import math

import numba
import numpy as np
import pytest
from scipy import stats

import chessdask as cd
from chessdask.hashing import combine
from chessdask.models.growth.simulation import _draw_lag, _envelope, _stream_key


@numba.njit
def draw_lags(count, past, tau_c, key):
    _, log_range = _envelope(past, tau_c)
    lags = np.empty(count, np.int64)
    for draw in range(count):
        lags[draw] = _draw_lag(combine(key, draw), past, tau_c, log_range)
    return lags


def lag_chances(past, tau_c):
    weights = np.ones(past) if tau_c == math.inf else 1 / (tau_c + np.arange(1, past + 1))
    return weights / weights.sum()


@pytest.mark.parametrize("tau_c", [0, 0.3, 96, 1e12])
@pytest.mark.parametrize("past", [2, 7, 1000])
def test_lags_follow_the_exact_weights(past, tau_c):
    lags = draw_lags(400_000, past, float(tau_c), _stream_key(past))
    assert (lags.min(), lags.max()) == (1, past)
    assert stats.chisquare(np.bincount(lags)[1:], len(lags) * lag_chances(past, tau_c)).pvalue > 1e-3


@pytest.mark.parametrize("tau_c", [0, 5, math.inf])
def test_a_step_copies_each_earlier_position_by_its_weight(tau_c):
    past, p, runs = 70, 0.2, 8000
    last = [cd.cattuto(past + 1, p=p, tau_c=tau_c, n0=past, seed=seed)[-1] for seed in range(runs)]
    chances = np.append((1 - p) * lag_chances(past, tau_c)[::-1], p)
    assert stats.chisquare(np.bincount(last), runs * chances).pvalue > 1e-3


def test_ids_are_numbered_by_first_appearance_and_innovate_at_rate_p():
    ids = cd.cattuto(200_000, p=0.05, tau_c=30, n0=40, seed=1)
    assert len(ids) == 200_000
    assert ids[:40].tolist() == list(range(40))
    assert set(np.diff(np.maximum.accumulate(ids))) == {0, 1}
    assert stats.binomtest(int(ids.max()) + 1 - 40, 200_000 - 40, 0.05).pvalue > 1e-3


def test_the_extremes_of_p():
    assert cd.yule_simon(50, p=1, n0=1).tolist() == list(range(50))
    assert set(cd.cattuto(500, p=0, tau_c=0, n0=1)) == {0}


def test_a_seed_fixes_the_run_whatever_its_length():
    short, long, other = (cd.cattuto(n, p=0.01, tau_c=9, n0=5, seed=s) for n, s in [(900, 3), (5000, 3), (900, 4)])
    assert np.array_equal(short, long[:900])
    assert not np.array_equal(short, other)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"p": 1.5}, "probability"),
        ({"p": math.nan}, "probability"),
        ({"p": "0.1"}, "probability"),
        ({"tau_c": -1}, "tau_c"),
        ({"tau_c": math.nan}, "tau_c"),
        ({"n0": 0}, "n0"),
        ({"n0": 2.5}, "n0"),
        ({"n": 3}, "length"),
        ({"n": 2**31}, "length"),
        ({"seed": -1}, "seed"),
    ],
)
def test_impossible_parameters_are_named(change, message):
    with pytest.raises(cd.ChessdaskError, match=message):
        cd.cattuto(**{"n": 100, "p": 0.1, "tau_c": 5, "n0": 10, **change})
