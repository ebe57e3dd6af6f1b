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
        products = self._residual_products(sketch).transpose(0, 1, 3, 2, 4)[..., rows, columns]
        pairs = [products[:, 0, 0], products[:, 0, 1] + products[:, 1, 0], products[:, 1, 1]]
        self._products = np.ascontiguousarray(np.stack(pairs, axis=2))
        within = np.zeros((1 + len(free), 1 + len(free)))
        within[0, 1:], within[1:, 1:] = -sketch.within_slope, sketch.within_curvature
        self._within = within[rows, columns]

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

    def _residual_products(self, sketch: Sketch) -> np.ndarray:
        """Turn marginal slopes into distances from the population's mean, as a bin's mean curvature would see them.

        Their squares also take up the bin's error in marginal curvature, which keeps the slope in the scales exact.
        """
        variance = inverse(self._curvature) + covariance(self.centre.scales)
        products = sketch.products.copy()
        error = self._players[:, None, None] * inverse(variance) - sketch.totals[:, 5:].reshape(-1, 2, 2)
        products[:, :, 0, :, 0] += error
        products[:, :, 0] = np.einsum("bae,befc->bafc", variance, products[:, :, 0])
        products[..., 0] = np.einsum("baf,becf->beca", variance, products[..., 0])
        return products

    def _form(self, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tau_alpha, tau_beta, rho = scales.T
        prior = np.array([tau_alpha**2, rho * tau_alpha * tau_beta, tau_beta**2])
        between, penalty = _sum_bins(self._players, self._curvature, self._products, prior)
        size = 1 + self.free.sum()
        form = np.empty((size, size, len(scales)))
        form[self._upper] = form[self._upper[::-1]] = between + self._within[:, None]
        return form, penalty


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
