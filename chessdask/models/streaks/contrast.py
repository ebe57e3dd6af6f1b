"""The last result's effect less that of the result before it.

Rating updates and slow changes of skill bear on both results alike and cancel; an effect of the last result stays.
"""

import math
from dataclasses import dataclass

import numpy as np

from chessdask.models.streaks.history import DRAW, WIN, RatedCareers

_FEWEST_GAMES = 50


@dataclass(frozen=True)
class LagContrast:
    """Mergeable sums for one Newton step of a logistic regression whose last coefficient is the contrast."""

    games: int
    score: np.ndarray
    information: np.ndarray

    @classmethod
    def of(cls, games: RatedCareers, expected: np.ndarray) -> "LagContrast":
        """`expected` is each game's chance from colour and ratings, which is close enough for one step to suffice.

        Only games against someone who was neither of the last two opponents count, because that opponent's form would
        bear on the two results unequally. Both sides of such a game may count, since their histories are independent.
        """
        score = games.careers.score
        rows = np.flatnonzero((score != DRAW) & (games.careers.in_a_row >= 2) & (games.fresh >= 2))
        last, before, chance = score[rows - 1] / WIN, score[rows - 2] / WIN, expected[rows]
        baseline = [np.ones(len(rows)), games.white[rows], games.rating_diff[rows] / 400]
        design = np.array([*baseline, (last + before - 1) / 2, (last - before) / 2])
        return cls(len(rows), design @ (score[rows] / WIN - chance), design * (chance * (1 - chance)) @ design.T)

    def __add__(self, other: "LagContrast") -> "LagContrast":
        return LagContrast(self.games + other.games, self.score + other.score, self.information + other.information)

    def estimate(self) -> tuple[float, float]:
        """The contrast in log odds and its standard error; NaN with too few games."""
        if self.games < _FEWEST_GAMES or not self.information[-1, -1]:
            return math.nan, math.nan
        covariance = np.linalg.pinv(self.information, hermitian=True)  # colour or ratings may never vary
        return float(covariance[-1] @ self.score), math.sqrt(covariance[-1, -1])
