"""How often each integer occurs: a summary that merges, and that stays small however much it summarises."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Tally:
    """Distinct `values` in ascending order, and their `counts`. Tallies are merged with `+`."""

    values: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, counts: np.ndarray | None = None) -> Self:
        """Tally values in any order, each standing for `counts` occurrences if those are given."""
        if counts is None:
            return cls(*np.unique(values, return_counts=True))
        distinct, place = np.unique(values, return_inverse=True)
        return cls(distinct, np.bincount(place, counts, len(distinct)).astype(np.int64))

    def __add__(self, other: Self) -> Self:
        return self.of(np.append(self.values, other.values), np.append(self.counts, other.counts))

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def at_least(self) -> np.ndarray:
        """For each value, the number of occurrences that are as large or larger."""
        return np.cumsum(self.counts[::-1])[::-1]
