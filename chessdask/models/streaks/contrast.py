"""The last result's effect less that of the result before it.

Rating updates and slow changes of skill bear on both results alike and cancel; an effect of the last result stays.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from chessdask.models.streaks.history import DRAW, WIN, RatedCareers

Z_95 = 1.96

_FALSE_CLAIMS = 0.05  # the chance of any, over all the groups that are tested together
_FEWEST_GAMES = 50
# The cancelling is not exact, because a rating's error fades from one game to the next. What that can leave is a share
# of the older result's slope, and a little more where the biases in that slope offset each other.
_FADING_SHARE, _FADING_FLOOR = 0.1, 0.002


class Contrast(NamedTuple):
    """The contrast, its standard error and the slope of the result before last, in log odds; NaN with too few games."""

    value: float
    error: float
    older_slope: float
    games: int

    def direction(self, groups: int = 1) -> int:
        """The contrast's sign if it lies clearly beyond what fading alone could give, and otherwise 0.

        Clearly means by its 95% interval, widened by Bonferroni's rule for the number of `groups` that are tested.
        """
        reach = ndtri(1 - _FALSE_CLAIMS / (2 * groups)) * self.error
        clear = abs(self.value) - reach > _FADING_FLOOR + _FADING_SHARE * abs(self.older_slope)
        return int(np.sign(self.value)) if clear else 0


@dataclass(frozen=True)
class LagSums:
    """Mergeable sums for one Newton step of a logistic regression whose last coefficient is the contrast."""

    games: int
    score: np.ndarray
    information: np.ndarray

    @classmethod
    def of(cls, games: RatedCareers, expected: np.ndarray) -> "LagSums":
        """`expected` is each game's chance from colour and ratings, which is close enough for one step to suffice.

        Only games against someone who was neither of the last two opponents count, because that opponent's form would
        bear on the two results unequally. Both sides of such a game may count, since their histories are independent.
        """
        score = games.careers.score
        rows = np.flatnonzero((score != DRAW) & (games.careers.in_a_row >= 2) & (games.fresh >= 2))
        last, before, chance = score[rows - 1] / WIN, score[rows - 2] / WIN, expected[rows]
        baseline = [np.ones(len(rows)), games.white[rows], games.rating_diff[rows] / 400]
        design = np.array([*baseline, (last + before - 1) / 2, (last - before) / 2])
        information = np.einsum("ag,bg->ab", design * (chance * (1 - chance)), design)
        return cls(len(rows), np.einsum("ag,g->a", design, score[rows] / WIN - chance), information)

    def __add__(self, other: "LagSums") -> "LagSums":
        return LagSums(self.games + other.games, self.score + other.score, self.information + other.information)

    def estimate(self) -> Contrast:
        if self.games < _FEWEST_GAMES or not self.information[-1, -1]:
            return Contrast(math.nan, math.nan, math.nan, self.games)
        covariance = np.linalg.pinv(self.information, hermitian=True)  # colour or ratings may never vary
        total, difference = (covariance[-2:] @ self.score).tolist()
        return Contrast(difference, math.sqrt(covariance[-1, -1]), (total - difference) / 2, self.games)
