"""The rules that turn a sequence of lines into series of numbers: popularity (PAR), Gaussian (GAR), uniform (UAR)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from chessdask.hashing import combine
from chessdask.jit import hot_step, kernel
from chessdask.stats.dfa import Fluctuations, Windows

RULES = ("par", "gar", "uar")


class Spread(NamedTuple):
    """A mean and a standard deviation, which is NaN for a single sample."""

    mean: float
    sd: float

    @classmethod
    def of(cls, samples: np.ndarray) -> "Spread":
        return cls(float(samples.mean()), float(samples.std(ddof=1)) if len(samples) > 1 else np.nan)


@dataclass(frozen=True)
class Assignments:
    """Series side by side: PAR, then `count` random assignments by GAR, then as many by UAR."""

    count: int = 10
    seed: int = 0

    @property
    def series(self) -> int:
        return 1 + 2 * self.count

    def columns(self, rule: str) -> slice:
        """Which of the series follow a rule."""
        return {"par": slice(0, 1), "gar": slice(1, 1 + self.count), "uar": slice(1 + self.count, self.series)}[rule]

    def values(self, lines: np.ndarray, popularity: np.ndarray) -> np.ndarray:
        """[line, series] for some distinct lines. A random value depends only on the seed and the line's id."""
        draws = uniform_values(lines, 2 * self.count, self.seed)
        return np.column_stack([popularity, ndtri(draws[:, : self.count]), draws[:, self.count :]])

    def hurst(self, series: Fluctuations) -> dict[str, Spread]:
        """H by each rule, over its assignments."""
        hurst = series.hurst
        return {rule: Spread.of(hurst[self.columns(rule)]) for rule in RULES}

    def hurst_by_length(self, windows: Windows, order: int = 1) -> pd.DataFrame:
        """A row for each rule and length: H, and its standard deviation over assignments."""
        by_length = {series.length: self.hurst(series) for series in windows.fluctuations_by_length(order)}
        rows = [(rule, length, *hurst[rule]) for rule in RULES for length, hurst in by_length.items()]
        return pd.DataFrame(rows, columns=["rule", "length", "hurst", "sd"])

    def measure(self, lines: np.ndarray, popularity: np.ndarray) -> Windows:
        """DFA of every series of a whole sequence of ids, which index `popularity`, at default scales and lengths."""
        table = self.values(np.arange(len(popularity)), popularity)
        return Windows.by_length(self.series, len(lines)).look_up(table, lines)


def uniform_values(lines: np.ndarray, count: int, seed: int) -> np.ndarray:
    """[line, assignment]: independent draws strictly between 0 and 1, fixed by the seed and the line's id."""
    return _uniform_values(np.require(lines, np.uint64, ["C", "W"]), count, np.uint64(seed % 2**64))


@hot_step
def _uniform_value(line_hash: np.uint64, assignment: int) -> float:
    """One of the draws for a line that has been hashed with the seed."""
    return (np.int64(combine(line_hash, np.uint64(assignment)) >> np.uint64(12)) + 0.5) * 2.0**-52


@kernel
def _uniform_values(lines: np.ndarray, count: int, seed: np.uint64) -> np.ndarray:
    values = np.empty((len(lines), count))
    for row in range(len(lines)):
        line_hash = combine(seed, lines[row])
        for assignment in range(count):
            values[row, assignment] = _uniform_value(line_hash, assignment)
    return values
