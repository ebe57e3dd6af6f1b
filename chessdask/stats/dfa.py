"""Detrended fluctuation analysis (DFA) in chunks that merge exactly: `Windows` -> `Fluctuations` -> H."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.stats.dfa_kernels import PIECE_FIELDS, Ends, room_for_sums, scan, splice
from chessdask.stats.lanes import WIDTH, aligned_zeros

SMALLEST_SCALE = 10
FEWEST_WINDOWS = 10
SHORTEST_SERIES = 200  # which has four default scales
LONG_RANGE = 1000  # the scale that parts H at short range from H at long range
_FEWEST_LONG_SCALES = 8  # windows are few out there, so a slope needs most of a decade
_SCALES_A_DECADE = 10
_ROUNDING = 1e-14  # the F that rounding alone can give a constant series, for each unit of its value and of scale
_VALUES_A_SLICE = 2**17  # stays in the processor's cache, yet is enough work to hide a call from Python


def default_scales(length: int) -> np.ndarray:
    """Ten whole numbers a decade, from 10 to a tenth of the series. A shorter series has the first few of them."""
    if length < SHORTEST_SERIES:
        raise NotEnoughDataError(f"DFA needs a series of at least {SHORTEST_SERIES} points, and this has {length}")
    steps = np.arange(_SCALES_A_DECADE * len(str(length)))
    scales = np.rint(SMALLEST_SCALE * 10 ** (steps / _SCALES_A_DECADE)).astype(np.int64)
    return scales[scales * FEWEST_WINDOWS <= length]


def default_lengths(length: int) -> np.ndarray:
    """The lengths at which to follow H as a series grows: 1,000, 2,000, 5,000, 10,000, ... and its own."""
    round_lengths = [digit * 10**power for power in range(3, len(str(length))) for digit in (1, 2, 5)]
    return np.array([*(shorter for shorter in round_lengths if shorter < length), length], np.int64)


@dataclass(frozen=True)
class Fluctuations:
    """The result of DFA: F at each scale. For several series, `fluctuation` and all that follows has a row each."""

    scales: np.ndarray
    fluctuation: np.ndarray
    order: int
    length: int

    @property
    def hurst(self) -> Any:
        """The least-squares slope of ln F on ln scale, over `fitted_range`. NaN for a series that never varies."""
        return self._logs() @ self._slope_weights()

    @property
    def fitted_range(self) -> tuple[int, int]:
        """The smallest and the largest scale."""
        return int(self.scales[0]), int(self.scales[-1])

    @property
    def reaches_long_range(self) -> bool:
        """Whether there are enough scales from 1,000 up to give a slope of their own."""
        return int(np.count_nonzero(self.scales >= LONG_RANGE)) >= _FEWEST_LONG_SCALES

    @property
    def local_slopes(self) -> np.ndarray:
        """The slope around each scale, fitted to it and two neighbours on either side. A power law keeps it level."""
        spans = [self._at(slice(max(index - 2, 0), index + 3)) for index in range(len(self.scales))]
        return np.stack([span.hurst for span in spans], axis=-1)

    def between(self, smallest: float = 0, largest: float = np.inf) -> "Fluctuations":
        """The same result on a narrower range of scales: `result.between(1000).hurst` is H at long range."""
        inside = (self.scales >= smallest) & (self.scales <= largest)
        if inside.sum() < 2:
            raise NotEnoughDataError(f"a slope needs two scales, and {inside.sum()} lie from {smallest} to {largest}")
        return self._at(inside)

    def of(self, series: int | slice) -> "Fluctuations":
        """One or some of several series."""
        return Fluctuations(self.scales, self.fluctuation[series], self.order, self.length)

    def typical(self) -> "Fluctuations":
        """The geometric mean of several series' F, whose slopes are the means of theirs."""
        return Fluctuations(self.scales, np.exp(self._logs().mean(axis=0)), self.order, self.length)

    def _at(self, chosen: slice | np.ndarray) -> "Fluctuations":
        return Fluctuations(self.scales[chosen], self.fluctuation[..., chosen], self.order, self.length)

    def _logs(self) -> np.ndarray:
        return np.log(np.where(self.fluctuation > 0, self.fluctuation, np.nan))

    def _slope_weights(self) -> np.ndarray:
        centred = np.log(self.scales) - np.log(self.scales).mean()
        return centred / (centred @ centred)


