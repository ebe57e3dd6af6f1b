"""Who wins each game, and the Glicko-2 ratings that follow."""

import math
from typing import NamedTuple

import numpy as np

from chessdask.jit import hot_step, kernel
from chessdask.models.glicko import POINTS_PER_LOGIT, State, after_game
from chessdask.models.synthetic import players as traits
from chessdask.models.synthetic.pairing import Pairing
from chessdask.models.synthetic.plan import Batch
from chessdask.models.synthetic.schedule import TIME_CONTROLS, Schedule

_WHITE_ADVANTAGE = 0.1  # log-odds
_DRAW_SHARE = 0.05

# Batches are independent, so each starts every rating afresh, as far from true skill as a settled rating is.
_RATING_ERROR, _DEVIATION, _VOLATILITY = 35.0, 50.0, 0.04


class Outcomes(NamedTuple):
    """One value a seat."""

    half_points: np.ndarray
    rating: np.ndarray
    rating_change: np.ndarray


class _Chances(NamedTuple):
    skill: np.ndarray  # by player
    winner_effect: float
    luck: np.ndarray  # by game, uniform


def draw_outcomes(batch: Batch, schedule: Schedule, pairing: Pairing) -> Outcomes:
    random = batch.random("outcomes")
    skill = traits.skill(batch.plan, pairing.players)
    states = np.empty((len(skill), len(TIME_CONTROLS), 3))
    states[..., 0] = random.normal(skill[:, None], _RATING_ERROR, states.shape[:2])
    states[..., 1:] = _DEVIATION, _VOLATILITY
    chances = _Chances(skill, float(batch.plan.effects.winner_effect), random.random(len(schedule.control)))
    outcomes = Outcomes(*np.empty((3, len(pairing.seated)), np.int16))
    _play(pairing, schedule.control, chances, states, outcomes)
    return outcomes


@kernel
def _play(pairing: Pairing, control: np.ndarray, chances: _Chances, states: np.ndarray, outcomes: Outcomes) -> None:
    for game in range(len(control)):
        white, black = 2 * game, 2 * game + 1
        edge = _strength(white, pairing, chances, outcomes) - _strength(black, pairing, chances, outcomes)
        outcomes.half_points[white] = _half_points(edge + _WHITE_ADVANTAGE, chances.luck[game])
        outcomes.half_points[black] = 2 - outcomes.half_points[white]

        stored = states[pairing.seated[white], control[game]], states[pairing.seated[black], control[game]]
        before = _state(stored[0]), _state(stored[1])
        for colour in range(2):
            own, other, seat = before[colour], before[1 - colour], white + colour
            after = after_game(own, other[0], other[1], outcomes.half_points[seat] / 2)
            stored[colour][0], stored[colour][1], stored[colour][2] = after
            outcomes.rating[seat] = round(own[0])
            outcomes.rating_change[seat] = round(after[0]) - round(own[0])


@hot_step
def _strength(seat: int, pairing: Pairing, chances: _Chances, outcomes: Outcomes) -> float:
    """In log-odds: true skill, and half the winner effect up after a win or down after a loss."""
    previous = pairing.previous[seat]
    form = (outcomes.half_points[previous] - 1) / 2 if previous >= 0 else 0.0
    return chances.skill[pairing.seated[seat]] / POINTS_PER_LOGIT + chances.winner_effect * form


@hot_step
def _half_points(log_odds: float, luck: float) -> int:
    if luck >= 1 - _DRAW_SHARE:
        return 1
    return 2 if luck * (1 + math.exp(-log_odds)) < 1 - _DRAW_SHARE else 0


@hot_step
def _state(stored: np.ndarray) -> State:
    return stored[0], stored[1], stored[2]
