"""Plots as matplotlib figures.

Ticks and measuring text are what make matplotlib slow. So there are few ticks, none of them in mathtext, and margins
come from counting characters, where a layout engine would draw everything twice.
"""

import io
import math
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, offset_copy

from chessdask.errors import ChessdaskError
from chessdask.report import style
from chessdask.report.plots import Plot

_COLUMNS = 2
_MOST_TICKS = 6
# Lengths in inches.
_CHARACTER_WIDTH = 0.066
_WIDEST_TICK_LABEL = 2.2  # a longer name is cut off, and leaves room for the axes
_LINE_HEIGHT = 0.14
_TICK_LENGTH = 0.11
_EDGE = 0.06
_RIGHT_MARGIN = 0.2

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_SETTINGS_LOCK = threading.RLock()  # matplotlib's settings are global


@contextmanager
def _house_style() -> Iterator[None]:
    with _SETTINGS_LOCK, matplotlib.rc_context(style.SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's own fonts draw an SVG's text
        yield


class StyledFigure(Figure):
    """A figure that keeps the house style when saved, and shows itself in Jupyter without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with _house_style():
            super().savefig(*args, **kwargs)

    def file_contents(self, file_format: str) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format=file_format, metadata=_UNDATED.get(file_format))
        return file.getvalue()

    def _repr_svg_(self) -> str:
        return self.file_contents("svg").decode()


def figure_of(plots: Sequence[Plot]) -> StyledFigure:
    """Draw the plots in rows, each at its own size."""
    rows = [plots[first : first + _COLUMNS] for first in range(0, len(plots), _COLUMNS)]
    heights = [max(plot.size[1] for plot in row) for row in rows]
    width, top = max(sum(plot.size[0] for plot in row) for row in rows), sum(heights)
    with _house_style():
        figure = StyledFigure(figsize=(width, top))
        for row, height in zip(rows, heights, strict=True):
            left = 0.0
            for plot in row:
                _draw_panel(plot, figure, Bbox.from_bounds(left, top - plot.size[1], *plot.size))
                left += plot.size[0]
            top -= height
    return figure


def _draw_panel(plot: Plot, figure: Figure, inches: Bbox) -> None:
    if plot.draw is None:
        raise ChessdaskError(f"The figure {plot.name} was loaded from files; run the analysis to redraw it.")
    ax = figure.add_axes((0, 0, 1, 1))
    plot.draw(ax)
    _finish(ax)
    left, bottom, right, top = _make_margins(ax, figure)
    inside = Bbox.from_extents(inches.x0 + left, inches.y0 + bottom, inches.x1 - right, inches.y1 - top)
    ax.set_position(inside.transformed(figure.dpi_scale_trans - figure.transFigure))


def _finish(ax: Axes) -> None:
    for panel in (ax, *ax.child_axes):
        _thin_ticks(panel.xaxis)
        _thin_ticks(panel.yaxis)
    if ax.get_legend() is None and ax.get_legend_handles_labels()[0]:
        ax.legend()


def _thin_ticks(axis: Axis) -> None:
    """Replace matplotlib's own choice of ticks, and keep any that the plot chose."""
    axis.set_minor_locator(ticker.NullLocator())
    locator, formatter = axis.get_major_locator(), axis.get_major_formatter()
    if isinstance(locator, ticker.LogLocator):
        axis.set_major_locator(_LogTicks())
    elif isinstance(locator, ticker.AutoLocator):
        axis.set_major_locator(ticker.MaxNLocator(_MOST_TICKS - 1, steps=[1, 2, 5, 10]))
    if isinstance(formatter, ticker.LogFormatter):
        axis.set_major_formatter(_LogLabels())


class _LogTicks(ticker.Locator):
    """Powers of ten, or round numbers where the axis spans too few of those."""

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for leading_digits in ((1,), (1, 3), (1, 2, 5)):
            candidates = (digit * 10.0**decade for decade in decades for digit in leading_digits)
            ticks = [tick for tick in candidates if low <= tick <= high]
            if len(ticks) >= 3:
                return ticks[:: math.ceil(len(ticks) / _MOST_TICKS)]
        return [tick for tick in ticker.MaxNLocator(4).tick_values(low, high) if low <= tick <= high]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        logarithmic = ticker.LogLocator()
        logarithmic.set_axis(self.axis)
        return logarithmic.nonsingular(v0, v1)


class _LogLabels(ticker.Formatter):
    """Plain numbers, or powers of ten throughout if any number would be long."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if all(value == 0 or 0.001 <= abs(value) < 10_000 for value in values):
            return [f"{value:g}" for value in values]
        return list(map(_as_power, values))


def _as_power(value: float) -> str:
    leading, exponent = f"{value:.2e}".split("e")
    if int(exponent) in (0, 1):
        return f"{value:g}"
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if float(leading) == 1 else f"{float(leading):g}·{power}"


def _make_margins(ax: Axes, figure: Figure) -> tuple[float, float, float, float]:
    """Pin the axis labels beyond the ticks, and return the room needed at the left, bottom, right and top."""
    widest = max((len(line) for label in _tick_labels(ax.yaxis) for line in label.splitlines()), default=0)
    tallest = max((_height(label) for label in _tick_labels(ax.xaxis)), default=0)
    beside = _TICK_LENGTH + min(widest * _CHARACTER_WIDTH, _WIDEST_TICK_LABEL) + _EDGE
    below = _TICK_LENGTH + tallest
    ax.yaxis.set_label_coords(0, 0.5, offset_copy(ax.transAxes, figure, x=-beside))
    ax.xaxis.set_label_coords(0.5, 0, offset_copy(ax.transAxes, figure, y=-below))
    top = max(_height(ax.get_title(place)) for place in ("left", "center")) + _LINE_HEIGHT
    return beside + _height(ax.get_ylabel()) + _EDGE, below + _height(ax.get_xlabel()) + _EDGE, _RIGHT_MARGIN, top


def _tick_labels(axis: Axis) -> list[str]:
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _height(text: str) -> float:
    return len(text.splitlines()) * _LINE_HEIGHT
