"""What the history slope would be with no effect of one result on the next.

Two things move it. A win raises the rating but not the skill, which looks like a loser effect; and skill drifts ahead
of the rating, which looks like a winner effect. So each career is replayed with both and nothing else, against
the recorded opponents, moved along with the replayed rating as far as the pool's pairing follows ratings.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chessdask.hashing import combine, salted
from chessdask.jit import hot_step, kernel
from chessdask.models.glicko import POINTS_PER_LOGIT
from chessdask.models.streaks.history import DRAW, LOSS, WIN, Careers, Past, RatedCareers, form, history

_LARGEST_STEP = 40  # rating points; larger steps belong to new accounts
_LARGEST_FIRST_ERROR = 100.0  # rating points
_SKILL_MEMORY = 500  # games; keeps a long replay from wandering off to opponents it could never have met
_FORM_MARGIN = 2.0  # drift counts as plausible until it gives this many times the form that the real games show


@dataclass(frozen=True)
class Slope:
    """Mergeable sums for the logistic slope of a covariate that is centred, and independent of the others."""

    score: float = 0.0
    information: float = 0.0

    @classmethod
    def of(cls, covariate: np.ndarray, outcome: np.ndarray, expected: np.ndarray) -> "Slope":
        covariate = covariate.astype(np.float64)
        return cls(_dot(covariate, outcome - expected), _dot(covariate**2, expected * (1 - expected)))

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


class _Players(NamedTuple):
    offsets: np.ndarray
    streams: np.ndarray
    k_factors: np.ndarray


class _Replay(NamedTuple):
    """[drift, game]: the scores, the chances that they were drawn from, and the chances by rating alone."""

    scores: np.ndarray
    chances: np.ndarray
    expected: np.ndarray


def replay_nulls(
    games: RatedCareers, drifts: np.ndarray, tracking: float, *, window: int, paper: bool, seed: int
) -> list[Null]:
    """Replay every career once at each drift. A player's random numbers depend on the seed and the player alone.

    `tracking` is how far opponents' ratings follow a change in the player's: 1 under matchmaking, 0 for random pairs.
    """
    careers, recorded = games.careers, logistic(games.rating_diff / POINTS_PER_LOGIT)
    first = np.flatnonzero(careers.earlier == 0)
    streams = salted(games.player[first], seed)
    players = _Players(np.append(first, len(recorded)), streams, _k_factors(games, recorded, first))
    replay = _Replay(np.tile(careers.score, (len(drifts), 1)), *np.empty((2, len(drifts), len(recorded))))
    _replay(players, recorded, drifts.astype(np.float64), float(tracking), replay)

    # Summing each game's chance in place of its outcome removes most of the noise.
    counted = (careers.score != DRAW) & (paper | (games.fresh > 0))
    here, nulls = Past.of(careers), []
    past = games.past or here
    for drift, score, chance, expected in zip(drifts, *replay, strict=True):
        replayed = careers._replace(score=score)
        values = history(replayed, window, paper)
        if paper:
            slope = Slope.of(values * counted, chance, expected)
            slope += _leak(counted * (careers.in_a_row > 0), (here, past), score, chance, expected)
        else:
            slope = Slope.of((values + _recentring(replayed, here, past)) * counted, chance, expected)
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


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    """Not `@`, whose BLAS would start threads of its own beside the workers."""
    return float(np.einsum("g,g->", first, second))


def _recentring(replayed: Careers, here: Past, past: Past) -> np.ndarray:
    """What moves a replayed history's centre from the games `here` to the whole `past`, where the fit has it.

    Games of this pool moved its rating, so a centre made of them alone would cancel much of the bias.
    """
    again = Past.of(replayed)
    whole = Past(past.games, past.score - here.score + again.score)
    return (again.mean_score - whole.mean_score) * (replayed.in_a_row > 0)


def _leak(
    leaking: np.ndarray, centres: tuple[Past, Past], score: np.ndarray, chance: np.ndarray, expected: np.ndarray
) -> Slope:
    """Take out the share of a game's outcome that the replay's centre holds, and put in that of the fit's centre."""
    replayed, fitted = (leaking / (centre.games + 1) for centre in centres)
    return Slope(_dot(replayed, score / WIN * (chance - expected)) - _dot(fitted, chance * (1 - expected)))


def _k_factors(games: RatedCareers, expected: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Each player's K factor: how far the recorded rating moved for each point of surprise, within sessions."""
    followed = np.append(games.careers.in_a_row[1:] > 0, False)
    surprise = (games.careers.score / WIN - expected) * followed
    moved = np.clip(np.diff(games.rating, append=0), -_LARGEST_STEP, _LARGEST_STEP) * np.sign(surprise)
    steps = np.add.reduceat(moved, first) / np.maximum(np.add.reduceat(np.abs(surprise), first), 1e-9)
    return np.clip(steps, 0, 2 * _LARGEST_STEP)


@kernel
def _replay(players: _Players, recorded: np.ndarray, drifts: np.ndarray, tracking: float, replay: _Replay) -> None:
    """Play each decisive game again at every drift. `recorded` holds the chances by the recorded ratings."""
    errors = np.empty(len(drifts))  # skill less rating
    skills = np.empty(len(drifts))  # how far each has drifted
    for player in range(len(players.streams)):
        stream, k_factor, first = players.streams[player], players.k_factors[player], players.offsets[player]
        for level in range(len(drifts)):
            errors[level] = _sign(stream) * _settled_error(k_factor, drifts[level])
            skills[level] = 0
        for row in range(first, players.offsets[player + 1]):
            bits = combine(stream, row - first)
            luck = (bits >> np.uint64(11)) * 2.0**-53
            for level in range(len(drifts)):
                lead = (1 - tracking) * (skills[level] - errors[level])  # beyond the recorded rating difference
                expected = replay.expected[level, row] = _shifted(recorded[row], lead)
                chance = replay.chances[level, row] = _shifted(recorded[row], lead + errors[level])
                if replay.scores[level, row] != DRAW:
                    replay.scores[level, row] = WIN if luck < chance else LOSS
                step = _sign(bits) * drifts[level]
                errors[level] += step - k_factor * (replay.scores[level, row] / WIN - expected)
                skills[level] += step - skills[level] / _SKILL_MEMORY


@hot_step
def _shifted(chance: float, points: float) -> float:
    return chance / (chance + (1 - chance) * math.exp(-points / POINTS_PER_LOGIT))


@hot_step
def _sign(bits: np.uint64) -> float:
    return 1.0 - 2.0 * (bits & np.uint64(1))


@hot_step
def _settled_error(k_factor: float, drift: float) -> float:
    """The standard deviation of skill less rating, once drift and rating updates are in balance."""
    if k_factor == 0:
        return _LARGEST_FIRST_ERROR
    return min(math.sqrt(POINTS_PER_LOGIT * (k_factor / 2 + 2 * drift**2 / k_factor)), _LARGEST_FIRST_ERROR)
