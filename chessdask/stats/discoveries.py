"""False discovery control for sequential permutation tests, from a tally of them rather than a row for each.

A test draws permutations until `REACHES` of them reach the observed statistic. If that takes T, its p-value is
REACHES / T (Besag and Clifford's), so tests with no effect stop early and small p-values still get resolved. A test
that is paused before then knows a lower bound on T, which is an upper bound on its p-value. Either is its `patience`.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from chessdask.stats.tally import Tally

REACHES = 10


def p_values(patience: np.ndarray) -> np.ndarray:
    return REACHES / patience


@dataclass(frozen=True)
class Tests:
    """The patience of all tests, and of those among them that are paused and could go on. Merged with `+`."""

    __test__ = False  # not a pytest class

    all: Tally
    paused: Tally

    @classmethod
    def of(cls, patience: np.ndarray, paused: np.ndarray) -> Self:
        return cls(Tally.of(patience), Tally.of(patience[paused]))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.all + other.all, self.paused + other.paused)

    def q_values(self, patience: np.ndarray) -> np.ndarray:
        """Benjamini and Hochberg's adjusted p-values: the least false discovery rate at which each test is rejected."""
        by_value = np.minimum.accumulate(p_values(self.all.values) * self.all.total / self.all.at_least())
        return by_value[np.searchsorted(self.all.values, patience)]

    def discoveries(self, rate: float) -> int:
        return int(self.all.counts[self.q_values(self.all.values) <= rate].sum())

    def undecided(self, rate: float) -> int:
        """Paused tests that are not rejected yet. With none, unlimited permutations would reject the same tests."""
        return int(self.paused.counts[self.q_values(self.paused.values) > rate].sum())

    def patience_needed(self, rate: float) -> int:
        """The least that could reject the undecided tests: enough if they all get that far."""
        return math.ceil(REACHES * self.all.total / (rate * (self.discoveries(rate) + self.undecided(rate))))
