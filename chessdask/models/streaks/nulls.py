"""What the history slope would be with no effect of one result on the next.

Two things move it. A win raises the rating but not the skill, which looks like a loser effect; and skill drifts ahead
of the rating, which looks like a winner effect. So each career is replayed with both and nothing else, against
opponents at the recorded rating differences, since pairing follows the rating wherever it goes.
"""

import math
from dataclasses import dataclass

import numpy as np

from chessdask.hashing import combine, salted
from chessdask.jit import hot_step, kernel
from chessdask.models.glicko import POINTS_PER_LOGIT
from chessdask.models.streaks.history import DRAW, LOSS, WIN, RatedCareers, form, history

_LARGEST_STEP = 40  # rating points; larger steps belong to new accounts
_LARGEST_FIRST_ERROR = 100.0  # rating points
_FORM_MARGIN = 2.0  # drift counts as plausible until it gives this many times the form that the real games show


@dataclass(frozen=True)
class Slope:
    """Mergeable sums for the logistic slope of a covariate that is centred, and independent of the others."""

    score: float = 0.0
    information: float = 0.0

    @classmethod
    def of(cls, covariate: np.ndarray, outcome: np.ndarray, expected: np.ndarray) -> "Slope":
        covariate = covariate.astype(np.float64)
        return cls(covariate @ (outcome - expected), covariate**2 @ (expected * (1 - expected)))

    def __add__(self, other: "Slope") -> "Slope":
        return Slope(self.score + other.score, self.information + other.information)

    @property
    def value(self) -> float:
        return self.score / self.information if self.information else math.nan

    @property
    def error(self) -> float:
        return self.information**-0.5 if self.information else math.inf


@dataclass(frozen=True)
class Null:
    """The slopes of history and of form in careers whose skill moves by `drift` rating points a game."""

    drift: float
    history: Slope
    form: Slope

    def __add__(self, other: "Null") -> "Null":
        return Null(self.drift, self.history + other.history, self.form + other.form)


@dataclass(frozen=True)
class NullBand:
    """The range of the history slope from no drift to the `drift` that the games make plausible."""

    low: float
    high: float
    drift: float


def replay_nulls(games: RatedCareers, drifts: np.ndarray, window: int, paper: bool, seed: int) -> list[Null]:
    """Replay every career once at each drift. A player's random numbers depend on the seed and the player alone."""
    careers = games.careers
    expected = logistic(games.rating_diff / POINTS_PER_LOGIT)
    first = np.flatnonzero(careers.earlier == 0)
    scores = np.tile(careers.score, (len(drifts), 1))
    chances = np.empty(scores.shape)
    streams, steps = salted(games.player[first], seed), _rating_steps(games, expected, first)
    _replay(np.append(first, len(expected)), streams, steps, expected, drifts.astype(np.float64), scores, chances)

    # Summing each game's chance in place of its outcome removes most of the noise, so that one replay is enough.
    counted = (careers.score != DRAW) & (paper | (games.fresh > 0))
    nulls = []
    for drift, score, chance in zip(drifts, scores, chances, strict=True):
        replayed = careers._replace(score=score)
        recent = history(replayed, window, paper) * counted
        slope = Slope.of(recent, chance, expected)
        if paper:
            slope += _leak(counted * (careers.in_a_row > 0) / (careers.earlier + 1), score, chance, expected)
        nulls.append(Null(float(drift), slope, form_slope(games, form(replayed), chance, expected)))
    return nulls


def form_slope(games: RatedCareers, values: np.ndarray, outcome: np.ndarray, expected: np.ndarray) -> Slope:
    """The slope of `form` over the decisive games against a new opponent."""
    return Slope.of(values * ((games.careers.score != DRAW) & (games.fresh > 0)), outcome, expected)


def null_band(nulls: list[Null], real_form: Slope) -> NullBand:
    """The band of nulls, given in order of drift from 0.

    Drift shows in how well older results predict the next, which an effect of the last result hardly changes. The
    band ends where the replays show clearly more of that than the real games, or else at the largest drift.
    """
    variances = np.array([null.drift**2 for null in nulls])  # both slopes are close to linear in the variance
    slopes = np.array([null.history.value for null in nulls])
    largest = variances[-1]
    if real_form.information and all(null.form.information for null in nulls):
        added_form = np.maximum.accumulate([null.form.value - nulls[0].form.value for null in nulls])
        allowed = _FORM_MARGIN * max(real_form.value - nulls[0].form.value, 0) + 3 * real_form.error
        largest = np.interp(allowed, added_form, variances)
    plausible = [*slopes[variances <= largest], np.interp(largest, variances, slopes)]
    return NullBand(float(min(plausible)), float(max(plausible)), math.sqrt(largest))


def logistic(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit))


def _leak(share: np.ndarray, score: np.ndarray, chance: np.ndarray, expected: np.ndarray) -> Slope:
    """What summing chances misses when a covariate holds `-share` of its own game's outcome."""
    return Slope(share @ (score / WIN * (chance - expected) - chance * (1 - expected)))


def _rating_steps(games: RatedCareers, expected: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Each player's K factor: how far the recorded rating moved for each point of surprise, within sessions."""
    followed = np.append(games.careers.in_a_row[1:] > 0, False)
    surprise = (games.careers.score / WIN - expected) * followed
    moved = np.clip(np.diff(games.rating, append=0), -_LARGEST_STEP, _LARGEST_STEP) * np.sign(surprise)
    steps = np.add.reduceat(moved, first) / np.maximum(np.add.reduceat(np.abs(surprise), first), 1e-9)
    return np.clip(steps, 0, 2 * _LARGEST_STEP)


@kernel
def _replay(
    offsets: np.ndarray,
    streams: np.ndarray,
    steps: np.ndarray,
    expected: np.ndarray,
    drifts: np.ndarray,
    scores: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Overwrite the decisive `scores[drift, game]`, and fill in the `chances` that they were drawn from."""
    errors = np.empty(len(drifts))  # skill less rating
    for player in range(len(streams)):
        for level in range(len(drifts)):
            errors[level] = _sign(streams[player]) * _settled_error(steps[player], drifts[level])
        for row in range(offsets[player], offsets[player + 1]):
            bits = combine(streams[player], row - offsets[player])
            luck = (bits >> np.uint64(11)) * 2.0**-53
            for level in range(len(drifts)):
                against = (1 - expected[row]) * math.exp(-errors[level] / POINTS_PER_LOGIT)
                chances[level, row] = expected[row] / (expected[row] + against)
                if scores[level, row] != DRAW:
                    scores[level, row] = WIN if luck < chances[level, row] else LOSS
                surprise = scores[level, row] / WIN - expected[row]
                errors[level] += _sign(bits) * drifts[level] - steps[player] * surprise


@hot_step
def _sign(bits: np.uint64) -> float:
    return 1.0 - 2.0 * (bits & np.uint64(1))


@hot_step
def _settled_error(step: float, drift: float) -> float:
    """The standard deviation of skill less rating, once drift and rating updates are in balance."""
    if step == 0:
        return _LARGEST_FIRST_ERROR
    return min(math.sqrt(POINTS_PER_LOGIT * (step / 2 + 2 * drift**2 / step)), _LARGEST_FIRST_ERROR)
