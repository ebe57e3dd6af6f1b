"""Heaps' law: how the number of distinct lines grows with the number of games."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import betaln, gammaln

from chessdask.analyses.line_blocks import Block, game_count
from chessdask.engine.tasks import fold
from chessdask.stats.tally import Tally

FIRST_FITTED = 100  # before this nearly every line is new, whatever the law
_POINTS_A_DECADE = 10


@dataclass(frozen=True)
class Heaps:
    """`table` has, after so many `games`: `lines`, their expected number if `shuffled`, and the `innovation_rate`.

    That rate is the share of new lines among the games since the row before.
    """

    table: pd.DataFrame

    def fit(self, column: str = "lines", first: float = FIRST_FITTED) -> np.ndarray:
        """The exponent and the logarithm of the factor from game `first` on, by least squares in logarithms."""
        fitted = self.table[self.table.games >= first]
        return np.polyfit(np.log(fitted.games), np.log(fitted[column]), 1)

    @property
    def summary(self) -> dict[str, object]:
        last = self.table.iloc[-1]
        return {
            "exponent": self.fit()[0],
            "final_exponent": self.fit(first=max(last.games / 10, FIRST_FITTED))[0],
            "shuffled_exponent": self.fit("shuffled")[0],
            "fitted_range": (int(self.table.games[self.table.games >= FIRST_FITTED].iloc[0]), int(last.games)),
            "innovation_rate": last.lines / last.games,
            "final_innovation_rate": last.innovation_rate,
        }


def heaps(blocks: list[Block], popularity: Tally) -> Heaps:
    """Count the distinct lines at ten times a decade, the last being the end of the sequence."""
    total = game_count(blocks)
    times = np.unique(np.rint(np.geomspace(1, total, round(_POINTS_A_DECADE * np.log10(total)) + 1)).astype(np.int64))
    lines = fold(partial(_new_lines_before, times), blocks, operator.add, "Counting new lines")
    columns = {
        "games": times,
        "lines": lines,
        "shuffled": [_lines_expected(popularity, total, drawn) for drawn in times],
        "innovation_rate": np.diff(lines, prepend=0) / np.diff(times, prepend=0),
    }
    return Heaps(pd.DataFrame(columns))


def _new_lines_before(times: np.ndarray, block: Block) -> np.ndarray:
    return np.flatnonzero(block.read("new")["new"]).searchsorted(times - block.start)


def _lines_expected(popularity: Tally, total: int, drawn: int) -> float:
    """The mean number of distinct lines in `drawn` random games; each line is missed with hypergeometric chance."""
    others = total - popularity.values
    log_missed = _log_arrangements(others, drawn) - _log_arrangements(np.array(total), drawn)
    return float(popularity.counts @ -np.expm1(log_missed))


def _log_arrangements(games: np.ndarray, drawn: int) -> np.ndarray:
    """ln(games! / (games - drawn)!), through the beta function, which keeps its digits for a billion games."""
    return np.where(games >= drawn, gammaln(drawn) - betaln(np.maximum(games - drawn, 0) + 1, drawn), -np.inf)
