"""The null for a favourite line: the player's openings permuted among their own games of the same colour.

Such a permutation matters only through where it puts the line. So each draw picks that many of the player's games with
each colour, and costs one step for each event, not for each game.
"""

import math
from typing import NamedTuple

import numpy as np

from chessdask.hashing import combine
from chessdask.jit import hot_step, kernel
from chessdask.pgn.bits import lowest_bit, without_lowest
from chessdask.stats.discoveries import REACHES
from chessdask.stats.gaps import as_times

_HALF_WORD = np.uint64(32)
_BYTES_TO_BITS = np.uint64(0x0102040810204080)  # multiplying by it gathers eight 0-or-1 bytes in the top byte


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


class Trials(NamedTuple):
    """How far each player's test has got; see `stats.discoveries`."""

    drawn: np.ndarray
    reached: np.ndarray  # how many of the permutations drawn were as bursty as the player

    @property
    def patience(self) -> np.ndarray:
        return self.drawn + REACHES - self.reached

    @property
    def paused(self) -> np.ndarray:
        return self.reached < REACHES


def start_tests(calendar: Calendar, streams: np.ndarray, limits: np.ndarray, kept: int) -> tuple[Trials, np.ndarray]:
    """Test whether each player's gaps vary more than permuted ones, with at most `limits` permutations each.

    Also gives the null: the gaps' standard deviation over their mean in each player's first `kept` permutations.
    Those are drawn whatever happens, so that stopping early cannot bias it.
    """
    trials, null = Trials(*np.zeros((2, len(streams)), np.int64)), np.empty((len(streams), kept))
    _test_players(calendar, streams, as_times(limits), trials, null, *_workspace(calendar))
    return trials, null


def resume_tests(calendar: Calendar, streams: np.ndarray, limits: np.ndarray, so_far: Trials) -> Trials:
    """Go on to higher limits, which gives what those would have given from the start."""
    trials = Trials(*np.array(so_far, np.int64))
    _test_players(calendar, streams, as_times(limits), trials, np.empty((len(streams), 0)), *_workspace(calendar))
    return trials


def _workspace(calendar: Calendar) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for one player's games by colour, and a mark for each game: as bytes, and the same memory as words."""
    size = 64 * (np.diff(calendar.offsets).max(initial=0) // 64 + 1)
    marks = np.zeros(size, np.uint8)
    return np.empty(size, np.uint32), marks, marks.view(np.uint64)


@kernel
def _test_players(
    calendar: Calendar,
    streams: np.ndarray,
    limits: np.ndarray,
    trials: Trials,
    null: np.ndarray,
    by_colour: np.ndarray,
    marks: np.ndarray,
    mark_words: np.ndarray,
) -> None:
    for player in range(len(streams)):
        rows = slice(calendar.offsets[player], calendar.offsets[player + 1])
        times = calendar.times[rows]
        whites, white_events, events = _lay_out(calendar.white[rows], calendar.favourite[rows], by_colour, marks)
        white_games, black_games = by_colour[:whites], by_colour[whites : len(times)]
        observed = _take_concentration(mark_words, times)
        number = trials.drawn[player]
        while number < null.shape[1] or (trials.reached[player] < REACHES and number < limits[player]):
            stream = combine(streams[player], np.uint64(number))
            _mark_sample(white_games, white_events, marks, stream)
            _mark_sample(black_games, events - white_events, marks, ~stream)
            concentration = _take_concentration(mark_words, times)
            if number < null.shape[1]:
                null[player, number] = math.sqrt(max((events - 1) * concentration - 1, 0.0))
            number += 1
            if trials.reached[player] < REACHES:
                trials.reached[player] += concentration >= observed
                trials.drawn[player] = number


@hot_step
def _lay_out(
    white: np.ndarray, favourite: np.ndarray, by_colour: np.ndarray, marks: np.ndarray
) -> tuple[int, int, int]:
    """List a player's games with White, then those with Black, and mark the real events."""
    whites = blacks = white_events = events = 0
    for game in range(len(white)):
        by_colour[whites if white[game] else len(white) - 1 - blacks] = game
        whites += white[game]
        blacks += not white[game]
        white_events += white[game] & favourite[game]
        events += favourite[game]
        marks[game] = favourite[game]
    return whites, white_events, events


@hot_step
def _mark_sample(games: np.ndarray, count: int, marks: np.ndarray, stream: np.uint64) -> None:
    """Mark a uniform sample of `count` of the games, by Floyd's method.

    Each step draws from one game more than the last, and takes that newcomer if the game drawn is marked already.
    Both marks are always written: a branch, or an address that waited for the old mark, would stall the processor.
    """
    for last in range(len(games) - count, len(games)):
        draw = combine(stream, np.uint64(last)) >> _HALF_WORD
        game = games[(draw * np.uint64(last + 1)) >> _HALF_WORD]
        marks[games[np.uint64(last)]] = marks[game]
        marks[game] = 1


@hot_step
def _take_concentration(mark_words: np.ndarray, times: np.ndarray) -> float:
    """The marked games' sum of squared gaps over their squared span, which rises with B. Clears the marks."""
    first = previous = -1
    squares = 0.0
    for block in range(len(times) // 64 + 1):
        bits = np.int64(0)
        for eighth in range(8):
            word = np.uint64(8 * block + eighth)
            bits |= np.int64((mark_words[word] * _BYTES_TO_BITS) >> np.uint64(56)) << (8 * eighth)
            mark_words[word] = 0
        if first < 0 and bits:
            first = previous = times[np.uint64(64 * block + lowest_bit(bits))]
        while bits:
            time = times[np.uint64(64 * block + lowest_bit(bits))]
            gap = float(time - previous)
            squares += gap * gap
            previous = time
            bits = without_lowest(bits)
    return squares / (float(previous - first) * float(previous - first))
