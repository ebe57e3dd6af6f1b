"""Choosing n0, which sets how concentrated a model's games are, and which the paper leaves out."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from chessdask.models.growth.simulation import GrowthModel, run_seed

_PILOT_RUNS = 6
_RESOLUTION = 1.15  # runs of one model differ in concentration by more than this change in n0 would make


class Variety(NamedTuple):
    """`concentration` is the chance that two games drawn at random, with replacement, are on one line."""

    games: int
    lines: int
    concentration: float

    @classmethod
    def of(cls, lines: np.ndarray) -> "Variety":
        """Of ids that are dense from 0."""
        counts = np.bincount(lines)
        return cls(len(lines), len(counts), float(np.sum((counts / len(lines)) ** 2)))

    def p_after(self, n0: int) -> float:
        """The p at which a model that starts with `n0` lines ends with this many, on average."""
        return max(self.lines - n0, 0) / max(self.games - n0, 1)


def choose_n0(model_at: Callable[[int], GrowthModel], target: Variety, seed: int) -> int:
    """The n0 at which pilot runs of `model_at(n0)` are as concentrated as the target, by bisection on its logarithm."""
    low, high = 1.0, float(target.lines)
    while high / low > _RESOLUTION:
        middle = math.sqrt(low * high)
        model = model_at(round(middle))
        pilots = (model.simulate(target.games, run_seed(model, seed, run, pilot=True)) for run in range(_PILOT_RUNS))
        excess = sum(math.log(Variety.of(pilot).concentration / target.concentration) for pilot in pilots)
        low, high = (middle, high) if excess > 0 else (low, middle)
    return round(math.sqrt(low * high))