class Windows:
    """The squared residuals in the DFA windows of a stretch of some series, measured side by side.

    Windows are aligned to position 0 of the whole series, wherever the stretch starts. Residuals are kept apart by
    the first of `lengths` that holds their window, so one pass gives F for each of those beginnings of the series.
    Rounding errors grow with a series' distance from zero, so shift one that lies far from it.
    """

    def __init__(self, series: int, scales: np.ndarray, lengths: np.ndarray, start: int = 0) -> None:
        self.series, self.start, self.stop = series, int(start), int(start)
        self.scales, self.lengths = np.array(scales, np.int64), np.array(lengths, np.int64)
        slots = (-(-series // WIDTH), len(scales))
        self._ends = Ends(*aligned_zeros(2, *slots, PIECE_FIELDS, WIDTH))
        self._closed = aligned_zeros(len(lengths), *slots, 2, WIDTH)
        self._magnitude = np.zeros(series)

    @classmethod
    def by_length(cls, series: int, length: int, start: int = 0) -> "Windows":
        """With the default scales and lengths for series of `length` points in all."""
        return cls(series, default_scales(length), default_lengths(length), start)

    def extend(self, count: int, values: Callable[[slice], np.ndarray]) -> "Windows":
        """Take in the next `count` points. `values(rows)` makes a few of them at a time, as [row, series]."""
        groups = self._closed.shape[1]
        rows_a_slice = max(_VALUES_A_SLICE // (groups * WIDTH), 2048)
        padded, sums = aligned_zeros(min(count, rows_a_slice), groups * WIDTH), room_for_sums(self.scales[0])
        stage_ends = [int(length) - self.stop for length in self.lengths if 0 < length - self.stop < count]
        for first, last in pairwise(sorted({*range(0, count, rows_a_slice), *stage_ends, count})):
            block = values(slice(first, last))
            self._magnitude = np.maximum(self._magnitude, np.abs(block[0, : self.series]))
            if block.shape[1] % WIDTH:
                padded[: len(block), : self.series] = block
                block = padded[: len(block)]
            block = np.require(block, np.float64, ["C", "W"]).reshape(last - first, groups, WIDTH)
            stage = self.lengths.searchsorted(self.stop + len(block))
            scan(block, self.stop, self.scales, self._ends, self._closed[stage], sums)
            self.stop += len(block)
        return self

    def look_up(self, table: np.ndarray, rows: np.ndarray) -> "Windows":
        """Take in the points `table[rows]`, without building them all at once."""
        padded = np.pad(table, [(0, 0), (0, -self.series % WIDTH)])
        return self.extend(len(rows), lambda part: padded.take(rows[part], axis=0))

    def merge(self, later: "Windows") -> "Windows":
        """This stretch followed by the next. Neither is changed."""
        if later.start != self.stop:
            raise ValueError(f"a stretch that stops at {self.stop} cannot go on at {later.start}")
        merged = deepcopy(self)
        at_seam = np.zeros_like(self._closed[0])
        splice(merged._ends, deepcopy(later._ends), merged.scales, at_seam)  # a copy is never read-only
        window_ends = (self.stop // self.scales + 1) * self.scales
        stages = self.lengths.searchsorted(np.minimum(window_ends, self.lengths[-1]))
        merged._closed += later._closed
        merged._closed[stages, :, np.arange(len(self.scales))] += at_seam.swapaxes(0, 1)
        merged.stop, merged._magnitude = later.stop, np.maximum(self._magnitude, later._magnitude)
        return merged

    def fluctuations(self, order: int = 1) -> Fluctuations:
        """F of the whole series, at every scale."""
        return self._finish(len(self.lengths) - 1, order)

    def fluctuations_by_length(self, order: int = 1) -> list[Fluctuations]:
        """F of the series' first so many points, for each of `lengths`, up to a tenth of that length."""
        return [
            self._finish(stage, order).between(largest=length // FEWEST_WINDOWS)
            for stage, length in enumerate(self.lengths)
        ]

    def _finish(self, stage: int, order: int) -> Fluctuations:
        check_order(order)
        length = int(self.lengths[stage])
        if self.start > 0 or self.stop < length:
            raise ValueError(f"points {self.start} to {self.stop} are not the first {length}")
        squares = self._closed[: stage + 1, :, :, order - 1].sum(axis=0).swapaxes(1, 2).reshape(-1, len(self.scales))
        points = np.maximum(length // self.scales * self.scales, 1)
        fluctuation = np.sqrt(np.maximum(squares[: self.series], 0) / points)
        fluctuation[fluctuation < _ROUNDING * np.outer(self._magnitude, self.scales)] = 0
        return Fluctuations(self.scales, fluctuation, order, length)


def merge_each(earlier: list[Windows], later: list[Windows]) -> list[Windows]:
    """`Windows.merge` for a task that measures several things at once."""
    return [first.merge(second) for first, second in zip(earlier, later, strict=True)]


def check_order(order: int) -> None:
    if not isinstance(order, int | np.integer) or order not in (1, 2):
        raise ChessdaskError(f"the order of DFA must be 1 or 2, not {order!r}")
