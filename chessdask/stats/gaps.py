"""The gaps between events: their mean, burstiness and memory, for one series or for millions at once.

Times are integers in ascending order. Many series are held back to back, and series i is rows
`offsets[i]:offsets[i + 1]`; none may be empty. Whatever is undefined for a series is NaN.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from chessdask.jit import kernel
from chessdask.stats.tally import Tally

MIN_EVENTS = 30  # below this, B and a Weibull fit are mostly noise
_TALLIED_BELOW = 1024  # longer gaps seldom repeat, so they are listed one by one


class GapSums(NamedTuple):
    """All that the moments of the gaps depend on, for each of many series. A lone event has end gaps of 0."""

    events: np.ndarray
    first_time: np.ndarray
    last_time: np.ndarray
    first_gap: np.ndarray
    last_gap: np.ndarray
    squares: np.ndarray  # the sum of squared gaps
    products: np.ndarray  # the sum of each gap times the next


class GapLists(NamedTuple):
    """The gaps of many series in no particular order: `values[j]` occurs `counts[j]` times, and may be listed again."""

    values: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray

    def tally(self, series: int) -> Tally:
        rows = slice(self.offsets[series], self.offsets[series + 1])
        return Tally.of(self.values[rows], self.counts[rows])


@dataclass(frozen=True)
class Gaps:
    """The gaps of one series. `earlier + later` joins two stretches of it, and gives what the whole would."""

    sums: GapSums
    tally: Tally

    @classmethod
    def of(cls, times: np.ndarray) -> Self:
        offsets = np.array([0, len(times)] if len(times) else [0])
        gaps = list_gaps(times, offsets)
        return cls(sum_gaps(times, offsets), Tally.of(gaps.values, gaps.counts))

    def __add__(self, later: Self) -> Self:
        if not self.events or not later.events:
            return self if self.events else later
        both = GapSums(*np.concatenate([self.sums, later.sums], axis=1))
        seam = (later.sums.first_time - self.sums.last_time).astype(np.int64)
        values = np.concatenate([self.tally.values, seam, later.tally.values])
        counts = np.concatenate([self.tally.counts, [1], later.tally.counts])
        return type(self)(join_sums(both, np.array([0, 2])), Tally.of(values, counts))

    @property
    def events(self) -> int:
        return int(self.sums.events.sum())

    def delayed(self, delay: int) -> Self:
        """The same events, all `delay` later."""
        sums = self.sums._replace(first_time=self.sums.first_time + delay, last_time=self.sums.last_time + delay)
        return type(self)(sums, self.tally)

    def statistics(self) -> dict[str, float]:
        """The columns of `gap_statistics`, as plain numbers."""
        columns = gap_statistics(self.sums).items()
        return {name: column.item() if self.events else np.nan for name, column in columns} | {"events": self.events}


def sum_gaps(times: np.ndarray, offsets: np.ndarray) -> GapSums:
    return GapSums(*_sum_gaps(as_times(times), as_times(offsets)))


def list_gaps(times: np.ndarray, offsets: np.ndarray) -> GapLists:
    return GapLists(*_list_gaps(as_times(times), as_times(offsets)))


def as_times(values: np.ndarray) -> np.ndarray:
    """The one array type that the kernels are compiled for."""
    return np.require(values, np.int64, ["C", "W"])


def _seams(pieces: GapSums, offsets: np.ndarray) -> np.ndarray:
    """The gap that leads into each piece from the piece before it; 0 where a series starts."""
    gaps = np.append(0.0, pieces.first_time[1:] - pieces.last_time[:-1])
    gaps[offsets[:-1]] = 0
    return gaps


def join_lists(lists: GapLists, pieces: GapSums, offsets: np.ndarray) -> GapLists:
    """As `join_sums`, for the lists of the same pieces."""
    inner = np.setdiff1d(np.arange(len(pieces.events)), offsets, assume_unique=True)
    places = lists.offsets[inner]
    values = np.insert(lists.values, places, _seams(pieces, offsets)[inner])
    return GapLists(
        values, np.insert(lists.counts, places, 1), lists.offsets[offsets] + np.searchsorted(inner, offsets)
    )


def join_sums(pieces: GapSums, offsets: np.ndarray) -> GapSums:
    """Join consecutive pieces into whole series; `offsets` says which pieces make each one."""
    first, last = offsets[:-1], offsets[1:] - 1
    seam_before = _seams(pieces, offsets)
    seam_after = np.append(seam_before[1:], 0.0)
    alone = pieces.events == 1
    closing_gap = np.where(alone, seam_before, pieces.last_gap)
    products = pieces.products + seam_before * pieces.first_gap + closing_gap * seam_after
    return GapSums(
        events=np.add.reduceat(pieces.events, first),
        first_time=pieces.first_time[first],
        last_time=pieces.last_time[last],
        first_gap=np.where(alone, seam_after, pieces.first_gap)[first],
        last_gap=closing_gap[last],
        squares=np.add.reduceat(pieces.squares + seam_before**2, first),
        products=np.add.reduceat(products, first),
    )


def gap_statistics(runs: GapSums, offsets: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """Each series' `events`, `mean_gap`, `burstiness` (B), `finite_burstiness` and `memory` (M).

    With `offsets`, a series is several unbroken runs, and the time between one run and the next is not a gap.
    `events` is always one more than the number of gaps.
    """

    def pooled(values: np.ndarray) -> np.ndarray:
        return values if offsets is None else np.add.reduceat(values, offsets[:-1])

    gaps, pairs = pooled(runs.events - 1), pooled(np.maximum(runs.events - 2, 0))
    total, squares = pooled(runs.last_time - runs.first_time), pooled(runs.squares)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = total / gaps
        variation = np.sqrt(_variance(mean, squares / gaps)) / mean
        # M correlates each run's gaps less the last with its gaps less the first.
        earlier, later = (total - pooled(runs.last_gap)) / pairs, (total - pooled(runs.first_gap)) / pairs
        spread = _variance(earlier, pooled(runs.squares - runs.last_gap**2) / pairs)
        spread *= _variance(later, pooled(runs.squares - runs.first_gap**2) / pairs)
        covariance = pooled(runs.products) / pairs - earlier * later
        return {
            "events": gaps.astype(np.int64) + 1,
            "mean_gap": mean,
            "burstiness": burstiness(variation),
            "finite_burstiness": finite_burstiness(variation, gaps + 1),
            "memory": np.where((spread > 0) & (pairs > 1), covariance / np.sqrt(spread), np.nan),
        }


def burstiness(variation: np.ndarray) -> np.ndarray:
    """B, from the gaps' standard deviation over their mean: -1 if regular, 0 for a Poisson process, at most 1."""
    return (variation - 1) / (variation + 1)


