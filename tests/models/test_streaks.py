import math
from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from chessdask.models.glicko import POINTS_PER_LOGIT, after_game
from chessdask.models.streaks.contrast import LagSums
from chessdask.models.streaks.history import Careers, Past, RatedCareers, changes, form, places
from chessdask.models.streaks.nulls import Null, Slope, null_band, replay_nulls
from chessdask.models.streaks.rating_paths import rating_paths
from chessdask.models.streaks.simulation import simulate_cohort


def careers_of(score, players=1, k_factor=0.0, rating_diff=None):
    """Equal careers of one session each, against new opponents."""
    player = np.repeat(np.arange(players, dtype=np.uint64), len(score) // players)
    earlier = places(changes(player))
    rating_diff = np.zeros(len(score)) if rating_diff is None else rating_diff
    rating = 1500 + np.append(0, np.cumsum(k_factor * (score / 2 - expit(rating_diff / POINTS_PER_LOGIT))))[:-1]
    careers = Careers(score.astype(np.int8), earlier, earlier)
    return RatedCareers(careers, player, earlier % 2 == 0, rating, rating_diff, np.full(len(score), 2))


def test_form_compares_ten_older_games_with_those_before():
    score = np.random.default_rng(0).integers(3, size=120)
    expected = [
        (career[game - 12 : game - 2].mean() - career[: game - 12].mean()) / 2 if game >= 22 else 0
        for career in score.reshape(2, 60)
        for game in range(60)
    ]
    np.testing.assert_allclose(form(careers_of(score, players=2).careers), expected, atol=1e-6)


@pytest.mark.parametrize("k_factor", [11, 20])
def test_long_replays_have_the_bias_that_theory_gives(k_factor):
    # The error of an Elo rating is autoregressive, which makes the slope (2 drift² / K - K / 2) / 173.7 to first order.
    score = 2 * np.random.default_rng(1).integers(2, size=400_000)
    drifts = np.array([0.0, 4.0, 8.0])
    nulls = replay_nulls(careers_of(score, 10, k_factor), drifts, 1, window=1, paper=False, seed=0)
    theory = (2 * drifts**2 / k_factor - k_factor / 2) / POINTS_PER_LOGIT
    np.testing.assert_allclose([null.history.value for null in nulls], theory, atol=0.004)


def test_against_fixed_opponents_a_rating_update_is_pure_error():
    score = 2 * np.random.default_rng(1).integers(2, size=400_000)
    (null,) = replay_nulls(careers_of(score, 10, k_factor=11), np.zeros(1), 0, window=1, paper=False, seed=0)
    assert null.history.value == pytest.approx(-11 / POINTS_PER_LOGIT, abs=0.004)


def test_replays_of_the_papers_covariate_show_its_leak():
    score = 2 * np.random.default_rng(2).integers(2, size=200_000)
    (null,) = replay_nulls(careers_of(score, 2000), np.zeros(1), 1, window=1, paper=True, seed=0)
    covariate = (
        score.reshape(2000, 100)[:, :-1] / 2 - (score.reshape(2000, 100).cumsum(1) / np.arange(2, 202, 2))[:, 1:]
    )
    leaked = -(1 / np.arange(2, 101)).mean() / (covariate**2).mean()
    assert null.history.value == pytest.approx(leaked, abs=0.015)
    assert leaked < -0.15


def test_short_careers_keep_the_whole_bias_when_history_is_centred_on_other_pools():
    games = careers_of(2 * np.random.default_rng(7).integers(2, size=200_000), players=10_000, k_factor=11)
    here, elsewhere = Past.of(games.careers), 10_000  # games, at an even score
    widely_centred = replace(games, past=Past(here.games + elsewhere, here.score + elsewhere))
    (alone,), (among_others,) = (
        replay_nulls(each, np.zeros(1), 0, window=1, paper=False, seed=0) for each in (games, widely_centred)
    )
    assert among_others.history.value == pytest.approx(-11 / POINTS_PER_LOGIT, abs=0.006)
    assert abs(alone.history.value) < 0.01


def test_the_papers_leak_is_that_of_the_careers_that_it_follows():
    games = careers_of(2 * np.random.default_rng(2).integers(2, size=200_000), players=200)
    in_hundreds = places(np.arange(200_000) % 100 == 0)  # as if each player had ten time controls
    split = replace(games, past=Past.of(games.careers._replace(earlier=in_hundreds)))
    split = replace(split, careers=games.careers._replace(in_a_row=in_hundreds))
    (null,), (short,) = (
        replay_nulls(each, np.zeros(1), 1, window=1, paper=True, seed=0)
        for each in (split, careers_of(games.careers.score, players=2000))
    )
    assert null.history.value == pytest.approx(short.history.value, rel=0.1)


def test_the_band_ends_at_the_drift_that_real_form_allows():
    nulls = [Null(drift, Slope(drift**2 / 1000 - 0.03, 1), Slope(drift**2 / 100 - 0.3, 1)) for drift in (0, 5, 10)]

    def band(real_form, information):
        found = null_band(nulls, Slope(real_form * information, information))
        return found.low, found.high, found.drift

    assert band(-0.3 + 0.18, 1e12) == pytest.approx((-0.03, 0.006, 6), abs=1e-4)
    assert band(-0.3, 1e12) == pytest.approx((-0.03, -0.03, 0), abs=0.02)
    assert band(5, 1e12) == band(-0.3, 1) == band(0, 0) == pytest.approx((-0.03, 0.07, 10))


def test_the_contrast_matches_a_converged_logistic_regression():
    random, count = np.random.default_rng(3), 20_000
    diff, won = random.normal(0, 80, count), [0, 1]
    for game in range(2, count):
        won.append(int(random.random() < expit(0.004 * diff[game] + 0.3 * (won[-1] - 0.5) + 0.1 * (won[-2] - 0.5))))
    won = np.array(won)
    design = np.column_stack([np.ones(count - 2), np.arange(2, count) % 2, diff[2:] / 100, won[1:-1], won[:-2]])
    best = minimize(lambda b: np.logaddexp(0, (1 - 2 * won[2:]) * (design @ b)).sum(), np.zeros(5)).x
    chance = expit(design @ best)
    covariance, weights = np.linalg.inv(design.T * (chance * (1 - chance)) @ design), np.array([0, 0, 0, 1, -1])

    contrast, error, older, _ = LagSums.of(careers_of(2 * won, rating_diff=diff), expit(0.004 * diff)).estimate()
    assert contrast == pytest.approx(weights @ best, abs=0.1 * error)
    assert older == pytest.approx(best[-1], abs=0.1 * error)
    assert error == pytest.approx(math.sqrt(weights @ covariance @ weights), rel=0.02)


def test_a_contrast_needs_games():
    assert np.isnan(LagSums.of(careers_of(np.array([0, 2] * 10)), np.full(20, 0.5)).estimate().value)


@numba.njit
def rate(state, opponent, score):
    return after_game(state, opponent, state[1], score)


def test_rating_paths_feed_simulated_results_back():
    random = np.random.default_rng(4)
    games = careers_of(random.integers(3, size=60), k_factor=10, rating_diff=random.normal(0, 50, 60))
    games.fresh[::3] = 0
    slopes, rest = np.array([[2.0, 1.0, 0.005], [-1.0, 0.0, 0.003]]), random.normal(size=(2, 40))
    paths = rating_paths(games, 20, 2, slopes, rest, np.random.default_rng(5))

    lucks = np.random.default_rng(5).logistic(size=(2, 40))
    for path, (beta, rematch, gamma2), others, luck in zip(paths, slopes, rest, lucks, strict=True):
        scores, state = list(games.careers.score[:20] / 2), (games.rating[20], 50.0, 0.04)
        for game, row in enumerate(range(20, 60)):
            assert path[game] == pytest.approx(state[0])
            opponent = games.rating[row] - games.rating_diff[row]
            recent = (beta + rematch * (row % 3 == 0)) * (np.mean(scores[-2:]) - np.mean(scores))
            won = others[game] + recent + gamma2 * (state[0] - opponent) > luck[game]
            scores.append(0.5 if games.careers.score[row] == 1 else float(won))
            state = rate(state, opponent, scores[-1])


def test_simulated_players_have_the_effects_that_are_reported():
    block, betas = simulate_cohort(0.5, players=4, games=100_000, window=1, random=np.random.default_rng(6))
    for won, beta in zip(block.win.reshape(4, -1), betas, strict=True):
        after_win, after_loss = won[1:][won[:-1] == 1].mean(), won[1:][won[:-1] == 0].mean()
        assert math.log(after_win / (1 - after_win) * (1 - after_loss) / after_loss) == pytest.approx(beta, abs=0.04)
