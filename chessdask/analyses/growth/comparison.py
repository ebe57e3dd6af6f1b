"""Finished ensembles beside the games, if there are any, as tables."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from chessdask.analyses.growth.bands import Band, Verdict, judge
from chessdask.analyses.growth.ensembles import Ensembles
from chessdask.analyses.growth.measures import DIMENSIONS, QUANTITIES, Measures, coordinates

GAMES = "games"


@dataclass(frozen=True)
class Comparison:
    ensembles: Ensembles
    runs: list[Measures]  # one for each model
    games: Measures | None
    paper: bool

    @property
    def names(self) -> list[str]:
        """The model of each setting, as a key of MODELS."""
        named = self.ensembles.axes.get("model")
        return named or ["yule_simon" if np.isinf(model.tau_c) else "cattuto" for model in self.ensembles.models]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """One for each setting; none without games."""
        return [judge(self.games, runs, self.paper) for runs in self.runs] if self.games else []

    @cached_property
    def settings(self) -> pd.DataFrame:
        """A row for each setting: its model, its parameters and any verdict."""
        table = pd.DataFrame([asdict(model) for model in self.ensembles.models])
        table.insert(0, "model", self.names)
        if not self.verdicts:
            return table
        return table.assign(
            fits=[verdict.fits for verdict in self.verdicts],
            outside=[" ".join(verdict.outside) for verdict in self.verdicts],
            p_value=[verdict.p_value for verdict in self.verdicts],
        )

    @cached_property
    def bands(self) -> pd.DataFrame:
        """A row for each setting and quantity: its band, and the games' value and whether that lies inside."""
        band = Band.of(np.hstack([runs.statistics for runs in self.runs]))
        quantities = pd.DataFrame({"quantity": list(QUANTITIES)})
        table = self.settings[["model", "p", "tau_c", "n0"]].merge(quantities, how="cross").assign(**band._asdict())
        if self.games is None:
            return table
        observed = np.tile(self.games.statistics, len(self.runs))
        inside = pd.Series(band.holds(observed), dtype="boolean").mask(np.isnan(observed + band.median))
        return table.assign(observed=observed, inside=inside)

    def curves(self, measure: str) -> pd.DataFrame:
        """One of the other `Measures` at each of its labels: a `value` for the games, and each model's band too."""
        labels = coordinates(self.ensembles.length)
        points = pd.DataFrame(product(*(labels[name] for name in DIMENSIONS[measure])), columns=DIMENSIONS[measure])
        parts = [points.assign(source=GAMES, value=getattr(self.games, measure).ravel())] if self.games else []
        for name, runs in zip(self.names, self.runs, strict=True):
            low, median, high = map(np.ravel, Band.of(getattr(runs, measure)))
            parts.append(points.assign(source=name, value=median, low=low, high=high))
        return pd.concat(parts, ignore_index=True)
