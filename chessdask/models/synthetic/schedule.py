"""When games are played, at what speed and for how long. None of it depends on who plays."""

from typing import NamedTuple

import numpy as np

from chessdask.models.synthetic.plan import Batch, Plan


class TimeControl(NamedTuple):
    speed: str
    base_seconds: int
    increment_seconds: int
    share: float


TIME_CONTROLS = (
    TimeControl("bullet", 60, 0, 0.35),
    TimeControl("blitz", 180, 2, 0.55),
    TimeControl("rapid", 600, 0, 0.1),
)

_OPENING_TIME = np.datetime64("2024-01-01T12:00:00", "s").astype(np.int64)
_DAY = 86_400
_DAILY_GAMES_PER_ACTIVE_PLAYER = 8
_PAUSE_BETWEEN_BATCHES = 1800  # longer than any game, so that no session spans two batches
_SHORTEST_PLIES, _MEAN_PLIES, _LONGEST_PLIES = 6, 50, 200


class Schedule(NamedTuple):
    """One value a game, in time order. Times are seconds since 1970."""

    day: np.ndarray  # from 0
    start: np.ndarray
    end: np.ndarray
    control: np.ndarray  # a position in TIME_CONTROLS
    plies: np.ndarray


def draw_schedule(batch: Batch) -> Schedule:
    random = batch.random("schedule")
    day, place = np.divmod(batch.games, _daily_games(batch.plan))
    count = len(day)
    seconds = ((place + random.random(count)) * _spacing(batch.plan)).astype(np.int64)
    start = _OPENING_TIME + day * _DAY + seconds + batch.number * _PAUSE_BETWEEN_BATCHES
    control = random.choice(len(TIME_CONTROLS), count, p=[control.share for control in TIME_CONTROLS])
    plies = _SHORTEST_PLIES + random.gamma(5, (_MEAN_PLIES - _SHORTEST_PLIES) / 5, count)
    plies = np.minimum(plies, _LONGEST_PLIES).astype(np.int64)
    return Schedule(day, start, start + _durations(control, plies, random), control, plies)


def _daily_games(plan: Plan) -> int:
    return _DAILY_GAMES_PER_ACTIVE_PLAYER * plan.active_players


def _spacing(plan: Plan) -> float:
    """Mean seconds between starts. A small club meets for a few hours a day, or nobody would find a next game."""
    uncrowded = 2400 / plan.active_players  # leaves most players free to start a session
    return min(_DAY / _daily_games(plan), max(8.0, uncrowded))


def _durations(control: np.ndarray, plies: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Longer games use more of the two clocks, and none uses more than they hold."""
    base, increment = np.array([(c.base_seconds, c.increment_seconds) for c in TIME_CONTROLS]).T[:, control]
    share_used = plies / (plies + 20) * random.uniform(0.6, 1, len(plies))
    return ((2 * base + increment * plies) * share_used).astype(np.int64)
