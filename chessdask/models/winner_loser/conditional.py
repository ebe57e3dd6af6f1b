"""Gaussian approximations to players' own effects given the global parameters, and quadrature rules on them."""

from collections.abc import Iterator
from functools import cache

import numpy as np

# Gauss-Hermite nodes in each direction, by the posterior variance of a player's log odds: the wider it is, the more
# the logistic curve bends across it.
_WIDEST_FOR_ORDER = {2: 0.002, 3: 0.07, 5: 0.4, 7: 0.8, 11: np.inf}
_BATCH_VALUES = 1 << 17  # stays in the processor's cache, yet is enough work to hide a call from Python


def covariance(scales: np.ndarray) -> np.ndarray:
    """The population's covariance matrix of (alpha, beta), from one (tau_alpha, tau_beta, rho)."""
    tau_alpha, tau_beta, rho = scales
    return np.array([[tau_alpha**2, rho * tau_alpha * tau_beta], [rho * tau_alpha * tau_beta, tau_beta**2]])


def inverse(matrices: np.ndarray) -> np.ndarray:
    """Invert a stack of 2 x 2 matrices, several times faster than LAPACK does."""
    a, b, c, d = matrices.reshape(-1, 4).T
    return (np.stack([d, -b, -c, a], axis=1) / (a * d - b * c)[:, None]).reshape(matrices.shape)


class Conditional:
    """The population's normal times a quadratic log likelihood, for each player and each draw of the scales.

    `slope` is [player, 2, draw], `curvature` [player, 2, 2] and `scales` [draw, 3]. Attributes are [player, 1, draw],
    leaving room for an axis of nodes. No formula divides by the curvature, which may be singular.
    """

    def __init__(self, slope: np.ndarray, curvature: np.ndarray, scales: np.ndarray) -> None:
        self._scales = tau_alpha, tau_beta, rho = np.ascontiguousarray(scales.T)
        prior_aa, prior_ab, prior_bb = tau_alpha**2, rho * tau_alpha * tau_beta, tau_beta**2
        prior_determinant = prior_aa * prior_bb * (1 - rho**2)
        aa, ab, _, bb = curvature.reshape(-1, 4).T[..., None, None]
        # How many times the data shrink the determinant of the covariance.
        self._shrinkage = 1 + aa * prior_aa + 2 * ab * prior_ab + bb * prior_bb + (aa * bb - ab**2) * prior_determinant
        determinant = prior_determinant / self._shrinkage
        variance_a = prior_aa / self._shrinkage + determinant * bb
        variance_ab = prior_ab / self._shrinkage - determinant * ab
        variance_b = prior_bb / self._shrinkage + determinant * aa
        self.mean_a = variance_a * slope[:, :1] + variance_ab * slope[:, 1:]
        self.mean_b = variance_ab * slope[:, :1] + variance_b * slope[:, 1:]
        self._sd_a = np.sqrt(variance_a)
        self._b_on_a = variance_ab / self._sd_a
        self._sd_b_given_a = np.sqrt(determinant) / self._sd_a

    def effects(self, normals: np.ndarray) -> np.ndarray:
        """The effects [2, player, node, draw] that standard normal values [2, ..., node, draw or 1] stand for."""
        effects = np.empty((2, *np.broadcast_shapes(self.mean_a.shape, normals[0].shape)))
        np.add(self.mean_a, self._sd_a * normals[0], out=effects[0])
        np.add(self.mean_b + self._b_on_a * normals[0], self._sd_b_given_a * normals[1], out=effects[1])
        return effects

    def log_prior_ratio(self, normals: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """The log of the population's density over this one's. Adding the log likelihood gives a log weight."""
        tau_alpha, tau_beta, rho = self._scales
        first = effects[0] / tau_alpha
        distance = first**2 + (effects[1] / tau_beta - rho * first) ** 2 / (1 - rho**2)
        return 0.5 * (normals[0] ** 2 + normals[1] ** 2 - np.log(self._shrinkage) - distance)


def log_odds_variance(curvature: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The posterior variance of each player's log odds in a typical game."""
    variance = inverse(curvature + inverse(covariance(scales)))
    return np.einsum("jab,jab->j", variance, curvature) / np.maximum(curvature[:, 0, 0], 1e-300)


def batches(members: np.ndarray, values_each: int) -> Iterator[np.ndarray]:
    """Split player numbers so that an array with `values_each` values a player stays small."""
    size = max(1, _BATCH_VALUES // values_each)
    return (members[first : first + size] for first in range(0, len(members), size))


def quadrature(variance: np.ndarray, draws: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Batches of player numbers, each with the nodes [2, node, 1] and log weights [node, 1] that its players need."""
    tier = np.searchsorted(list(_WIDEST_FOR_ORDER.values()), variance)
    for number, order in enumerate(_WIDEST_FOR_ORDER):
        for members in batches(np.flatnonzero(tier == number), order**2 * draws):
            yield members, *_gauss_hermite(order)


@cache
def _gauss_hermite(order: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    weights = weights / weights.sum()
    return np.reshape(np.meshgrid(nodes, nodes), (2, -1, 1)), np.log(np.outer(weights, weights)).reshape(-1, 1)
