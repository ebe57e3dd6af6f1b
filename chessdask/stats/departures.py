"""How each choice departs from the same player's earlier choices in the same position, and whether that has memory.

A player with a fixed repertoire draws every move afresh from it. A move's value, less the mean value of that player's
earlier moves there, is then uncorrelated with every other such departure: whoever is playing, for either side, and
however the players come and go. So departures are white noise unless repertoires change, or choices depend on earlier
games. Giving each departure a random sign keeps their uneven sizes, and makes series that are white for certain.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from chessdask.hashing import combine
from chessdask.jit import kernel
from chessdask.stats.assignments import uniform_values
from chessdask.stats.dfa import Fluctuations
from chessdask.stats.lanes import WIDTH, load, store

ASSIGNMENTS = WIDTH
SIGN_FLIPS = 19
SERIES = (1 + SIGN_FLIPS) * ASSIGNMENTS
_MOVE_CODES = 256


class Verdict(NamedTuple):
    """H of the departures, its mean and deviation over the sign flips, and the one-sided chance of so high an H."""

    hurst: float
    null_hurst: float
    null_sd: float
    p_value: float


def move_values(ply: int, seed: int) -> np.ndarray:
    """Random values for one ply, as [move code, assignment]."""
    return uniform_values(ply * _MOVE_CODES + np.arange(_MOVE_CODES), ASSIGNMENTS, seed)


def add_departures(situations: np.ndarray, moves: np.ndarray, values: np.ndarray, departures: np.ndarray) -> None:
    """Add one ply's `moves` to `departures[game, assignment]`, for games in time order.

    `situations` numbers each pair of a player and a position, from 0.
    """
    if not len(situations) == len(moves) == len(departures):
        raise ValueError("every game needs a situation, a move and its departures")
    situations, moves = np.require(situations, np.int32, ["C", "W"]), np.require(moves, np.uint8, ["C", "W"])
    count = situations.max(initial=-1) + 1
    _add_departures(situations, moves, values, np.zeros(count), np.zeros((count, ASSIGNMENTS)), departures)


def with_sign_flips(departures: np.ndarray, start: int, seed: int) -> np.ndarray:
    """SERIES columns for the games from ordinal time `start`: the departures, then each copy with random signs."""
    flipped = _with_sign_flips(np.require(departures, np.float64, ["C", "W"]), start, np.uint64(seed % 2**64))
    return flipped.reshape(len(departures), SERIES)


def judge(series: Fluctuations) -> Verdict:
    """Compare the departures with their flipped copies, by Student's t for one more draw from the same law."""
    by_copy = series.fluctuation.reshape(1 + SIGN_FLIPS, ASSIGNMENTS, -1)
    pooled = Fluctuations(series.scales, np.sqrt((by_copy**2).mean(axis=1)), series.order, series.length)
    observed, flipped = pooled.hurst[0], pooled.hurst[1:]
    mean, sd = flipped.mean(), flipped.std(ddof=1)
    p_value = stdtr(SIGN_FLIPS - 1, (mean - observed) / (sd * np.sqrt(1 + 1 / SIGN_FLIPS))) if sd > 0 else np.nan
    return Verdict(float(observed), float(mean), float(sd), float(p_value))


@kernel
def _add_departures(
    situations: np.ndarray,
    moves: np.ndarray,
    values: np.ndarray,
    seen: np.ndarray,
    means: np.ndarray,
    departures: np.ndarray,
) -> None:
    for game in range(len(moves)):
        situation = situations[game]
        earlier, mean = seen[situation], load(means, (situation,))
        change = load(values, (moves[game],)) - mean
        # Helmert's weight gives every departure the variance of one move, and a player's first none at all.
        store(departures, (game,), load(departures, (game,)) + change * np.sqrt(earlier / (earlier + 1.0)))
        store(means, (situation,), mean + change * (1.0 / (earlier + 1.0)))
        seen[situation] = earlier + 1.0


@kernel
def _with_sign_flips(departures: np.ndarray, start: int, seed: np.uint64) -> np.ndarray:
    copies = np.empty((len(departures), 1 + SIGN_FLIPS, ASSIGNMENTS))
    for game in range(len(departures)):
        flips = np.int64(combine(seed, np.uint64(start + game)) << np.uint64(1))  # bit 0 leaves the first copy alone
        departure = load(departures, (game,))
        for copy in range(1 + SIGN_FLIPS):
            store(copies, (game, copy), departure * (1.0 - 2.0 * (flips >> copy & 1)))
    return copies
