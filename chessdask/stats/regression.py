"""A straight line by least squares."""

import math
from typing import NamedTuple

import numpy as np


class StraightLine(NamedTuple):
    slope: float
    intercept: float
    slope_error: float  # the standard error, were the points independent
    r_squared: float
    unexplained: float  # the sum of squared residuals


def fit_line(x: np.ndarray, y: np.ndarray) -> StraightLine:
    """Fit three or more points. With fewer, every field is NaN."""
    if len(x) < 3:
        return StraightLine(*[math.nan] * len(StraightLine._fields))
    x_mean, y_mean = float(x.mean()), float(y.mean())
    dx, dy = x - x_mean, y - y_mean
    slope = float(dx @ dy / (dx @ dx))
    unexplained = float(np.sum((dy - slope * dx) ** 2))
    return StraightLine(
        slope=slope,
        intercept=y_mean - slope * x_mean,
        slope_error=math.sqrt(unexplained / (len(x) - 2) / (dx @ dx)),
        r_squared=1 - unexplained / float(dy @ dy) if dy.any() else math.nan,
        unexplained=unexplained,
    )
