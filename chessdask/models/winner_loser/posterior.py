"""The full posterior: independent draws from the surrogate, corrected by importance weights."""

import numpy as np
from scipy.special import k0

from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.models.winner_loser.audit import TOLERATED_ERROR, audit, log_errors
from chessdask.models.winner_loser.grid import Grid
from chessdask.models.winner_loser.importance import effective_size, normalised, pareto_k, resample
from chessdask.models.winner_loser.model import Blocks, Model, Point, Posterior
from chessdask.models.winner_loser.search import Located, locate
from chessdask.models.winner_loser.surrogate import WORKING_PRIOR_SD

DEFAULT_DRAWS = 2000
FEWEST_DRAWS = 200
_PROPOSALS_PER_DRAW = 2  # so that resampling seldom has to repeat one
_PROPOSAL_CELLS = 16
_LEAST_EFFICIENCY = 0.1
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
    proposals, log_weights = _propose(located, _PROPOSALS_PER_DRAW * draws, rng)
    weights = normalised(log_weights)
    correction, error = audit(blocks, located.surrogate, proposals, weights, rng)
    if error <= TOLERATED_ERROR:
        weights = normalised(log_weights + correction)
        chosen = resample(weights, draws, rng)
    else:
        candidates, repeats = np.unique(resample(weights, draws, rng), return_counts=True)
        weights = normalised(log_errors(blocks, located.surrogate, proposals[candidates]) + np.log(repeats))
        chosen, error = candidates[resample(weights, draws, rng)], 0.0

    shape = pareto_k(weights)
    if not (shape <= _LARGEST_PARETO_K or weights.max() <= _HARMLESS_WEIGHT * weights.mean()):
        raise _untrusted(f"Pareto k is {shape:.2f}, above {_LARGEST_PARETO_K}")
    effective = min(effective_size(weights), effective_size(np.bincount(chosen)))
    if effective < _LEAST_EFFICIENCY * draws:
        raise _untrusted(f"{draws:,} draws are worth only {effective:.0f}")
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


def _propose(located: Located, size: int, rng: np.random.Generator) -> tuple[Point, np.ndarray]:
    """Points, and the log weights that make them a sample of the surrogate likelihood times the true prior."""
    surrogate = located.surrogate
    scales, log_weights = Grid(surrogate, located.box, _PROPOSAL_CELLS).propose(size, rng)
    given = surrogate.given(scales)
    free = given.mean + np.einsum("sab,sa->sb", given.root, rng.standard_normal(given.mean.shape))
    # A normal prior whose scale is half-normal has the density K0(|v|) / pi.
    log_prior_ratio = (np.log(k0(np.abs(free))) + 0.5 * (free / WORKING_PRIOR_SD) ** 2).sum(axis=1)
    return Point(surrogate.coefficients(free), scales), log_weights + given.log_likelihood + log_prior_ratio


def _untrusted(reason: str) -> NotEnoughDataError:
    return NotEnoughDataError(
        f"The fit cannot be trusted: {reason}. There may be too few games, or a covariate may predict the results."
    )
