"""Detrended fluctuation analysis of a user's own series, in memory or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import dask
import numpy as np

from chessdask.engine.tasks import fold, run_delayed
from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.stats.dfa import Fluctuations, Windows, check_order, default_scales

_POINTS_A_TASK = 2**22
_MERGE_FAN_IN = 8
_ROUNDING_OF_A_LINE = 1e-4


def dfa(x: Any, scales: Sequence[int] | np.ndarray | None = None, order: int = 1) -> Fluctuations:
    """Measure long-range memory in a series: H is 0.5 without any, and above that if the series is persistent.

    x:      a one-dimensional NumPy, Dask, Zarr or xarray array. Dask and Zarr arrays are read a chunk at a time, and
            give the same answer however they are chunked.
    scales: window lengths; by default ten a decade, from 10 to a tenth of the series.
    order:  of the polynomial removed from each window of the cumulated series, 1 or 2. Windows are disjoint and cut
            from the start; what remains at the end is dropped.

    The result has `scales`, `fluctuation`, `hurst`, `fitted_range`, `local_slopes` and `between(smallest, largest)`.
    Raises ChessdaskError for a series that is too short, is constant, or holds NaN or infinity.
    """
    check_order(order)
    series = _as_array(x)
    length = int(series.shape[0])
    chosen = default_scales(length) if scales is None else _checked_scales(scales, length, order)
    plan = _Plan(chosen, length, origin=float(np.asarray(series[:1])[0]))
    if isinstance(series, np.ndarray):
        windows = plan.measure(0, series)
    else:
        windows = _measure_lazy(plan, series) if dask.is_dask_collection(series) else _measure_stored(plan, series)
    result = windows.fluctuations(order).of(0)
    if not np.isfinite(result.fluctuation).all():
        raise ChessdaskError("The series' values are too large to be squared. Rescale it.")
    # A straight line has an F of order 1 that grows as the scale squared, and only rounding errors at order 2.
    flat = result.fluctuation <= _ROUNDING_OF_A_LINE * windows.fluctuations(1).fluctuation[0] / chosen**2.0
    if flat.any():
        raise ChessdaskError(f"The series is constant or all trend in windows of {chosen[flat][0]}, so it has no H.")
    return result


@dataclass(frozen=True)
class _Plan:
    scales: np.ndarray
    length: int
    origin: float  # subtracted from the series, which changes no F but keeps its digits

    def measure(self, start: int, chunk: np.ndarray) -> Windows:
        windows = Windows(1, self.scales, np.array([self.length]), start)
        return windows.extend(len(chunk), partial(self._shifted, start, chunk))

    def _shifted(self, start: int, chunk: np.ndarray, rows: slice) -> np.ndarray:
        points = np.ma.filled(chunk[rows].astype(np.float64, copy=False), np.nan)
        if not (finite := np.isfinite(points)).all():
            raise ChessdaskError(
                f"The series holds NaN or infinity, at position {start + rows.start + finite.argmin()}."
            )
        return (points - self.origin)[:, np.newaxis]


def _as_array(x: Any) -> Any:
    if hasattr(x, "dims"):  # xarray
        x = x.data
    if hasattr(x, "to_dask_array"):  # a column of a Dask frame
        x = x.to_dask_array()
    series = x if hasattr(x, "chunks") else np.asanyarray(x)
    if series.ndim != 1 or series.dtype.kind not in "biuf":
        raise ChessdaskError(f"DFA needs one series of real numbers, not {series.dtype} of shape {series.shape}.")
    return series.copy().compute_chunk_sizes() if np.isnan(series.shape[0]) else series


def _checked_scales(scales: Sequence[int] | np.ndarray, length: int, order: int) -> np.ndarray:
    given = np.asarray(scales)
    if given.ndim != 1 or given.dtype.kind not in "iuf" or not (given == np.round(given)).all():
        raise ChessdaskError("The scales must be a list of whole numbers.")
    distinct = np.unique(given)
    if len(distinct) < 2:
        raise ChessdaskError("A slope needs at least two different scales.")
    if distinct[0] < order + 2:
        raise ChessdaskError(f"At order {order} a scale must be at least {order + 2}, not {distinct[0]}.")
    if distinct[-1] > length:
        raise NotEnoughDataError(f"The series is too short for a scale of {distinct[-1]}: it has {length} points.")
    return distinct.astype(np.int64)


def _measure_stored(plan: _Plan, series: Any) -> Windows:
    (stored_points,) = series.chunks or (1,)
    step = max(_POINTS_A_TASK // stored_points, 1) * stored_points
    spans = [slice(start, start + step) for start in range(0, plan.length, step)]
    return fold(partial(_measure_span, plan, series), spans, Windows.merge, "DFA")


def _measure_span(plan: _Plan, series: Any, span: slice) -> Windows:
    return plan.measure(span.start, series[span])


def _measure_lazy(plan: _Plan, series: Any) -> Windows:
    starts = np.cumsum([0, *series.chunks[0][:-1]]).tolist()
    parts = list(map(dask.delayed(plan.measure), starts, series.to_delayed()))
    while len(parts) > 1:
        neighbours = [parts[first : first + _MERGE_FAN_IN] for first in range(0, len(parts), _MERGE_FAN_IN)]
        parts = [dask.delayed(reduce)(Windows.merge, group) for group in neighbours]
    return run_delayed(parts, "DFA")[0]
