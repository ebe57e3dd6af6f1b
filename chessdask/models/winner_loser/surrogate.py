"""A stand-in for the likelihood of the global parameters, built from a sketch and quadratic in the coefficients."""

import math
from dataclasses import dataclass

import numpy as np

from chessdask.jit import kernel
from chessdask.models.winner_loser.conditional import covariance, inverse
from chessdask.models.winner_loser.model import Point
from chessdask.models.winner_loser.sketch import Sketch

# A normal prior lets the coefficients be integrated out. It is wider than the true one, which weights restore.
WORKING_PRIOR_SD = 2.0
# At far larger scales than this, taking off the excess (see `_decompose`) could leave a negative precision.
_FADING_VARIANCE = 5.0


@dataclass(frozen=True)
class GivenScales:
    """For each of some values of the scales: its likelihood, and the normal posterior of the free coefficients."""

    log_likelihood: np.ndarray
    mean: np.ndarray
    root: np.ndarray  # root.mT @ root is the covariance


class Surrogate:
    """The log likelihood is `-(e . form . e + penalty) / 2`, where e is 1 followed by the free coefficients less the
    centre's, and both form and penalty depend on the scales. Coefficients that are not `free` are 0.
    """

    def __init__(self, sketch: Sketch, centre: Point, free: np.ndarray) -> None:
        self.centre, self.free = centre, free
        self._players = np.ascontiguousarray(sketch.totals[:, 0])
        self._curvature = sketch.totals[:, 1:5].reshape(-1, 2, 2) / self._players[:, None, None]
        kept = np.flatnonzero(np.append(True, free))
        self._upper = np.triu_indices(len(kept))
        rows, columns = kept[self._upper[0]], kept[self._upper[1]]
        between, within, excess = _decompose(sketch, self._curvature, centre.scales)
        products = between.transpose(0, 1, 3, 2, 4)[..., rows, columns]
        pairs = [products[:, 0, 0], products[:, 0, 1] + products[:, 1, 0], products[:, 1, 1]]
        self._products = np.ascontiguousarray(np.stack(pairs, axis=2))
        self._within, self._excess = within[rows, columns, None], excess[rows, columns, None]

    def coefficients(self, free_values: np.ndarray) -> np.ndarray:
        """All the coefficients, from values of the free ones on the last axis."""
        values = np.zeros((*free_values.shape[:-1], len(self.free)))
        values[..., self.free] = free_values
        return values

    def log_likelihood(self, points: Point) -> np.ndarray:
        """At each of `points`, up to one constant."""
        form, penalty = self._form(points.scales)
        shift = np.vstack([np.ones(len(penalty)), (points.coefficients - self.centre.coefficients)[:, self.free].T])
        return -0.5 * (np.einsum("as,abs,bs->s", shift, form, shift) + penalty)

    def given(self, scales: np.ndarray) -> GivenScales:
        """Integrate out the coefficients, under the working prior, at each row of `scales`."""
        form, penalty = self._form(scales)
        centre = self.centre.coefficients[self.free]
        precision = form[1:, 1:] + np.eye(len(centre))[..., None] / WORKING_PRIOR_SD**2
        root = _inverse_cholesky(precision)
        pull = np.einsum("abs,bs->as", root, form[1:, 0] + centre[:, None] / WORKING_PRIOR_SD**2)
        log_volume = np.log(np.diagonal(root)).sum(axis=1)
        log_likelihood = log_volume - 0.5 * (form[0, 0] - np.square(pull).sum(axis=0) + penalty)
        return GivenScales(log_likelihood, centre - np.einsum("abs,as->sb", root, pull), root.transpose(2, 0, 1))

    def _form(self, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tau_alpha, tau_beta, rho = scales.T
        prior = np.array([tau_alpha**2, rho * tau_alpha * tau_beta, tau_beta**2])
        between, penalty = _sum_bins(self._players, self._curvature, self._products, prior)
        fade = 1 / (1 + ((prior[0] + prior[2]) / _FADING_VARIANCE) ** 4)
        size = 1 + self.free.sum()
        form = np.empty((size, size, len(scales)))
        form[self._upper] = form[self._upper[::-1]] = between + self._within - fade * self._excess
        return form, penalty


def _decompose(sketch: Sketch, curvature: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, ...]:
    """Write the quadratic at the centre as between + within - excess. The weight of the first depends on the scales.

    Each player's slope and couplings become distances from the population's mean, as the bin's mean `curvature` sees
    them. The player's own curvature would not do: with a few games it is nearly singular, and the distances huge.
    Bins of such players still overstate what lies between them, by the excess.
    """
    variance = inverse(curvature) + covariance(scales)
    precision = inverse(variance)
    between = sketch.products.copy()
    # The squared slopes take up the bin's error in marginal curvature, which keeps the slope in the scales exact.
    between[:, :, 0, :, 0] += sketch.totals[:, :1, None] * precision - sketch.totals[:, 5:].reshape(-1, 2, 2)
    scaled = np.r_[0, 3 : between.shape[2]]
    between[:, :, scaled] = np.einsum("bae,bepfq->bapfq", variance, between[:, :, scaled])
    between[..., scaled] = np.einsum("baf,bepfq->bepaq", variance, between[..., scaled])
    at_centre = np.einsum("bef,bepfq->pq", precision, between)

    # The means of alpha and beta act only between players.
    within, excess = np.zeros((2, *at_centre.shape))
    within[0, 3:] = -sketch.slope[2:] - at_centre[0, 3:]
    values, vectors = np.linalg.eigh(sketch.curvature[2:, 2:] - at_centre[3:, 3:])
    within[3:, 3:] = vectors * np.maximum(values, 0) @ vectors.T
    excess[3:, 3:] = vectors * np.maximum(-values, 0) @ vectors.T
    return between, within, excess


def _inverse_cholesky(matrices: np.ndarray) -> np.ndarray:
    """The inverses of the Cholesky factors of [n, n, many] matrices; for small n, far faster than a call for each."""
    remaining, root = matrices.copy(), np.zeros_like(matrices)
    for row in range(len(matrices)):
        root[row, row] = 1
        pivot = np.sqrt(remaining[row, row])
        root[row] /= pivot
        column = remaining[row + 1 :, row] / pivot
        root[row + 1 :] -= column[:, None] * root[row]
        remaining[row + 1 :, row + 1 :] -= column[:, None] * column
    return root


@kernel(fastmath={"contract"})
def _sum_bins(
    players: np.ndarray, curvature: np.ndarray, products: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sum over bins the products weighted by inverse(inverse(curvature) + prior), and the log determinants."""
    values = prior.shape[1]
    form, penalty = np.zeros((products.shape[1], values)), np.zeros(values)
    weight = np.empty((3, values))
    for number in range(len(players)):
        aa, ab, bb = curvature[number, 0, 0], curvature[number, 0, 1], curvature[number, 1, 1]
        determinant = aa * bb - ab * ab
        for value in range(values):
            prior_aa, prior_ab, prior_bb = prior[0, value], prior[1, value], prior[2, value]
            shrinkage = 1 + aa * prior_aa + 2 * ab * prior_ab + bb * prior_bb
            shrinkage += determinant * (prior_aa * prior_bb - prior_ab * prior_ab)
            penalty[value] += players[number] * math.log(shrinkage)
            weight[0, value] = (aa + determinant * prior_bb) / shrinkage
            weight[1, value] = (ab - determinant * prior_ab) / shrinkage
            weight[2, value] = (bb + determinant * prior_aa) / shrinkage
        for entry in range(len(form)):
            aa, ab, bb = products[number, entry, 0], products[number, entry, 1], products[number, entry, 2]
            for value in range(values):
                form[entry, value] += aa * weight[0, value] + ab * weight[1, value] + bb * weight[2, value]
    return form, penalty
