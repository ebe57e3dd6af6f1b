"""What a pass over the games returns: sums over bins of players who carry about the same information.

Its size is bounded, so the scales can be explored freely without another look at the players. Within a bin all players
are given the mean curvature; `Surrogate` then restores the exact slopes at the centre.
"""

from dataclasses import dataclass

import numpy as np

from chessdask.jit import kernel
from chessdask.models.winner_loser.conditional import covariance, inverse
from chessdask.models.winner_loser.model import PlayerGames, Point
from chessdask.models.winner_loser.quadratics import Quadratics

_RIDGE = 1e-6  # keeps the curvature invertible for a player whose history never varies
_NEGLIGIBLE = 0.25  # curvatures below one game's need not be told apart


@dataclass(frozen=True)
class Sketch:
    games: int
    wins: int
    used: np.ndarray  # [coefficient]: whether its covariate is ever other than 0
    # Of the marginal log likelihood, with own effects integrated out, in the coefficients at the centre.
    slope: np.ndarray
    curvature: np.ndarray
    keys: np.ndarray  # [bin], ascending
    # [bin, 9]: sums of 1, of the 2 x 2 curvature in own effects, and of the same once they are integrated out.
    totals: np.ndarray
    # [bin, 2, 1 + coefficient, 2, 1 + coefficient]: sums of products of two rows, one for each own effect. They hold
    # its marginal slope, then minus the 2 x 2 identity, then minus its marginal curvature with each covariate.
    products: np.ndarray

    @property
    def players(self) -> int:
        return round(self.totals[:, 0].sum())

    @classmethod
    def of(cls, block: PlayerGames, centre: Point, bin_width: float) -> "Sketch":
        """`bin_width` is the relative difference in curvature that one bin spans."""
        quadratics = Quadratics.of(block, centre)
        slope, curvature = quadratics.slope, quadratics.curvature
        curvature[:, :2, :2] += _RIDGE * np.eye(2)
        own = curvature[:, :2, :2]
        prior = covariance(centre.scales)
        damping = inverse(np.eye(2) + own @ prior)
        own_slope, coupling = damping @ slope[:, :2, None], damping @ curvature[:, :2]
        marginal_own = coupling[:, :, :2] - damping @ quadratics.misfit @ damping.mT
        reach = prior @ curvature[:, :2]

        keys, bins = np.unique(_bin_keys(own, bin_width), return_inverse=True)
        columns = [np.ones(len(own)), *own.reshape(-1, 4).T, *marginal_own.reshape(-1, 4).T]
        width = 1 + len(block.design)
        rows = np.concatenate([own_slope, -coupling], axis=2)
        rows[:, :, 1:3] = -np.eye(2)
        return cls(
            games=len(block.win),
            wins=int(block.win.sum()),
            used=np.count_nonzero(block.design, axis=1) > 0,
            slope=slope.sum(axis=0) - np.einsum("jec,je->c", reach, own_slope[..., 0]),
            curvature=curvature.sum(axis=0) - np.einsum("jec,jed->cd", reach, coupling),
            keys=keys,
            totals=np.stack([np.bincount(bins, column) for column in columns], axis=1),
            products=_sum_products(rows.reshape(-1, 2 * width), bins, len(keys)).reshape(-1, 2, width, 2, width),
        )

    def merge(self, other: "Sketch") -> "Sketch":
        keys = np.union1d(self.keys, other.keys)

        def add(mine: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            total = np.zeros((len(keys), *mine.shape[1:]))
            total[np.searchsorted(keys, self.keys)] = mine
            total[np.searchsorted(keys, other.keys)] += theirs
            return total

        return Sketch(
            games=self.games + other.games,
            wins=self.wins + other.wins,
            used=self.used | other.used,
            slope=self.slope + other.slope,
            curvature=self.curvature + other.curvature,
            keys=keys,
            totals=add(self.totals, other.totals),
            products=add(self.products, other.products),
        )


def _bin_keys(curvature: np.ndarray, width: float) -> np.ndarray:
    aa, bb = curvature[:, 0, 0] + _NEGLIGIBLE, curvature[:, 1, 1] + _NEGLIGIBLE
    cells = np.rint(np.array([np.log(aa), np.log(bb), curvature[:, 0, 1] / np.sqrt(aa * bb)]) / width).astype(np.int64)
    return (cells[0] << 40) + (cells[1] << 20) + cells[2]


@kernel
def _sum_products(rows: np.ndarray, bins: np.ndarray, bin_count: int) -> np.ndarray:
    width = rows.shape[1]
    sums = np.zeros((bin_count, width, width))
    for player in range(len(rows)):
        number = bins[player]
        for first in range(width):
            factor = rows[player, first]
            for second in range(width):
                sums[number, first, second] += factor * rows[player, second]
    return sums
