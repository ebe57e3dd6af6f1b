"""The full posterior: independent draws from the surrogate, corrected by importance weights."""

import numpy as np
from scipy.special import k0

from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.models.winner_loser.audit import TOLERATED_ERROR, audit, log_errors
from chessdask.models.winner_loser.grid import Grid
from chessdask.models.winner_loser.importance import effective_size, normalised, pareto_k, resample
from chessdask.models.winner_loser.model import Blocks, Model, Point, Posterior
from chessdask.models.winner_loser.search import locate
from chessdask.models.winner_loser.surrogate import WORKING_PRIOR_SD, Surrogate

DEFAULT_DRAWS = 2000
FEWEST_DRAWS = 200
_PROPOSALS_PER_DRAW = 2  # so that resampling seldom has to repeat one
_WIDE_TEMPERATURE = 1.5  # where the surrogate is poor, the posterior's tails are usually heavier than its own
_FEWEST_EFFECTIVE_DRAWS = 100
_LARGEST_PARETO_K = 0.7
_HARMLESS_WEIGHT = 10  # times the mean. Pareto k ignores scale, so it can be high for weights that are nearly equal.


def fit(
    blocks: Blocks, model: Model, draws: int = DEFAULT_DRAWS, seed: int = 0, start: Point | None = None
) -> Posterior:
    """Draw the global parameters from their posterior, in about six passes over the blocks.

    How players are split into blocks changes the result only by rounding. Raises NotEnoughDataError if the games are
    too few or the draws cannot be trusted.
    """
    if draws < FEWEST_DRAWS:
        raise ChessdaskError(f"draws must be at least {FEWEST_DRAWS}, so that the fit can be checked; got {draws}.")
    rng = np.random.default_rng(seed % 2**64)
    located = locate(blocks, model, start)
    surrogate, grid, size = located.surrogate, located.grid, _PROPOSALS_PER_DRAW * draws
    proposals, log_weights = _propose(surrogate, grid, size, 1.0, rng)
    correction, error = audit(blocks, surrogate, proposals, normalised(log_weights), rng)
    if not error <= TOLERATED_ERROR:
        proposals, log_weights = _propose(surrogate, grid, size, _WIDE_TEMPERATURE, rng)
        correction, error = log_errors(blocks, surrogate, proposals), 0.0

    weights = normalised(log_weights + correction)
    chosen = resample(weights, draws, rng)
    shape = pareto_k(weights)
    if not (shape <= _LARGEST_PARETO_K or weights.max() <= _HARMLESS_WEIGHT * weights.mean()):
        raise _untrusted(f"Pareto k is {shape:.2f}, above {_LARGEST_PARETO_K}")
    effective = min(effective_size(weights), effective_size(np.bincount(chosen)))
    if not effective >= _FEWEST_EFFECTIVE_DRAWS:
        raise _untrusted(f"{draws:,} draws are worth only {effective:.0f} (more draws may help)")
    found = located.estimate
    return Posterior(
        model=model,
        points=proposals[chosen],
        parameters=tuple(found.mean),
        centre=found.centre,
        players=found.players,
        games=found.games,
        seed=seed,
        effective_draws=effective,
        pareto_k=shape,
        approximation_error=error,
    )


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


def _untrusted(reason: str) -> NotEnoughDataError:
    return NotEnoughDataError(
        f"The fit cannot be trusted: {reason}. There may be too few games, or a covariate may predict the results."
    )
