"""The two tests that an estimated effect has to pass before it is claimed."""

import operator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from chessdask.analyses.winner_loser.samples import Sample, as_careers
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.engine.sorted_buckets import SavedArrays
from chessdask.engine.tasks import fold
from chessdask.models.streaks.contrast import Contrast, LagSums
from chessdask.models.streaks.history import WIN, form
from chessdask.models.streaks.nulls import Null, NullBand, Slope, form_slope, logistic, null_band, replay_nulls
from chessdask.models.winner_loser import Posterior

_DRIFT_SHARES = np.array([0, 0.3, 0.6, 1])  # of the largest drift
_REPLAYED_GAMES, _MOST_REPEATS = 40_000, 16  # a smaller sample is replayed several times, to steady its band
_VERDICTS = {1: "winner/loser effect", -1: "reverse effect", 0: "no effect found"}


class Effect(NamedTuple):
    """A posterior mean and standard deviation in log odds, with the central 95% interval."""

    mean: float
    sd: float
    low: float
    high: float


@dataclass(frozen=True)
class Evidence:
    """An effect beside its nulls. Directions are 1 for results that repeat, -1 for the reverse and 0 for neither."""

    effect: Effect
    nulls: list[Null]
    band: NullBand
    contrast: Contrast
    groups: int = 1  # how many pools and cohorts are tested together

    @property
    def band_direction(self) -> int:
        return int(self.effect.low > self.band.high) - int(self.effect.high < self.band.low)

    @property
    def direction(self) -> int:
        return self.band_direction if self.band_direction == self.contrast.direction(self.groups) else 0

    @property
    def verdict(self) -> str:
        return _VERDICTS[self.direction]


@dataclass(frozen=True)
class _Sums:
    nulls: list[Null]
    form: Slope
    contrast: LagSums

    def __add__(self, other: "_Sums") -> "_Sums":
        return _Sums(_add_nulls(self.nulls, other.nulls), self.form + other.form, self.contrast + other.contrast)


def weigh_evidence(sample: Sample, posterior: Posterior, effect: Effect) -> Evidence:
    """One pass over a fitted sample, which replays its careers and takes the lag contrast."""
    means = {name: float(draws.mean()) for name, draws in posterior.draws.items()}
    repeats = int(np.clip(_REPLAYED_GAMES // sample.counts["games"], 1, _MOST_REPEATS))
    sum_piece = partial(_sum_piece, sample.settings, sample.tracking, repeats, means)
    sums = fold(sum_piece, [piece.sides for piece in sample.pieces], operator.add, f"Replaying {sample.name}")
    band = null_band(sums.nulls, sums.form)
    if not sample.settings.paper:
        # Where a rating point is worth less than the rating system assumes, both biases shrink toward none at all.
        band = replace(band, low=min(band.low, 0.0), high=max(band.high, 0.0))
    return Evidence(effect, sums.nulls, band, sums.contrast.estimate())


def _sum_piece(settings: Settings, tracking: float, repeats: int, means: dict[str, float], sides: SavedArrays) -> _Sums:
    games = as_careers(sides.load())
    intercept, white, rating = (means.get(name, 0.0) for name in ("mu_alpha", "gamma1", "gamma2"))
    expected = logistic(intercept + white * games.white + rating * games.rating_diff)
    drifts = settings.max_drift * _DRIFT_SHARES
    replay = partial(replay_nulls, games, drifts, tracking, window=settings.history, paper=settings.paper)
    return _Sums(
        reduce(_add_nulls, (replay(seed=settings.seed * _MOST_REPEATS + repeat) for repeat in range(repeats))),
        form_slope(games, form(games.careers), games.careers.score / WIN, expected),
        LagSums.of(games, expected),
    )


def _add_nulls(first: list[Null], second: list[Null]) -> list[Null]:
    return list(map(operator.add, first, second))
