"""The kernels, the quadrature and the surrogate, each against plain NumPy on a dense grid."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_expit, logsumexp

from chessdask.models.winner_loser import Model, Point, Posterior, in_memory, likelihood, player_draws, player_summaries
from chessdask.models.winner_loser.audit import log_errors
from chessdask.models.winner_loser.grid import Grid
from chessdask.models.winner_loser.importance import effective_size, pareto_k, resample
from chessdask.models.winner_loser.quadratics import exact_log_likelihood
from chessdask.models.winner_loser.search import locate
from chessdask.models.winner_loser.sketch import Sketch
from chessdask.models.winner_loser.surrogate import Surrogate
from tests.winner_loser.simulated import block_of, cohort

CENTRE = Point(np.array([-0.1, 0.2, 0.1, 0.004]), np.array([0.6, 0.3, 0.4]))


def log_likelihood(games, coefficients, alpha, beta):
    """One player's, at arrays of total effects."""
    shared = coefficients[2] * games.white.to_numpy() + coefficients[3] * games.rating_diff.to_numpy()
    log_odds = alpha[..., None] + beta[..., None] * games.history.to_numpy() + shared
    return log_expit((2 * games.win.to_numpy() - 1) * log_odds).sum(axis=-1)


def on_dense_grid(games, point):
    """Alpha, beta and the log of likelihood times prior mass, on a grid over the population."""
    axis = np.linspace(-7, 7, 281)
    first, second = np.meshgrid(axis, axis[::4], indexing="ij")
    tau_alpha, tau_beta, rho = point.scales
    alpha = point.coefficients[0] + tau_alpha * first
    beta = point.coefficients[1] + tau_beta * (rho * first + np.sqrt(1 - rho**2) * second)
    prior = -(first**2 + second**2) / 2
    return alpha, beta, log_likelihood(games, point.coefficients, alpha, beta) + prior - logsumexp(prior)


@pytest.mark.parametrize("scale", [0.5, 30])
def test_kernels_match_numpy_for_short_and_long_careers_and_extreme_odds(scale):
    frame, _ = cohort([1, 7, 33, 1000, 2500], seed=1)
    block, rng = block_of(frame), np.random.default_rng(2)
    spans = np.stack([block.offsets[:-1], block.offsets[1:]], axis=1)
    effects, weights = scale * rng.standard_normal((2, 5, 3)), rng.dirichlet(np.ones(3), 5)
    base = CENTRE.coefficients @ block.design
    sums = likelihood.values_and_slopes(spans, block.win, block.design[1], base, effects)
    slope, curvature = likelihood.mean_derivatives(spans, block.win, block.design, base, effects, weights)
    coefficients = CENTRE.coefficients[:, None].copy()
    value, product = likelihood.values_by_draw(spans, block.win, block.design, coefficients, effects[..., None].copy())
    for player, games in frame.groupby("player"):
        alpha, beta = effects[:, player] + CENTRE.coefficients[:2, None]
        expected = log_likelihood(games, CENTRE.coefficients, alpha, beta)
        design = block.design[:, games.index]
        chance = expit(base[games.index] + effects[:, player].T @ design[:2])
        surprise, variance = games.win.to_numpy() - chance, weights[player] @ (chance * (1 - chance))
        assert sums[0, player] == pytest.approx(expected, rel=1e-10, abs=1e-9)
        assert (value - np.log(product))[player, :, 0] == pytest.approx(expected, rel=1e-10, abs=1e-9)
        assert sums[1:, player] == pytest.approx(design[:2] @ surprise.T, abs=1e-8)
        assert slope[player] == pytest.approx(design @ (weights[player] @ surprise), abs=1e-6)
        assert curvature[player] == pytest.approx(design * variance @ design.T, rel=1e-9, abs=1e-6)


@pytest.mark.parametrize(
    ("scales", "tolerance"), [([1e-4, 1e-4, 0.0], 1e-6), ([0.2, 0.1, -0.99], 1e-3), ([2, 1, 0.5], 0.02)]
)
def test_integrating_out_players_matches_a_dense_grid(scales, tolerance):
    frame, _ = cohort([1, 2, 10, 60, 150], seed=3)
    frame.loc[frame.player == 3, "win"] = 1
    frame.loc[frame.player == 2, "history"] = 0.0
    centre = Point(CENTRE.coefficients, np.array(scales))
    point = Point(centre.coefficients * 1.1, centre.scales * 0.9)
    expected = sum(logsumexp(on_dense_grid(games, point)[2]) for _, games in frame.groupby("player"))
    assert exact_log_likelihood(block_of(frame), centre, point[None])[0] == pytest.approx(expected, abs=tolerance)