def finite_burstiness(variation: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Kim and Jo's B, which keeps those three values however few the events."""
    above, below = np.sqrt(events + 1.0), np.sqrt(events - 1.0)
    return (above * variation - below) / ((above - 2.0) * variation + below)


def shuffled_burstiness(events: np.ndarray, games: int) -> tuple[np.ndarray, np.ndarray]:
    """About the mean and standard deviation of B, were the events spread at random over `games` ordinal times.

    Whole-number gaps make the mean negative. The deviation is the delta method's, for a fixed number of events.
    """
    variation = np.sqrt((1 - events / games) * (events - 2) / events)
    return burstiness(variation), 2 * variation / ((1 + variation) ** 2 * np.sqrt(events))


def poisson_time(games: np.ndarray | float, events: np.ndarray | float, p: np.ndarray | float) -> np.ndarray:
    """The mean gap of a line that is copied without memory, when a share `p` of all games start a new line."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(games, events * (1 - p))


def _variance(mean: np.ndarray, mean_square: np.ndarray) -> np.ndarray:
    variance = mean_square - mean**2
    return np.where(variance < 1e-13 * mean_square, 0.0, variance)  # equal gaps leave only rounding error


@kernel
def _sum_gaps(times: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    sums = np.empty((7, len(offsets) - 1))
    for series in range(len(offsets) - 1):
        start, stop = offsets[series], offsets[series + 1]
        gap = squares = products = 0.0
        for event in range(start + 1, stop):
            previous, gap = gap, float(times[event] - times[event - 1])
            squares += gap * gap
            products += gap * previous
        sums[0, series] = stop - start
        sums[1, series] = times[start]
        sums[2, series] = times[stop - 1]
        sums[3, series] = times[start + 1] - times[start] if stop - start > 1 else 0
        sums[4, series] = gap
        sums[5, series] = squares
        sums[6, series] = products
    return sums


@kernel
def _list_gaps(times: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values = np.empty(len(times), np.int64)
    counts = np.empty(len(times), np.int64)
    list_offsets = np.empty(len(offsets), np.int64)
    listed_at = np.empty(_TALLIED_BELOW, np.int64)
    for gap in range(_TALLIED_BELOW):
        listed_at[gap] = -1
    list_offsets[0] = listed = 0
    for series in range(len(offsets) - 1):
        for event in range(offsets[series] + 1, offsets[series + 1]):
            gap = times[event] - times[event - 1]
            if 0 <= gap < _TALLIED_BELOW:
                if listed_at[gap] >= list_offsets[series]:  # places in earlier series are stale, so need no clearing
                    counts[listed_at[gap]] += 1
                    continue
                listed_at[gap] = listed
            values[listed], counts[listed] = gap, 1
            listed += 1
        list_offsets[series + 1] = listed
    return values[:listed], counts[:listed], list_offsets
