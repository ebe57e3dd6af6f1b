"""The full posterior: independent draws from the surrogate, corrected by importance weights."""

from collections.abc import Iterator

import numpy as np
from scipy.special import k0

from chessdask.errors import NotEnoughDataError
from chessdask.models.winner_loser.audit import TOLERATED_ERROR, audit, log_errors
from chessdask.models.winner_loser.grid import Grid
from chessdask.models.winner_loser.importance import effective_size, normalised, pareto_k, resample
from chessdask.models.winner_loser.model import Blocks, Model, Point, Posterior
from chessdask.models.winner_loser.search import Located, locate
from chessdask.models.winner_loser.surrogate import WORKING_PRIOR_SD, Surrogate
from chessdask.parameters import check_seed, check_whole

DEFAULT_DRAWS = 2000
FEWEST_DRAWS = 200  # with fewer, the fit cannot be checked
_PROPOSALS_PER_DRAW = 2  # so that resampling seldom has to repeat one
# Proposals per draw, and their temperature, for each attempt at weighting all of them by the exact likelihood. Where
# the surrogate is poor, the posterior's tails are usually heavier than its own.
_EXACT_ATTEMPTS = ((2, 1.5), (8, 2.2))
_SMALL_PLAYERS, _SMALL_GAMES = 200, 20_000  # on more than this, the second attempt costs more than it is worth
_FEWEST_EFFECTIVE_DRAWS = 100
_LARGEST_PARETO_K = 0.7
_HARMLESS_WEIGHT = 10  # times the mean. Pareto k ignores scale, so it can be high for weights that are nearly equal.


def fit(
    blocks: Blocks, model: Model, draws: int = DEFAULT_DRAWS, seed: int = 0, start: Point | None = None
) -> Posterior:
    """Draw the global parameters from their posterior, in about five passes over the blocks.

    How players are split into blocks changes the result only by rounding. Raises NotEnoughDataError if the games are
    too few or the draws cannot be trusted.
    """
    check_whole("draws", draws, FEWEST_DRAWS)
    check_seed(seed)
    rng = np.random.default_rng(seed)
    located = locate(blocks, model, start)
    for proposals, weights, error in _weighted_samples(blocks, located, draws, rng):
        chosen, shape = resample(weights, draws, rng), pareto_k(weights)
        effective = min(effective_size(weights), effective_size(np.bincount(chosen)))
        if not (doubt := _doubt(weights, shape, effective)):
            return Posterior(
                model=model,
                points=proposals[chosen],
                parameters=tuple(located.estimate.mean),
                centre=located.estimate.centre,
                players=located.estimate.players,
                games=located.estimate.games,
                seed=seed,
                effective_draws=effective,
                pareto_k=shape,
                approximation_error=error,
            )
    raise NotEnoughDataError(
        f"The fit cannot be trusted: {doubt}. There may be too few games, or a covariate may predict the results."
    )


def _weighted_samples(
    blocks: Blocks, located: Located, draws: int, rng: np.random.Generator
) -> Iterator[tuple[Point, np.ndarray, float]]:
    """Ever costlier samples of the posterior: points, their weights, and the approximation error left in those."""
    surrogate, grid = located.surrogate, located.grid
    proposals, log_weights = _propose(surrogate, grid, _PROPOSALS_PER_DRAW * draws, 1.0, rng)
    correction, error = audit(blocks, surrogate, proposals, normalised(log_weights), rng)
    if error <= TOLERATED_ERROR:
        yield proposals, normalised(log_weights + correction), error
    small = located.estimate.players <= _SMALL_PLAYERS and located.estimate.games <= _SMALL_GAMES
    for per_draw, temperature in _EXACT_ATTEMPTS[: 2 if small else 1]:
        proposals, log_weights = _propose(surrogate, grid, per_draw * draws, temperature, rng)
        yield proposals, normalised(log_weights + log_errors(blocks, surrogate, proposals)), 0.0


def _propose(
    surrogate: Surrogate, grid: Grid, size: int, temperature: float, rng: np.random.Generator
) -> tuple[Point, np.ndarray]:
    """Points, and the log weights that make them a sample of the surrogate likelihood times the true prior.

    The points have about `temperature` times the surrogate's variance.
    """
    scales, log_weights = grid.propose(size, temperature, rng)
    given = surrogate.given(scales)
    normals = np.sqrt(temperature) * rng.standard_normal(given.mean.shape)
    free = given.mean + np.einsum("sab,sa->sb", given.root, normals)
    log_weights += given.log_likelihood - 0.5 * (1 - 1 / temperature) * np.square(normals).sum(axis=1)
    # A normal prior whose scale is half-normal has the density K0(|v|) / pi.
    log_prior_ratio = np.log(k0(np.abs(free))) + 0.5 * (free / WORKING_PRIOR_SD) ** 2
    return Point(surrogate.coefficients(free), scales), log_weights + log_prior_ratio.sum(axis=1)


def _doubt(weights: np.ndarray, shape: float, effective: float) -> str | None:
    """Why a sample cannot be trusted, if it cannot. NaN fails both comparisons."""
    if not (shape <= _LARGEST_PARETO_K or weights.max() <= _HARMLESS_WEIGHT * weights.mean()):
        return f"Pareto k is {shape:.2f}, above {_LARGEST_PARETO_K}"
    if not effective >= _FEWEST_EFFECTIVE_DRAWS:
        return f"the draws are worth only {effective:.0f} independent ones"
    return None
