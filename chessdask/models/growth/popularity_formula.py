"""The paper's formula for the popularity distribution of Cattuto's model (its Eq. 3), and the fit of its Omega."""

from dataclasses import dataclass

import numpy as np

from chessdask.models.growth.simulation import GrowthModel

PUBLISHED_OMEGA = 1.5
_OMEGA_RANGE = 1e-12  # the search runs from this fraction of the largest possible Omega
_SEARCH_POINTS = 8000


@dataclass(frozen=True)
class PopularityFormula:
    """Eq. 3 as printed, for `length` games of a model with 0 < p < 1."""

    model: GrowthModel
    length: int

    def density(self, popularity: np.ndarray, omega: float | np.ndarray) -> np.ndarray:
        """The share of lines with each popularity; zero beyond the formula's cut-off."""
        p, alpha, steps = self.model.p, 1 - self.model.p, self.length - self.model.n0
        big_k = p / (alpha * omega)
        bracket = np.maximum(steps**alpha - np.log(popularity) / big_k, 0)  # ln(A / k) / K, as A itself overflows
        return p / ((self.model.n0 + p * steps) * big_k * alpha * popularity) * bracket ** (1 / alpha - 1)

    def misfit(self, popularity: np.ndarray, density: np.ndarray, omega: float | np.ndarray) -> np.ndarray:
        """The typical factor between the formula and a binned density: exp of the root mean square log ratio."""
        with np.errstate(divide="ignore", over="ignore"):
            return np.exp(np.sqrt(np.mean(np.log(self.density(popularity, omega) / density) ** 2, axis=-1)))

    def fit_omega(self, popularity: np.ndarray, density: np.ndarray) -> float:
        """The Omega of least misfit, among those whose cut-off lies beyond the last bin."""
        alpha = 1 - self.model.p
        largest = self.model.p / alpha * (self.length - self.model.n0) ** alpha / np.log(popularity.max())
        omegas = np.geomspace(largest * _OMEGA_RANGE, largest, _SEARCH_POINTS, endpoint=False)
        return float(omegas[self.misfit(popularity, density, omegas[:, None]).argmin()])
