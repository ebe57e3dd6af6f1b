"""The figures of the growth analysis, each drawn from one of its tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from chessdask.analyses.growth.comparison import GAMES
from chessdask.analyses.growth.measures import QUANTITIES
from chessdask.analyses.growth.settings import MODELS, GapMatch
from chessdask.analyses.nulls import NULL_LOOKS, PLAYED_LOOK
from chessdask.models.growth.fit import MIN_GAIN
from chessdask.report import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SYMBOLS = {"p": "p", "tau_c": "τc", "n0": "n₀"}
MOST_CURVES = 6

_MODEL_ROLES = {"cattuto": "model", "yule_simon": "rival"}
_ORDER_LOOKS = {"played": PLAYED_LOOK, **NULL_LOOKS}


def parameter_text(value: float) -> str:
    return "∞" if np.isinf(value) else f"{round(value):,}" if value >= 100 else f"{value:.3g}"


def setting_text(parameters: dict[str, float]) -> str:
    return ", ".join(f"{SYMBOLS[name]} = {parameter_text(value)}" for name, value in parameters.items())


def draw_likelihood(likelihood: pd.DataFrame, ax: Axes) -> None:
    for order, (label, role) in _ORDER_LOOKS.items():
        rows = likelihood[likelihood.order == order]
        ax.semilogx(1 + rows.tau_c, rows.gain, label=label, **style.line(role))
    ax.axhline(0, **style.line("guide"))
    top = max(likelihood.gain.max(), 2 * MIN_GAIN)
    # Far from its peak a curve falls thousands of times as far as it rose. The room above is the legend's.
    ax.set(xlabel="1 + τc (games)", ylabel="log-likelihood over Yule-Simon", ylim=(-0.5 * top, 1.7 * top))
    ax.legend(loc="upper right")


def draw_gap_match(match: GapMatch, ax: Axes) -> None:
    finite = np.isfinite(match.tried)
    x, (low, median, high) = 1 + match.tried[finite], (edge[finite] for edge in match.band)
    ax.fill_between(x, low, high, **style.band("model"))
    ax.semilogx(x, median, label=MODELS["cattuto"], **style.line("model"))
    ax.axhline(match.mean_gap, label=GAMES, **style.line("data"))
    ax.set(xlabel="1 + τc (games)", ylabel=QUANTITIES["mean_gap"])


def draw_popularity(popularity: pd.DataFrame, ax: Axes) -> None:
    ax.set(xscale="log", yscale="log", xlabel="popularity k (games on a line)", ylabel="share of lines, P(k)")
    _draw_sources(popularity[popularity.value > 0], "popularity", ax)


def draw_formula(curves: pd.DataFrame, ax: Axes) -> None:
    ax.loglog(curves.popularity, curves.density, label="Cattuto, simulated", **style.points("model"))
    ax.loglog(curves.popularity, curves.fitted, label="Eq. 3, fitted Ω", **style.line("fit"))
    ax.loglog(curves.popularity, curves.published, label="Eq. 3, published Ω", **style.line("paper"))
    ax.set(xlabel="popularity k (games on a line)", ylabel="share of lines, P(k)")


def draw_hurst(hurst: pd.DataFrame, rule: str, ax: Axes) -> None:
    ax.axhline(0.5, **style.line("guide"))
    _draw_sources(hurst[hurst.rule == rule], "length", ax)
    ax.set(xscale="log", xlabel="length of the series (games)", ylabel=QUANTITIES[f"hurst_{rule}"])


def draw_gaps(gaps: pd.DataFrame, ax: Axes) -> None:
    ax.set(xscale="log", yscale="log", xlabel="gap τ (games)", ylabel="\N{MINUS SIGN}ln P(gap > τ)")
    _draw_sources(gaps[gaps.value > 0], "gap", ax)


def draw_sweep(bands: pd.DataFrame, quantity: str, swept: list[str], ax: Axes) -> None:
    """One quantity along the first swept parameter, with a curve for each of the first settings of the others."""
    along, *others = swept
    rows = bands[bands.quantity == quantity]
    values = np.unique(rows[along])  # spaced evenly, since they may include both 0 and infinity
    curves = list(rows.groupby(others, sort=False)) if others else [((), rows)]
    for number, (setting, unsorted) in enumerate(curves[:MOST_CURVES]):
        curve, places = unsorted.sort_values(along), np.arange(len(values))
        label = setting_text(dict(zip(others, setting, strict=True))) or "model"
        ax.fill_between(places, curve.low, curve.high, **style.band(number + 1))
        ax.plot(places, curve["median"], label=label, **style.points(number + 1, linestyle="-"))
    if "observed" in rows:
        ax.axhline(rows.observed.iloc[0], label=GAMES, **style.line("data"))
    ticks = np.arange(0, len(values), len(values) // 7 + 1)
    ax.set_xticks(ticks, list(map(parameter_text, values[ticks])))
    ax.set(xlabel=SYMBOLS[along], ylabel=QUANTITIES[quantity])


def _draw_sources(curves: pd.DataFrame, x: str, ax: Axes) -> None:
    for source, rows in curves.groupby("source", sort=False):
        if source == GAMES:
            ax.plot(rows[x], rows.value, label=GAMES, zorder=3, **style.points("data"))
        else:
            role = _MODEL_ROLES[source]
            ax.fill_between(rows[x], rows.low.where(rows.low > 0), rows.high, **style.band(role))
            ax.plot(rows[x], rows.value, label=MODELS[source], **style.line(role))