def test_the_surrogate_has_the_exact_slope_however_coarse_its_bins():
    games = np.random.default_rng(4).integers(1, 60, 2000)
    block = block_of(cohort(games, seed=5)[0])
    centre = Point(CENTRE.coefficients, np.array([0.3, 0.2, 0.4]))
    surrogate = Surrogate(Sketch.of(block, centre, bin_width=1.0), centre, np.ones(4, bool))
    steps = 1e-4 * np.vstack([np.eye(7), -np.eye(7)]) * [1, 1, 1, 0.01, 1, 1, 1]
    points = Point(centre.coefficients + steps[:, :4], centre.scales + steps[:, 4:])
    exact = exact_log_likelihood(block, centre, points)
    error = log_errors(in_memory(block), surrogate, points)
    assert np.abs((error[:7] - error[7:]) / (exact[:7] - exact[7:])).max() < 0.01


@pytest.mark.parametrize("step", [[0, 0, 0.02, 0], [0, 0, 0, 1e-4]])
def test_players_whose_history_barely_varies_do_not_distort_their_bins(step):
    frame, _ = cohort(np.random.default_rng(11).integers(1, 5, 4000), seed=12)
    block = block_of(frame.assign(rating_diff=frame.groupby("player").rating_diff.transform("first")))
    surrogate = Surrogate(Sketch.of(block, CENTRE, bin_width=0.3), CENTRE, np.ones(4, bool))
    steps = np.outer([-1, 0, 1], step)
    points = Point(CENTRE.coefficients + steps, np.tile(CENTRE.scales, (3, 1)))
    exact = exact_log_likelihood(block, CENTRE, points)
    assert np.diff(surrogate.log_likelihood(points), 2) == pytest.approx(np.diff(exact, 2), rel=0.02)


def test_a_sketch_does_not_grow_with_the_players():
    block = block_of(cohort([20] * 5000, seed=6)[0])
    sketch = Sketch.of(block, CENTRE, bin_width=0.3)
    assert sketch.players == 5000
    assert len(sketch.keys) < 100


def test_a_player_who_won_everything_gets_their_skewed_posterior():
    frame, _ = cohort([80], seed=7)
    frame["win"] = 1
    point = Point(CENTRE.coefficients, np.array([2.0, 0.5, 0.0]))
    fixed = Posterior(Model(), point[None][[0] * 20_000], (), point, 1, 80, 0, 20_000, 0.0, 0.0)
    alpha, _, log_mass = on_dense_grid(frame, point)
    mass = np.exp(log_mass - logsumexp(log_mass)).sum(axis=1)
    mean = mass @ alpha[:, 0]
    sd = np.sqrt(mass @ (alpha[:, 0] - mean) ** 2)
    low, high = np.interp([0.025, 0.975], mass.cumsum() - mass / 2, alpha[:, 0])
    found = player_summaries(block_of(frame), fixed)
    assert high - mean > 1.2 * (mean - low)
    assert found["alpha_mean"][0] == pytest.approx(mean, abs=0.05 * sd)
    assert [found["alpha_low"][0], found["alpha_high"][0]] == pytest.approx([low, high], abs=0.15 * sd)
    assert player_draws(block_of(frame), fixed)[0].std() == pytest.approx(sd, rel=0.05)


def test_the_search_finds_the_same_posterior_from_a_distant_start():
    blocks = in_memory(block_of(cohort([40] * 1500, seed=8)[0]))
    near = locate(blocks, Model(), None).estimate
    far = locate(blocks, Model(), Point(np.array([1.0, -1.0, 0.5, 0.0]), np.array([2.0, 0.01, -0.9]))).estimate
    for name, mean in near.mean.items():
        assert far.mean[name] == pytest.approx(mean, abs=0.1 * near.sd[name])


def test_the_grid_escapes_a_tiny_box_far_from_the_posterior():
    located = locate(in_memory(block_of(cohort([40] * 1500, seed=8)[0])), Model(), None)
    grid = Grid.around_posterior(located.surrogate, np.array([[0.1, 1.5, -0.9], [0.1001, 1.5001, -0.8999]]))
    assert grid.mass @ grid.scales[:, 0] == pytest.approx(located.estimate.mean["tau_alpha"], abs=0.005)


@pytest.mark.parametrize("shape", [-0.3, 0.3, 1.0])
def test_pareto_k_recovers_the_shape_of_a_tail(shape):
    weights = stats.genpareto.rvs(shape, size=400_000, random_state=9)
    assert pareto_k(weights / weights.sum()) == pytest.approx(shape, abs=0.15)


def test_resampling_repeats_each_draw_in_proportion_to_its_weight():
    rng = np.random.default_rng(10)
    weights = rng.dirichlet(np.ones(50))
    assert np.abs(np.bincount(resample(weights, 1000, rng), minlength=50) - 1000 * weights).max() < 1
    assert effective_size(np.array([2.0, 2.0, 0.0])) == 2
