"""Fitting Cattuto's model to a sequence of lines: p by counting, and tau_c by maximum likelihood."""

import math
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.models.growth.likelihood import log_likelihood_gain

MIN_REPEATS = 100
# The model contains Yule-Simon as a limit, so some tau_c nearly always gains a little. At any one tau_c, a sequence
# with no memory gains this much with probability under exp(-5).
MIN_GAIN = 5.0

_INTERVAL_DROP = 1.92  # half the 95% point of chi-square with one degree of freedom
_GRID_STEP = 0.7  # in ln(1 + tau_c), where the likelihood is smooth enough to interpolate
_GRID_REACH = 30  # at this many times the sequence's length, the kernel is flat to 3%
_STENCIL = 8  # grid points behind each interpolated value
_POINTS_PER_STEP = 500


@dataclass(frozen=True)
class CattutoFit:
    """The fitted parameters of Cattuto's model.

    `p` is distinct lines over length. `tau_c` is in steps, and infinite when the sequence shows no memory; `interval`
    is its 95% likelihood interval, which is then a lower bound. `gain` is the best log-likelihood less Yule-Simon's,
    and `gains` is that difference at each tau_c of `grid`.
    """

    p: float
    tau_c: float
    interval: tuple[float, float]
    gain: float
    grid: np.ndarray = field(repr=False, compare=False)
    gains: np.ndarray = field(repr=False, compare=False)

    @property
    def finite(self) -> bool:
        return math.isfinite(self.tau_c)

    def __str__(self) -> str:
        if not self.finite:
            return f"p = {self.p:.3g}, no finite tau_c"
        return f"p = {self.p:.3g}, tau_c = {self.tau_c:.4g} (95%: {self.interval[0]:.4g} to {self.interval[1]:.4g})"


def fit_cattuto(line_ids: ArrayLike) -> CattutoFit:
    """Fit Cattuto's model to line labels (integers or text) in time order, in time linear in their number."""
    lines = number_lines(line_ids)
    distinct = int(lines.max(initial=-1)) + 1
    if distinct < 2 or len(lines) - distinct < MIN_REPEATS:
        raise NotEnoughDataError(
            f"fitting tau_c needs two distinct lines and {MIN_REPEATS} repeats of a line; "
            f"got {distinct:,} distinct among {len(lines):,}"
        )
    log_grid = np.arange(0, math.log(_GRID_REACH * len(lines)) + _GRID_STEP, _GRID_STEP)
    gains = log_likelihood_gain(lines, np.expm1(log_grid))
    tau_c, interval, gain = _peak(*_interpolate(log_grid, gains))
    return CattutoFit(distinct / len(lines), tau_c, interval, gain, np.expm1(log_grid), gains)


def number_lines(line_ids: ArrayLike) -> np.ndarray:
    """Labels of any kind as int32 ids, numbered from 0 in order of first appearance."""
    labels = np.asarray(line_ids)
    if labels.ndim != 1:
        raise ChessdaskError(f"line ids must be one sequence; got an array of shape {labels.shape}")
    if labels.dtype.kind == "f" and not np.all(np.isfinite(labels) & (labels == np.floor(labels))):
        raise ChessdaskError("line ids must be whole numbers or text; got NaN, infinite or fractional values")
    try:
        column = pa.array(labels, from_pandas=True)
    except pa.ArrowException:
        raise ChessdaskError("line ids must be all whole numbers or all text") from None
    if column.null_count:
        raise ChessdaskError(f"line ids may not be missing; {column.null_count:,} are")
    return column.dictionary_encode().indices.to_numpy(zero_copy_only=False, writable=True)


def _interpolate(log_grid: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A fine grid of tau_c and its gains, by a polynomial through the nearest points within each step.

    Local polynomials keep the steep side of the likelihood from leaking errors into its flat side.
    """
    steps = np.arange(len(gains) - 1)
    firsts = np.clip(steps - _STENCIL // 2 + 1, 0, len(gains) - _STENCIL)
    nodes = np.arange(_STENCIL)
    coefficients = np.polynomial.polynomial.polyfit(nodes, gains[firsts + nodes[:, None]], _STENCIL - 1)
    within = np.arange(_POINTS_PER_STEP)[:, None] / _POINTS_PER_STEP
    fine = np.polynomial.polynomial.polyval(steps - firsts + within, coefficients, tensor=False)
    return np.expm1(log_grid[steps] + within * _GRID_STEP).T.ravel(), fine.T.ravel()


def _peak(grid: np.ndarray, gains: np.ndarray) -> tuple[float, tuple[float, float], float]:
    """tau_c, its interval and its gain."""
    gain = max(float(gains.max()), 0.0)
    plausible = grid[gains >= gain - _INTERVAL_DROP]
    lowest = float(plausible[0] if len(plausible) else grid[-1])
    if gain < MIN_GAIN or plausible[-1] == grid[-1]:
        return math.inf, (lowest, math.inf), gain
    return float(grid[gains.argmax()]), (lowest, float(plausible[-1])), gain
