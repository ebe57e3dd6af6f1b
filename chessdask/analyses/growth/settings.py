"""Which settings of the models to run: those that the user gives, completed from the games."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import dask
import numpy as np

from chessdask.analyses.growth.bands import Band
from chessdask.analyses.growth.measures import top_line_gaps
from chessdask.analyses.growth.window import Window
from chessdask.engine.tasks import run, run_delayed
from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.models.growth.simulation import GrowthModel, run_seed
from chessdask.models.growth.starting_lines import Variety, choose_n0
from chessdask.stats.gaps import MIN_EVENTS

MODELS = {"cattuto": "Cattuto", "yule_simon": "Yule-Simon"}
_TAU_C_TRIED = (0, *(digit * 10**power for power in range(10) for digit in (1, 3)))

Layout = tuple[dict[str, list[Any]], list[GrowthModel]]  # labelled axes, and the model in each of their cells


@dataclass(frozen=True)
class Given:
    """The values that the user gave for each parameter: none, one, or several to sweep."""

    p: list[float]
    tau_c: list[float]
    n0: list[int]

    @classmethod
    def parse(cls, **values: Any) -> "Given":
        listed = {name: _listed(name, value) for name, value in values.items()}
        for name, options in listed.items():
            for option in options:
                replace(GrowthModel(p=0, tau_c=0, n0=1), **{name: option})  # raises if it is impossible
        return cls([*map(float, listed["p"])], [*map(float, listed["tau_c"])], [*map(int, listed["n0"])])

    @property
    def swept(self) -> list[str]:
        return [name for name, values in vars(self).items() if len(values) > 1]

    @property
    def stated(self) -> dict[str, list[Any]]:
        """Those that were given, with infinity as text since JSON has none."""
        given = {name: values for name, values in vars(self).items() if values}
        return {name: ["inf" if value == math.inf else value for value in values] for name, values in given.items()}

    def grid(self, default: GrowthModel) -> Layout:
        """Every combination, with the default's value for a parameter that was not given."""
        axes = {name: values or [getattr(default, name)] for name, values in vars(self).items()}
        return axes, [GrowthModel(*cell) for cell in product(*axes.values())]


@dataclass(frozen=True)
class GapMatch:
    """The paper's fit of tau_c: the band of the top line's mean gap at each tau_c tried, and the games' own gap."""

    tried: np.ndarray
    band: Band
    mean_gap: float

    @property
    def tau_c(self) -> float:
        """The value whose median gap is nearest."""
        return float(self.tried[np.nanargmin(np.abs(np.log(self.band.median / self.mean_gap)))])

    @property
    def interval(self) -> tuple[float, float] | None:
        """The least and the greatest value whose band holds the games' gap, if any does."""
        allowed = self.tried[self.band.holds(np.array(self.mean_gap))]
        return (float(allowed[0]), float(allowed[-1])) if len(allowed) else None


def side_by_side(models: Sequence[GrowthModel]) -> Layout:
    """Cattuto's model and then Yule-Simon's, or the latter alone."""
    return {"model": list(MODELS)[-len(models) :]}, list(models)


def given_layout(given: Given) -> Layout:
    """With no games: a sweep, or else the one setting beside its limit without memory."""
    if not (given.p and given.n0):
        raise ChessdaskError("With no dataset, give p and n0, and also tau_c for Cattuto's model.")
    forgetful = GrowthModel(given.p[0], math.inf, given.n0[0])
    if given.swept:
        return given.grid(forgetful)
    return side_by_side([*(replace(forgetful, tau_c=tau_c) for tau_c in given.tau_c), forgetful])


def fit_models(window: Window, given: Given, paper: bool, seed: int) -> list[GrowthModel]:
    """Cattuto's model and Yule-Simon's. A parameter with one given value takes it; the others come from the games."""
    fixed = {name: values[0] for name, values in vars(given).items() if len(values) == 1}
    # Eq. 9 counts the starting lines as innovations, so a model run at that p ends with n0 lines too many.
    p = fixed.get("p", window.fit.p if paper else None)
    fit = partial(_fit_model, window.variety, p, fixed.get("n0"), seed)
    return run(fit, [fixed.get("tau_c", window.fit.tau_c), math.inf], "Choosing n0")


def match_gap(model: GrowthModel, window: Window, replicates: int, seed: int) -> GapMatch:
    mean_gap, length = float(window.measures.statistic("mean_gap")), window.variety.games
    if math.isnan(mean_gap):
        raise NotEnoughDataError(f"The paper's fit of tau_c needs {MIN_EVENTS} games on the top line.")
    tried = [*(float(tau_c) for tau_c in _TAU_C_TRIED if tau_c <= length), math.inf]
    pilots = [partial(_pilot_gaps, replace(model, tau_c=tau_c), length, seed) for tau_c in tried]
    gaps = run_delayed([dask.delayed(pilot)(replicates) for pilot in pilots], "Matching the mean gap")
    band = Band.of(np.transpose(gaps))
    if np.isnan(band.median).all():
        raise NotEnoughDataError(f"No line repeats in runs with p = {model.p:g}, so there is no gap to match.")
    return GapMatch(np.array(tried), band, mean_gap)


def _fit_model(variety: Variety, p: float | None, n0: int | None, seed: int, tau_c: float) -> GrowthModel:
    def model_at(n0: int) -> GrowthModel:
        return GrowthModel(variety.p_after(n0) if p is None else p, tau_c, n0)

    return model_at(n0 or choose_n0(model_at, variety, seed))


def _pilot_gaps(model: GrowthModel, length: int, seed: int, replicates: int) -> list[float]:
    runs = (model.simulate(length, run_seed(model, seed, replicate, pilot=True)) for replicate in range(replicates))
    return [top_line_gaps(lines, np.bincount(lines)).statistics()["mean_gap"] for lines in runs]


def _listed(name: str, value: Any) -> list[Any]:
    if value is None:
        return []
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values or any(option in values[:place] for place, option in enumerate(values)):
        raise ChessdaskError(f"{name} needs one value, or several different ones to sweep; got {values}.")
    return values
