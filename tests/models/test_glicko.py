import math

import numba
import pytest
from scipy.optimize import minimize_scalar

from chessdask.models.glicko import POINTS_PER_LOGIT, after_game, after_period, evidence


@numba.njit
def rate_period(state, games):
    information = surprise = 0.0
    for rating, deviation, score in games:
        more_information, more_surprise = evidence(state[0], rating, deviation, score)
        information += more_information
        surprise += more_surprise
    return after_period(state, information, surprise)


@numba.njit
def rate_game(state, rating, deviation, score):
    return after_game(state, rating, deviation, score)


def test_glickmans_worked_example():
    games = ((1400.0, 30.0, 1.0), (1550.0, 100.0, 0.0), (1700.0, 300.0, 0.0))
    rating, deviation, volatility = rate_period((1500.0, 200.0, 0.06), games)
    # The description rounds its intermediate values, so its last digits are good to one unit.
    assert rating == pytest.approx(1464.06, abs=0.01)
    assert deviation == pytest.approx(151.52, abs=0.01)
    assert volatility == pytest.approx(0.05999, abs=0.00001)


@pytest.mark.parametrize(("opponent", "score"), [(1500.0, 0.5), (1450.0, 1.0), (2300.0, 1.0), (700.0, 0.0)])
def test_volatility_is_the_mode_of_its_posterior(opponent, score):
    expected = 1 / (1 + 10 ** ((opponent - 1500) / 400))
    information = expected * (1 - expected)

    def minus_log_posterior(log_square):
        total = (50 / POINTS_PER_LOGIT) ** 2 + 1 / information + math.exp(log_square)
        gain = (score - expected) / information
        return (log_square - math.log(0.06**2)) ** 2 / 0.5**2 + math.log(total) + gain**2 / total

    mode = minimize_scalar(minus_log_posterior, bounds=(-8, -3), method="bounded", options={"xatol": 1e-9}).x
    assert rate_game((1500.0, 50.0, 0.06), opponent, 0.0, score)[2] == pytest.approx(math.exp(mode / 2), rel=2e-6)
