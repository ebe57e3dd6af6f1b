"""Glickman's Glicko-2 rating system, as steps for kernels. Ratings and deviations are in rating points."""

import math

from chessdask.jit import hot_step, step

POINTS_PER_LOGIT = 400 / math.log(10)
_SYSTEM_CONSTANT = 0.5  # Glickman's tau: how fast volatility may change
_TOLERANCE = 1e-6

State = tuple[float, float, float]  # rating, deviation, volatility


@hot_step
def after_game(state: State, opponent_rating: float, opponent_deviation: float, score: float) -> State:
    """A player's state after a rating period of one game, which is how chess sites use the system."""
    information, surprise = evidence(state[0], opponent_rating, opponent_deviation, score)
    return after_period(state, information, surprise)


@hot_step
def evidence(rating: float, opponent_rating: float, opponent_deviation: float, score: float) -> tuple[float, float]:
    """One game's information about the player's strength, and its surprise. Both add up over a period."""
    reliability = 1 / math.sqrt(1 + 3 * (opponent_deviation / POINTS_PER_LOGIT / math.pi) ** 2)
    expected = 1 / (1 + math.exp(-reliability * (rating - opponent_rating) / POINTS_PER_LOGIT))
    return reliability**2 * expected * (1 - expected), reliability * (score - expected)


@step
def after_period(state: State, information: float, surprise: float) -> State:
    """A player's state after a period whose games gave this total `evidence`."""
    rating, deviation, volatility = state
    variance = (deviation / POINTS_PER_LOGIT) ** 2
    volatility = _next_volatility(volatility, variance + 1 / information, (surprise / information) ** 2)
    variance = 1 / (1 / (variance + volatility**2) + information)
    return rating + POINTS_PER_LOGIT * variance * surprise, POINTS_PER_LOGIT * math.sqrt(variance), volatility


@step
def _next_volatility(volatility: float, variance: float, squared_gain: float) -> float:
    """The most probable volatility: the root of `_slope` in its log square, by the Illinois method."""
    start = kept = math.log(volatility**2)
    if squared_gain > variance:
        latest = math.log(squared_gain - variance)
    else:
        latest = start - _SYSTEM_CONSTANT
        while _slope(latest, start, variance, squared_gain) < 0:
            latest -= _SYSTEM_CONSTANT
    kept_slope = _slope(kept, start, variance, squared_gain)
    latest_slope = _slope(latest, start, variance, squared_gain)
    while abs(latest - kept) > _TOLERANCE:
        crossing = kept + (kept - latest) * kept_slope / (latest_slope - kept_slope)
        crossing_slope = _slope(crossing, start, variance, squared_gain)
        if crossing_slope * latest_slope <= 0:
            kept, kept_slope = latest, latest_slope
        else:
            kept_slope /= 2
        latest, latest_slope = crossing, crossing_slope
    return math.exp(kept / 2)


@step
def _slope(log_square: float, start: float, variance: float, squared_gain: float) -> float:
    square = math.exp(log_square)
    total = variance + square
    return square * (squared_gain - total) / (2 * total**2) - (log_square - start) / _SYSTEM_CONSTANT**2
