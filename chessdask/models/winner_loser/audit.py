"""Checking the surrogate against the exact likelihood, which costs a look at every game for every draw checked."""

from functools import partial

import numpy as np

from chessdask.models.winner_loser.importance import resample
from chessdask.models.winner_loser.model import Blocks, Point
from chessdask.models.winner_loser.quadratics import exact_log_likelihood
from chessdask.models.winner_loser.surrogate import Surrogate

# The standard deviation of the log ratio of two densities bounds, to first order, the difference between their means
# in standard deviations. Above this, every draw has to be weighted by the exact likelihood.
TOLERATED_ERROR = 0.05
_LANES = 32  # the likelihood's inner loop over draws is fastest at a multiple of this
_DRAWS_PER_TERM = 1.8


def log_errors(blocks: Blocks, surrogate: Surrogate, points: Point) -> np.ndarray:
    """One pass: the exact log likelihood less the surrogate's at each point, up to one constant."""
    exact = blocks(partial(exact_log_likelihood, centre=surrogate.centre, points=points), np.add)
    return exact - surrogate.log_likelihood(points)


def audit(
    blocks: Blocks, surrogate: Surrogate, proposals: Point, weights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Check a few dozen proposals; give a correction to the log weight of all, and the size of the error it leaves.

    With many players the error is small and smooth, and a regression removes it. The regression is judged on draws
    that it was not fitted to, and used only if that beats no correction.
    """
    terms = _terms(proposals.coefficients[:, surrogate.free], proposals.scales)
    checked = resample(weights, _LANES * int(np.ceil(_DRAWS_PER_TERM * terms.shape[1] / _LANES)), rng)
    checked = np.unique(checked)  # a repeated draw would vouch for itself
    errors = log_errors(blocks, surrogate, proposals[checked])
    if len(checked) <= terms.shape[1] or not np.isfinite(errors).all():
        return np.zeros(len(weights)), np.inf
    errors -= errors.mean()
    solver = np.linalg.pinv(terms[checked])
    leverage = np.einsum("st,ts->s", terms[checked], solver)
    fitted = np.einsum("st,t->s", terms, solver @ errors)
    left = float(np.sqrt(np.mean(np.square((errors - fitted[checked]) / (1 - leverage)))))
    uncorrected = float(errors.std(ddof=1))
    if left < uncorrected:
        return np.clip(fitted, 2 * errors.min(), 2 * errors.max()), left  # a polynomial is no guide in the far tails
    return np.zeros(len(weights)), uncorrected


def _terms(coefficients: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """A quadratic in the coefficients and the population's covariances, less the part that the surrogate gets right."""
    tau_alpha, tau_beta, rho = scales.T
    values = np.column_stack([tau_alpha**2, rho * tau_alpha * tau_beta, tau_beta**2, coefficients])
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    products = [values[:, [first]] * values[:, first:] for first in range(3)]
    return np.column_stack([np.ones(len(values)), values, *products])
