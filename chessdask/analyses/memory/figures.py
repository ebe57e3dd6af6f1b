"""The memory analysis's plots. Each draws one of its tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from chessdask.analyses.memory.heaps import FIRST_FITTED, Heaps
from chessdask.analyses.nulls import NULL_LOOKS, PLAYED_LOOK
from chessdask.report import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SEQUENCES = {"games": PLAYED_LOOK, **NULL_LOOKS}


def draw_fluctuation(fluctuation: pd.DataFrame, ax: Axes) -> None:
    _draw_sequences(fluctuation, "scale", "fluctuation", ax)
    ax.set(xscale="log", yscale="log", xlabel="window length (games)", ylabel="fluctuation F")


def draw_local_slopes(fluctuation: pd.DataFrame, ax: Axes) -> None:
    _draw_sequences(fluctuation, "scale", "local_slope", ax)
    _mark_no_memory(ax)
    _leave_room_for_legend(ax)
    ax.set(xscale="log", xlabel="window length (games)", ylabel="local slope of ln F")


def draw_by_length(by_length: pd.DataFrame, ax: Axes) -> None:
    rows = by_length[by_length.rule == "gar"]
    _draw_sequences(rows, "length", "hurst", ax)
    played = rows[rows.sequence == "games"]
    ax.fill_between(played.length, played.hurst - played.sd, played.hurst + played.sd, **style.band("data"))
    _mark_no_memory(ax)
    _leave_room_for_legend(ax)
    ax.set(xscale="log", xlabel="length of the series (games)", ylabel="Hurst exponent H (GAR)")


def draw_by_depth(by_depth: pd.DataFrame, ax: Axes) -> None:
    ax.errorbar(by_depth.depth, by_depth.hurst, by_depth.sd, **style.points("data", linestyle="-"))
    _mark_no_memory(ax)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="depth (plies)", ylabel="Hurst exponent H (UAR)")


def draw_by_rating(by_rating: pd.DataFrame, ax: Axes) -> None:
    for shift, sequence in ((-0.06, "games"), (0.06, "within_player")):
        rows, (label, role) = by_rating[by_rating.sequence == sequence], _SEQUENCES[sequence]
        ax.errorbar(np.arange(len(rows)) + shift, rows.hurst, rows.sd, label=label, **style.points(role))
    _mark_no_memory(ax)
    _leave_room_for_legend(ax)
    ax.set_xticks(range(len(rows)), [f"{band.rating_from} to\n{band.rating_below - 1}" for band in rows.itertuples()])
    ax.set(xlim=(-0.5, len(rows) - 0.5), xlabel="players' mean rating", ylabel="Hurst exponent H (GAR)")


def draw_heaps(heaps: Heaps, ax: Axes) -> None:
    table, (exponent, log_factor) = heaps.table, heaps.fit()
    fitted = table.games[table.games >= FIRST_FITTED]
    ax.loglog(table.games, table.lines, label="as played", **style.points("data"))
    ax.loglog(table.games, table.shuffled, label="all shuffled", **style.line("null"))
    ax.loglog(fitted, np.exp(log_factor) * fitted**exponent, label=f"exponent {exponent:.2f}", **style.line("fit"))
    ax.set(xlabel="games so far", ylabel="distinct lines")


def _draw_sequences(table: pd.DataFrame, x: str, y: str, ax: Axes) -> None:
    for sequence, (label, role) in _SEQUENCES.items():
        rows = table[table.sequence == sequence]
        look = style.points(role, linestyle="-", zorder=3) if sequence == "games" else style.line(role)
        ax.plot(rows[x], rows[y], label=label, **look)


def _leave_room_for_legend(ax: Axes) -> None:
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, top + 0.35 * (top - bottom))


def _mark_no_memory(ax: Axes) -> None:
    ax.axhline(0.5, **style.line("guide"))
