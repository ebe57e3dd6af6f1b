"""A player's recent results, measured against that player's usual ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chessdask.jit import hot_step, kernel

WIN, DRAW, LOSS = 2, 1, 0  # scores are half points

_TOO_RECENT = 2  # games that `form` skips, so that it holds nothing of an effect of the last result
_FORM_GAMES = 10


class Careers(NamedTuple):
    """Players' games, one player after another and each in time order.

    score:    int8 half points.
    earlier:  int32, how many games the player had played before.
    in_a_row: int32, how many of those belong to the same session.
    """

    score: np.ndarray
    earlier: np.ndarray
    in_a_row: np.ndarray


class Past(NamedTuple):
    """Before each game, how many games its player had played, and their total score in half points."""

    games: np.ndarray
    score: np.ndarray

    @classmethod
    def of(cls, careers: Careers) -> "Past":
        totals = _totals(careers.score)[:-1]
        return cls(careers.earlier, (totals - totals.take(np.arange(len(totals)) - careers.earlier)).astype(np.int32))

    @property
    def mean_score(self) -> np.ndarray:
        return self.score / (WIN * np.maximum(self.games, 1))


@dataclass(frozen=True)
class RatedCareers:
    """Careers within one rating pool, with what is known of each game beforehand.

    fresh: how many of the last two games, counting back, were against other opponents; 0 marks a rematch.
    past:  what the fitted history was centred on, which may take in other pools; None if it is just these careers.
    """

    careers: Careers
    player: np.ndarray
    white: np.ndarray
    rating: np.ndarray
    rating_diff: np.ndarray
    fresh: np.ndarray
    past: Past | None = None


def places(starts: np.ndarray) -> np.ndarray:
    """Each row's place, from 0, in the runs that begin at the first row and wherever `starts` is true."""
    rows = np.arange(len(starts), dtype=np.int32)
    return rows - np.maximum.accumulate(rows * starts)


def changes(*columns: np.ndarray) -> np.ndarray:
    """Whether each row is the first, or differs in any column from the row before."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return changed


def history(careers: Careers, window: int, paper: bool = False) -> np.ndarray:
    """The mean score of the session's last `window` games, less the mean of all earlier games; 0 as a session starts.

    With `paper`, the second mean includes the game itself, which leaks its outcome into the covariate.
    """
    return _history(_totals(careers.score), *_counts(careers), min(window, len(careers.score)), int(paper))


def form(careers: Careers) -> np.ndarray:
    """The mean score of the ten games before the last two, less the mean of those before; 0 early in a career."""
    return _form(_totals(careers.score), _counts(careers)[0])


@hot_step
def history_at(totals: np.ndarray, row: int, recent: int, earlier: int, leak: int) -> float:
    """`history` of one game from the last `recent` games. `totals[i]` sums the scores before row i."""
    if recent == 0:
        return 0.0
    return _mean_score(totals, row - recent, row) - _mean_score(totals, row - earlier, row + leak)


def _totals(score: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(score) + 1, np.int64)
    np.cumsum(score, out=totals[1:])
    return totals


def _counts(careers: Careers) -> tuple[np.ndarray, np.ndarray]:
    return np.require(careers.earlier, np.int32, ["C", "W"]), np.require(careers.in_a_row, np.int32, ["C", "W"])


@hot_step
def _mean_score(totals: np.ndarray, start: int, stop: int) -> float:
    return (totals[stop] - totals[start]) / (WIN * (stop - start))


@kernel
def _history(totals: np.ndarray, earlier: np.ndarray, in_a_row: np.ndarray, window: int, leak: int) -> np.ndarray:
    values = np.empty(len(earlier), np.float32)
    for row in range(len(values)):
        values[row] = history_at(totals, row, min(window, in_a_row[row]), earlier[row], leak)
    return values


@kernel
def _form(totals: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    values = np.empty(len(earlier), np.float32)
    for row in range(len(values)):
        stop = row - _TOO_RECENT
        start, first = stop - _FORM_GAMES, row - earlier[row]
        enough = start - first >= _FORM_GAMES
        values[row] = _mean_score(totals, start, stop) - _mean_score(totals, first, start) if enough else 0.0
    return values
