"""The interval plots that the report is made of."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from chessdask.report import Plot, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LOG_ODDS = "effect of a win (log odds)"

_ROW_HEIGHT, _FRAME_HEIGHT, _WIDTH = 0.14, 0.8, 3.5  # inches
_LABEL_WIDTH = 18  # characters


def size_for(rows: float) -> tuple[float, float]:
    """The size of a plot with this many lines of text down its side."""
    return _WIDTH, max(1.9, _FRAME_HEIGHT + _ROW_HEIGHT * rows)


def spread(draws: np.ndarray) -> dict[str, Any]:
    """The mean and the central 66% and 95% along the last axis, under the names that `draw_intervals` reads."""
    low, low66, high66, high = np.quantile(draws, [0.025, 0.17, 0.83, 0.975], axis=-1)
    return {"mean": draws.mean(axis=-1), "low": low, "low66": low66, "high66": high66, "high": high}


def interval_plot(
    name: str, caption: str, rows: pd.DataFrame, xlabel: str, marks: tuple[str, str] | None = None
) -> Plot:
    """A `spread` on each line, labelled by the index. `marks` names a column to mark as well, and its legend."""
    lines = sum(len(label.splitlines()) for label in _shortened(rows.index)) + 2 * bool(marks)
    return Plot(name, caption, partial(_draw_rows, rows, xlabel, marks), size_for(lines))


def _draw_rows(rows: pd.DataFrame, xlabel: str, marks: tuple[str, str] | None, ax: Axes) -> None:
    draw_intervals(rows, np.arange(len(rows)), ax)
    if marks:
        ax.plot(
            rows[marks[0]], np.arange(len(rows)), label=marks[1], **style.points("model", marker="|", ms=8, mew=1.5)
        )
    label_rows(rows.index, xlabel, ax, legend=bool(marks))


def draw_intervals(
    rows: Any, heights: np.ndarray, ax: Axes, role: str | int = "data", label: str | None = None
) -> None:
    """Means with thin 95% intervals, and thick 66% ones where `rows` has them."""
    ax.hlines(heights, rows["low"], rows["high"], color=style.colour(role), linewidth=0.8)
    if "low66" in rows:
        ax.hlines(heights, rows["low66"], rows["high66"], color=style.colour(role), linewidth=2)
    ax.plot(rows["mean"], heights, label=label, **style.points(role))


def label_rows(labels: Sequence[str] | pd.Index, xlabel: str, ax: Axes, legend: bool = False) -> None:
    """Name the lines from the top down, mark zero if it is in view, and put any legend above them."""
    low, high = ax.get_xlim()
    if low < 0 < high:
        ax.axvline(0, zorder=0, **style.line("guide"))
    ax.set_yticks(range(len(labels)), _shortened(labels))
    ax.tick_params(axis="y", length=0)
    ax.set(xlabel=xlabel, ylim=(len(labels) - 0.4, -0.6))
    if legend:
        ax.set_title(" ")  # keeps a line free
        ax.legend(loc="lower right", bbox_to_anchor=(1.05, 1), ncols=3, columnspacing=0.9, handletextpad=0.3)


def _shortened(labels: Sequence[str] | pd.Index) -> list[str]:
    return [textwrap.fill(str(label), _LABEL_WIDTH, max_lines=2, placeholder="…") for label in labels]
