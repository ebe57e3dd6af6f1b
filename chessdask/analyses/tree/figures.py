"""The tree's figures: the paper's Figs. 1 and 2, a panel each."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from chessdask.analyses.tree.statistics import TreeStatistics, continuing
from chessdask.report import style
from chessdask.report.values import with_error
from chessdask.stats.power_law import fit_binned, log_binned
from chessdask.stats.tally import Tally

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PAPER_EXPONENTS = {1: 1.10, 2: 1.29, 3: 1.47, 4: 1.59}
STEEPEST_DRAWN = 5
_DEPTH_LABEL = "depth d (plies)"
_LINES_DRAWN = 12
_LARGEST_DISC = 260  # square points, for a line that every game plays


def draw_main_lines(top_lines: pd.DataFrame, depth: int, ax: Axes) -> None:
    """The most played lines of one depth, and those that lead to them."""
    leaves = [tuple(san.split()) for san in top_lines.loc[top_lines["depth"] == depth, "san"][:_LINES_DRAWN]]
    shares = dict(zip((tuple(san.split()) for san in top_lines["san"]), top_lines["share"], strict=True)) | {(): 1.0}
    leaves.sort(key=lambda leaf: [(-shares.get(leaf[: ply + 1], 0), leaf[ply]) for ply in range(depth)])
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, leaf in enumerate(leaves):
        for ply in range(depth + 1):
            rows.setdefault(leaf[:ply], []).append(row)
    places = {line: (len(line), -(spanned[0] + spanned[-1]) / 2) for line, spanned in rows.items()}
    edges = [point for line in places if line for point in (places[line[:-1]], places[line], (np.nan, np.nan))]
    ax.plot(*np.transpose(edges), color=style.colour("guide"), linewidth=0.6, zorder=1)
    areas = [_LARGEST_DISC * shares.get(line, 0) for line in places]
    across, up = np.transpose(list(places.values()))
    ax.scatter(across, up, s=areas, color=style.colour("data"), linewidths=0, zorder=2)
    for (line, (x, y)), area in zip(places.items(), areas, strict=True):
        if len(line) == depth:
            ax.text(x + 0.15, y, f"{line[-1]}  {shares[line]:.1%}", fontsize=7, va="center")
        elif line:
            ax.text(x, y + 0.1 + np.sqrt(area) / 26, line[-1], fontsize=7, ha="center")
    ax.set(xlabel=_DEPTH_LABEL, xticks=range(depth + 1), yticks=[], xlim=(-0.3, depth + 1))
    ax.set_ylim(0.3 - _LINES_DRAWN / 2 - len(leaves) / 2, 0.8 + _LINES_DRAWN / 2 - len(leaves) / 2)
    ax.spines["left"].set_visible(False)


def draw_popularity(tree: TreeStatistics, ax: Axes) -> None:
    for depth in PAPER_EXPONENTS:
        if depth <= tree.deepest:
            _draw_power_law(tree.strata[depth].popularity, f"d = {depth}", depth - 1, ax)


def draw_pooled(tree: TreeStatistics, ax: Axes) -> None:
    _draw_power_law(tree.pooled, f"d = 1 to {tree.deepest}", "data", ax)
    k, density = log_binned(tree.pooled)
    middle = len(k) // 2
    ax.plot(k, density[middle] * (k / k[middle]) ** -2.0, label="Zipf's law, exponent 2", **style.line("null"))
    ax.legend(loc="lower left")


def _draw_power_law(popularity: Tally, label: str, role: style.Role, ax: Axes) -> None:
    k, density = log_binned(popularity)
    fit = fit_binned(popularity)
    if np.isfinite(fit.exponent):
        label += f": {with_error(fit.exponent, fit.error)}"
        ax.plot(k, fit.scale * k**-fit.exponent, **style.line(role, linewidth=0.7))
    ax.plot(k, density, label=label, **style.points(role))
    if ax.get_xscale() != "log":
        ax.set(xscale="log", yscale="log", xlabel="popularity k (games on a line)", ylabel="share of lines, P(k)")


def draw_exponents(tree: TreeStatistics, ax: Axes) -> None:
    """The wild exponents of the last depths, where lines are hardly ever repeated, would flatten all the others."""
    fitted = tree.depths.dropna(subset="exponent")
    fitted = fitted[fitted[["exponent", "mle_exponent"]].max(axis=1) < STEEPEST_DRAWN]
    depth = fitted["depth"]
    for label, value, error, role in (
        ("binned fit", fitted["exponent"], fitted["exponent_error"], "data"),
        ("likelihood fit", fitted["mle_exponent"], fitted["mle_error"], "model"),
    ):
        ax.fill_between(depth, value - error, value + error, **style.band(role))
        ax.plot(depth, value, label=label, **style.points(role))
    ax.plot(*zip(*PAPER_EXPONENTS.items(), strict=True), label="the paper's games", **style.points("paper", mfc="none"))
    ax.set(xlabel=_DEPTH_LABEL, ylabel="exponent of P(k)")
    ax.legend(loc="upper left")


def draw_branching(tree: TreeStatistics, ax: Axes) -> None:
    ax.plot(tree.depths["depth"], tree.depths["branching"], **style.points("data", linestyle="-"))
    ax.axhline(1, **style.line("guide"))
    ax.set(xlabel=_DEPTH_LABEL, ylabel="branching ratio")


def draw_line_counts(tree: TreeStatistics, ax: Axes) -> None:
    for column, label, look in (
        ("games", "games", style.line("null")),
        ("lines", "distinct lines", style.points("data")),
        ("repeated_lines", "lines played twice or more", style.points("model")),
    ):
        present = tree.depths[tree.depths[column] > 0]
        ax.plot(present["depth"], present[column], label=label, **look)
    ax.set(xlabel=_DEPTH_LABEL, ylabel="number at that depth", yscale="log")
    ax.set_ylim(top=ax.get_ylim()[1] ** 1.3)  # room for the legend
    ax.legend(loc="upper left")


def draw_variance(tree: TreeStatistics, ax: Axes) -> None:
    for column, label, look in (
        ("branch_variance", "all lines", style.points("null")),
        ("continuing_variance", "lines that go on", style.points("data")),
    ):
        present = tree.depths[tree.depths[column] > 0]
        ax.plot(present["depth"], present[column], label=label, **look)
    for regime, role in zip(tree.regimes, ("fit", "model"), strict=False):
        ends = np.array([regime.first_depth, regime.last_depth])
        label = f"decay rate {with_error(regime.rate, regime.rate_error)}"
        ax.plot(ends, regime.scale * np.exp(-regime.rate * ends), label=label, **style.line(role))
    ax.set(xlabel=_DEPTH_LABEL, ylabel="variance of branches per line", yscale="log")


def draw_branches(tree: TreeStatistics, depths: list[int], ax: Axes) -> None:
    for role, depth in enumerate(depths):
        branches = continuing(tree.strata[depth].branches)
        ax.plot(branches.values, branches.at_least() / branches.total, label=f"d = {depth}", **style.points(role))
    ax.set(xlabel="branches b", ylabel="share of lines with b or more", yscale="log")
