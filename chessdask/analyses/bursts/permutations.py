"""The null for a favourite line: the player's openings permuted among their own games of the same colour.

Such a permutation matters only through where it puts the line. So each draw picks that many of the player's games with
each colour, and costs one step for each event, not for each game.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from chessdask.hashing import combine
from chessdask.jit import hot_step, kernel
from chessdask.stats.discoveries import REACHES
from chessdask.stats.gaps import as_times

_ONE = np.uint64(1)


class Calendar(NamedTuple):
    """Players' games that have a line, in the order of one clock. Player i has rows `offsets[i]:offsets[i + 1]`."""

    times: np.ndarray
    white: np.ndarray
    favourite: np.ndarray  # whether the game is an event: on the player's favourite line
    offsets: np.ndarray

    def events(self) -> tuple[np.ndarray, np.ndarray]:
        """The times of the events, and each player's offset among them."""
        rows = np.flatnonzero(self.favourite)
        return self.times[rows], np.searchsorted(rows, self.offsets)


class Outcome(NamedTuple):
    patience: np.ndarray  # see stats.discoveries
    paused: np.ndarray  # the limit came before enough permutations had reached the player's own statistic
    null_variation: np.ndarray  # [player, permutation]: the gaps' standard deviation over their mean


def permute_openings(calendar: Calendar, streams: np.ndarray, limits: np.ndarray, kept: int) -> Outcome:
    """Test whether each player's gaps vary more than permuted ones, with at most `limits` permutations each.

    The first `kept` permutations are drawn whatever happens, so that stopping early cannot bias the null.
    A player's permutations depend on their random stream alone, and a higher limit only adds to them.
    """
    patience, null_variation = np.empty(len(streams), np.int64), np.empty((len(streams), kept))
    paused = np.empty(len(streams), np.bool_)
    most_games = np.diff(calendar.offsets).max(initial=0)
    workspace = np.empty(most_games, np.uint32), np.zeros(most_games // 64 + 1, np.uint64)
    _test_players(calendar, streams, as_times(limits), Outcome(patience, paused, null_variation), *workspace)
    return Outcome(patience, paused, null_variation)


@kernel
def _test_players(
    calendar: Calendar, streams: np.ndarray, limits: np.ndarray, out: Outcome, by_colour: np.ndarray, chosen: np.ndarray
) -> None:
    kept = out.null_variation.shape[1]
    for player in range(len(streams)):
        start, stop = calendar.offsets[player], calendar.offsets[player + 1]
        times = calendar.times[start:stop]
        whites, white_events, events = _lay_out(
            calendar.white[start:stop], calendar.favourite[start:stop], by_colour, chosen
        )
        observed = _take_concentration(chosen, times)
        drawn = reached = patience = 0
        while drawn < kept or (reached < REACHES and drawn < limits[player]):
            stream = combine(streams[player], np.uint64(drawn))
            _choose(by_colour[:whites], white_events, chosen, stream)
            _choose(by_colour[whites : len(times)], events - white_events, chosen, ~stream)
            concentration = _take_concentration(chosen, times)
            if drawn < kept:
                out.null_variation[player, drawn] = math.sqrt(max((events - 1) * concentration - 1, 0.0))
            drawn += 1
            if reached < REACHES:
                reached += concentration >= observed
                patience = drawn + REACHES - reached
        out.patience[player], out.paused[player] = patience, reached < REACHES


@hot_step
def _lay_out(
    white: np.ndarray, favourite: np.ndarray, by_colour: np.ndarray, chosen: np.ndarray
) -> tuple[int, int, int]:
    """List a player's games with White, then those with Black, and set the bits of the real events."""
    whites = blacks = white_events = events = 0
    for game in range(len(white)):
        by_colour[whites if white[game] else len(white) - 1 - blacks] = game
        whites += white[game]
        blacks += not white[game]
        white_events += white[game] & favourite[game]
        events += favourite[game]
        chosen[game >> 6] |= np.uint64(favourite[game]) << np.uint64(game & 63)
    return whites, white_events, events


@hot_step
def _choose(games: np.ndarray, count: int, chosen: np.ndarray, stream: np.uint64) -> None:
    """Set the bits of a uniform sample of `count` of the games, by Floyd's method."""
    for last in range(len(games) - count, len(games)):
        draw = combine(stream, np.uint64(last)) >> np.uint64(32)
        game = np.uint64(games[(draw * np.uint64(last + 1)) >> np.uint64(32)])
        spare = np.uint64(games[np.uint64(last)])
        taken = (chosen[game >> np.uint64(6)] >> (game & np.uint64(63))) & _ONE
        game ^= (game ^ spare) * taken  # no branch, since it could not be predicted
        chosen[game >> np.uint64(6)] |= _ONE << (game & np.uint64(63))


@hot_step
def _take_concentration(chosen: np.ndarray, times: np.ndarray) -> float:
    """The chosen games' sum of squared gaps over their squared span, which rises with B. Clears the bits."""
    word = 0
    while chosen[word] == 0:
        word += 1
    first = previous = times[np.uint64(64 * word) + trailing_zeros(chosen[word])]
    squares = 0.0
    for word in range(len(times) // 64 + 1):
        bits, chosen[word] = chosen[word], 0
        while bits:
            time = times[np.uint64(64 * word) + trailing_zeros(bits)]
            squares += float(time - previous) ** 2
            previous = time
            bits &= bits - _ONE
    return squares / float(previous - first) ** 2
