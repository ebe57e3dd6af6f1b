"""Each player's games, reduced to a quadratic log likelihood near one value of the global parameters.

A Taylor expansion at the mode is slightly wrong for a player with few games, in the same direction for all of them,
and with enough such players that swamps the posterior. So slope and curvature are averaged over each player's exact
posterior. That makes the slope of the marginal likelihood exact at the centre, however many players there are.
"""

from dataclasses import dataclass

import numpy as np

from chessdask.models.winner_loser import likelihood
from chessdask.models.winner_loser.conditional import Conditional, covariance, inverse, log_odds_variance, quadrature
from chessdask.models.winner_loser.importance import normalised
from chessdask.models.winner_loser.model import PlayerGames, Point


@dataclass(frozen=True)
class Quadratics:
    """Player j's log likelihood is `slope[j] . d - d . curvature[j] . d / 2`, up to a constant.

    Here d is the coefficients less the centre's, with the player's own effects added to the first two.
    """

    block: PlayerGames
    centre: Point
    slope: np.ndarray  # [player, coefficient]
    curvature: np.ndarray  # [player, coefficient, coefficient]
    misfit: np.ndarray  # [player, 2, 2]: the covariance of what the quadratic misses of the slope in own effects
    log_odds_variance: np.ndarray

    @classmethod
    def of(cls, block: PlayerGames, centre: Point) -> "Quadratics":
        players, size = len(block.players), len(block.design)
        base = np.einsum("c,cg->g", centre.coefficients, block.design)
        prior = inverse(covariance(centre.scales))
        at_mode = likelihood.expand_at_modes(block.offsets, block.win, block.design[1], base, prior)
        variance = log_odds_variance(at_mode[1], centre.scales)
        slope, curvature, misfit = np.empty((players, size)), np.empty((players, size, size)), np.empty((players, 2, 2))
        for members, nodes, log_weights in quadrature(variance, draws=1):
            guess = Conditional(at_mode[0][members, :, None], at_mode[1][members], centre.scales[None])
            effects = guess.effects(nodes)
            log_weights = log_weights + guess.log_prior_ratio(nodes, effects)
            averages = _average(block, members, base, effects[..., 0], log_weights[..., 0])
            slope[members], curvature[members], misfit[members] = averages
        return cls(block, centre, slope, curvature, misfit, variance)

    def given(self, members: np.ndarray, points: Point) -> Conditional:
        """The approximate posterior of some players' own effects at each of several global values."""
        shift = np.ascontiguousarray((points.coefficients - self.centre.coefficients).T)
        slope = self.slope[members, :2, None] - np.einsum("jec,cs->jes", self.curvature[members, :2], shift)
        return Conditional(slope, self.curvature[members, :2, :2], points.scales)

    def weigh(self, members: np.ndarray, points: Point, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Effects placed by `given`, and their log weights [player, node, draw] under the true likelihood."""
        block, conditional = self.block, self.given(members, points)
        effects = conditional.effects(normals)
        coefficients = np.ascontiguousarray(points.coefficients.T)
        value, product = likelihood.values_by_draw(
            _spans(block, members), block.win, block.design, coefficients, effects
        )
        return effects, value - np.log(product) + conditional.log_prior_ratio(normals, effects)


def exact_log_likelihood(block: PlayerGames, centre: Point, points: Point) -> np.ndarray:
    """The block's log likelihood at each of `points`, with every player's own effects integrated out."""
    quadratics = Quadratics.of(block, centre)
    total = np.zeros(len(points.scales))
    for members, nodes, log_weights in quadrature(quadratics.log_odds_variance, len(total)):
        terms = quadratics.weigh(members, points, nodes)[1] + log_weights
        largest = terms.max(axis=1, keepdims=True)
        total += (np.log(np.exp(terms - largest).sum(axis=1)) + largest[:, 0]).sum(axis=0)
    return total


def _average(
    block: PlayerGames, members: np.ndarray, base: np.ndarray, effects: np.ndarray, log_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Slope, curvature and misfit from nodes `effects` [2, player, node], whose weights still lack the likelihood."""
    spans = _spans(block, members)
    sums = likelihood.values_and_slopes(spans, block.win, block.design[1], base, effects)
    weights = normalised(sums[0] + log_weights, axis=1)
    slope, curvature = likelihood.mean_derivatives(spans, block.win, block.design, base, effects, weights)
    slope += np.einsum("jce,ej->jc", curvature[:, :, :2], np.einsum("ejn,jn->ej", effects, weights))
    missed = sums[1:].swapaxes(0, 1) + curvature[:, :2, :2] @ effects.swapaxes(0, 1) - slope[:, :2, None]
    return slope, curvature, np.einsum("jan,jbn,jn->jab", missed, missed, weights)


def _spans(block: PlayerGames, members: np.ndarray) -> np.ndarray:
    return np.stack([block.offsets[members], block.offsets[members + 1]], axis=1)
