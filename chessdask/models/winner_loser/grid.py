"""The posterior of the three scales, on a grid that zooms in on it.

The axes are sqrt(tau_alpha), sqrt(tau_beta) and rho. On them the density is smooth and bounded, so a scale near 0 or a
correlation near 1, which make funnels for a sampler, are just the edge of the box.
"""

import numpy as np

from chessdask.errors import NotEnoughDataError
from chessdask.models.winner_loser.importance import normalised
from chessdask.models.winner_loser.surrogate import Surrogate

WHOLE_BOX = np.array([[0.0, 0.0, -1.0], [2.5, 2.5, 1.0]])  # lowest and highest corner; the prior has 1e-9 beyond
_SEARCH_CELLS = 10
_FILLED_CELLS = 6  # a box is tight enough when the posterior spans this many cells of each axis
_NEGLIGIBLE_LOG_DENSITY = 11.0
_ZOOMS = 60
_UNIFORM_SHARE = 0.01  # of the proposals, so that a cell whose middle misrepresents it still gets bounded weights


class Grid:
    """The surrogate posterior at the middles of `cells` cubed cells of a box."""

    def __init__(self, surrogate: Surrogate, box: np.ndarray, cells: int) -> None:
        self.box, self._cells = box, cells
        self._width = (box[1] - box[0]) / cells
        self._positions = np.indices((cells,) * 3).reshape(3, -1).T
        self.scales = self._scales_at(self._positions + 0.5)
        self.given = surrogate.given(self.scales)
        self._log_density = self.given.log_likelihood + _log_prior(self.scales)
        self.mass = normalised(self._log_density)

    @classmethod
    def around_posterior(cls, surrogate: Surrogate, box: np.ndarray) -> "Grid":
        """Shrink, move and stretch `box` until it holds the posterior and little else."""
        for _ in range(_ZOOMS):
            grid = cls(surrogate, box, _SEARCH_CELLS)
            if not np.isfinite(grid.mass).all():
                break
            box, fits = grid._better_box()
            if fits:
                return grid
        raise NotEnoughDataError("The fit cannot be trusted: the spread of the players' effects could not be located.")

    def propose(self, size: int, temperature: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draws of the scales, and their log importance weights, which still lack the likelihood."""
        chance = (1 - _UNIFORM_SHARE) * normalised(self._log_density / temperature) + _UNIFORM_SHARE / len(self.mass)
        cell = rng.choice(len(chance), size, p=chance)
        scales = self._scales_at(self._positions[cell] + rng.random((size, 3)))
        return scales, _log_prior(scales) - np.log(chance[cell])

    def _scales_at(self, positions: np.ndarray) -> np.ndarray:
        scales = self.box[0] + positions * self._width
        scales[:, :2] **= 2
        return scales

    def _better_box(self) -> tuple[np.ndarray, bool]:
        """The box to try next, and whether this one will do."""
        filled = self._positions[self._log_density > self._log_density.max() - _NEGLIGIBLE_LOG_DENSITY]
        first, last = filled.min(axis=0), filled.max(axis=0)
        spills = np.array([first == 0, last == self._cells - 1]) & (self.box != WHOLE_BOX)
        fits = ~spills.any(axis=0) & (last + 1 - first >= _FILLED_CELLS)
        # A peak at a face may lie far beyond it, so the box then has to grow geometrically.
        peak = self._positions[self._log_density.argmax()]
        margin = np.where(spills, np.where([peak == 0, peak == self._cells - 1], 3.0, 0.25) * self._cells, 1.0)
        box = self.box[0] + np.array([first - margin[0], last + 1 + margin[1]]) * self._width
        return np.where(fits, self.box, np.clip(box, *WHOLE_BOX)), bool(fits.all())


def _log_prior(scales: np.ndarray) -> np.ndarray:
    """Half-normal scales and an LKJ(2) correlation, as a density on the grid's axes."""
    taus = scales[:, :2]
    return 0.5 * (np.log(taus) - taus**2).sum(axis=1) + np.log1p(-(scales[:, 2] ** 2))
