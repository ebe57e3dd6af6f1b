"""The figures of `bursts`. Each function draws one panel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from chessdask.report import style
from chessdask.stats.tally import Tally
from chessdask.stats.weibull import cumulative_hazard

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 60  # of a distribution, which may have thousands of distinct gaps
_CURVES = {
    ("players", "renumbered"): "by players, time renumbered",
    ("players", "database"): "by players, whole database's clock",
    ("time", "database"): "in time order",
}


class FittedGaps(NamedTuple):
    label: str
    gaps: Tally
    beta: float
    tau_0: float


def draw_hazards(series: list[FittedGaps], unit: str, ax: Axes) -> None:
    """The paper's Figs. 5 and 6, where a Weibull distribution is a straight line of slope beta."""
    for role, (label, gaps, beta, tau_0) in enumerate(series):
        x, hazard = cumulative_hazard(gaps)
        shown = np.unique(np.searchsorted(x, np.geomspace(x[0], x[-1], _POINTS)).clip(max=len(x) - 1))
        ax.loglog(x[shown], hazard[shown], label=f"{label}: β = {beta:.2f}", **style.points(role))
        ends = x[[0, -1]]
        ax.loglog(ends, (ends / tau_0) ** beta, **style.line("fit", linewidth=0.8))
        # Without memory, gaps of this mean would be geometric.
        rate = -np.log1p(-gaps.total / (gaps.values @ gaps.counts))
        within = np.clip(ends, hazard[0] / rate / 2, 2 * hazard[-1] / rate)
        last = role == len(series) - 1
        ax.loglog(within, rate * within, label="no memory: β = 1" if last else None, **style.line("null"))
    ax.set(xlabel=f"gap τ ({unit})", ylabel="\N{MINUS SIGN}ln P(gap > τ)")


def draw_events(series: pd.DataFrame, ax: Axes) -> None:
    """A player's events so far, against their games so far: bursts are the steep stretches."""
    shown = np.unique(np.linspace(0, len(series) - 1, 500).astype(int))
    ax.plot(shown + 1, series["favourite"].cumsum().iloc[shown], label="favourite line", **style.line("data"))
    ax.plot([0, len(series)], [0, series["favourite"].sum()], label="at an even rate", **style.line("null"))
    ax.set(xlabel="the player's games so far", ylabel="games on the line so far")


def draw_plane(samples: Mapping[str, pd.DataFrame], labels: Mapping[str, str], ax: Axes) -> None:
    """Goh and Barabási's plane, with a point for each player on each clock."""
    for role, (clock, players) in enumerate(samples.items()):
        if len(players):
            points = players[f"{clock}_memory"], players[f"{clock}_finite_burstiness"]
            ax.plot(*points, label=labels[clock], **_cloud(role, len(players)))
    ax.axhline(0, **style.line("guide"))
    ax.axvline(0, ymax=0.78, **style.line("guide"))
    ax.set(xlabel="memory coefficient M", ylabel="finite-size B")
    _make_room_for_legend(ax)


def draw_against_null(players: pd.DataFrame, clock: str, ax: Axes) -> None:
    null, observed = players[f"{clock}_null_finite_burstiness"], players[f"{clock}_finite_burstiness"]
    bursty = players[f"{clock}_bursty"]
    for role, label, rows in (("null", "not shown to be bursty", ~bursty), ("data", "bursty", bursty)):
        if rows.any():
            ax.plot(null[rows], observed[rows], label=label, **_cloud(role, len(players)))
    middle = null.median()
    ax.axline((middle, middle), slope=1, **style.line("guide"))
    ax.set(xlabel="finite-size B with openings permuted", ylabel="finite-size B")
    _make_room_for_legend(ax)


def draw_aggregation(table: pd.DataFrame, column: str, label: str, memoryless: float, ax: Axes) -> None:
    """The paper's Fig. 7."""
    for role, ((order, clock), name) in enumerate(_CURVES.items()):
        curve = table[(table["order"] == order) & (table["clock"] == clock)]
        ax.plot(curve["games"], curve[column], label=name, **style.points(role, linestyle="-", linewidth=0.8))
    ax.axhline(memoryless, **style.line("guide"))
    ax.set(xlabel="games in the growing database", ylabel=label, xlim=(0, None))
    _make_room_for_legend(ax)
    ax.locator_params(axis="x", nbins=5)


def draw_players_added(table: pd.DataFrame, ax: Axes) -> None:
    for role, order, label in ((0, "players", "by players"), (2, "time", "in time order")):
        curve = table[(table["order"] == order) & (table["clock"] == "database") & (table["players"] > 0)]
        ax.semilogy(curve["games"], curve["players"], label=label, **style.points(role, linestyle="-", linewidth=0.8))
    ax.set(xlabel="games in the growing database", ylabel="players added", xlim=(0, None))
    ax.locator_params(axis="x", nbins=5)


def _cloud(role: style.Role, count: int) -> dict[str, Any]:
    return style.points(role) if count < 50 else style.points(role, markersize=2.2, alpha=0.6, markeredgewidth=0.5)


def _make_room_for_legend(ax: Axes) -> None:
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.3 * (high - low))
    ax.legend(loc="upper left")
