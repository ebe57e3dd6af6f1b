"""What the report says about fitting: tau_c by likelihood beside its nulls, and the paper's own two fits."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chessdask.analyses.growth import figures
from chessdask.analyses.growth.chapters import Chapter
from chessdask.analyses.growth.comparison import GAMES, Comparison
from chessdask.analyses.growth.figures import parameter_text
from chessdask.analyses.growth.settings import GapMatch
from chessdask.analyses.growth.window import Window
from chessdask.analyses.nulls import NULLS
from chessdask.models.growth.fit import MIN_GAIN, CattutoFit
from chessdask.models.growth.popularity_formula import PUBLISHED_OMEGA, PopularityFormula
from chessdask.report import Plot, Section
from chessdask.report.values import readable

_ORDERS = {"played": "as played", **NULLS}


def likelihood_chapter(window: Window, null_fits: dict[str, CattutoFit]) -> Chapter:
    fits = {"played": window.fit, **null_fits}
    curves = [pd.DataFrame({"order": order, "tau_c": fit.grid, "gain": fit.gains}) for order, fit in fits.items()]
    likelihood = pd.concat(curves, ignore_index=True)
    peaks = pd.DataFrame(
        [(order, fit.tau_c, *fit.interval, fit.gain) for order, fit in fits.items()],
        columns=["order", "tau_c", "low", "high", "gain"],
    )
    shown = pd.DataFrame(
        [(_ORDERS[order], _tau_c_text(fit), fit.gain) for order, fit in fits.items()],
        columns=["order of the games", "τc (95% interval)", "log-likelihood gain"],
    )
    caption = "How much better each τc explains the repeats than no memory does."
    section = Section(
        "How far back do openings get copied?",
        _likelihood_finding(window, null_fits),
        notes=_likelihood_notes(window),
        plots=[Plot("likelihood", caption, partial(figures.draw_likelihood, likelihood))],
        tables={"τc as played and under the nulls": shown},
    )
    first_date, last_date = window.dates
    summary = {
        "window": {"games": window.variety.games, "of": window.available, "from": first_date, "to": last_date},
        "lines": window.variety.lines,
        "p": window.fit.p,
        **_fit_summary(window.fit),
        "nulls": {null: _fit_summary(fit) for null, fit in null_fits.items()},
    }
    return Chapter(section, summary, {"tau_c": peaks, "likelihood": likelihood})


def gap_match_chapter(match: GapMatch, likeliest: CattutoFit) -> Chapter:
    """Its tau_c takes the likelihood's place in the summary."""
    if match.interval:
        low, high = map(parameter_text, match.interval)
        width = f"but that gap lies inside the model's band for values from {low} to {high}"
    else:
        width = "though that gap lies outside the model's band at every value tried"
    caption = "The top line's mean gap in Cattuto's model: median and band at each τc."
    section = Section(
        "The paper's fit of τc",
        f"Matching the top line's mean gap of {readable(match.mean_gap)} games, as the paper does, gives "
        f"τc = {parameter_text(match.tau_c)}, {width}.",
        notes=[
            "The mean gap depends far more on n₀ than on τc, so it says little about τc. Here n₀ is held fixed, and "
            "the ensemble below uses the matched τc."
        ],
        plots=[Plot("gap_match", caption, partial(figures.draw_gap_match, match))],
    )
    summary = {
        "tau_c": match.tau_c,
        "finite_tau_c": math.isfinite(match.tau_c),
        "tau_c_interval": match.interval,
        "likelihood": _fit_summary(likeliest),
    }
    return Chapter(section, summary, {"gap_match": pd.DataFrame({"tau_c": match.tried, **match.band._asdict()})})


def formula_chapter(comparison: Comparison, popularity: pd.DataFrame) -> Chapter:
    """Eq. 3 fitted to Cattuto's ensemble, as in the paper, and to the games."""
    title, model = "The paper's formula for popularity", comparison.ensembles.models[0]
    occupied = popularity[(popularity.value > 0) & (popularity.source != "yule_simon")]
    bins = {name: (rows.popularity.to_numpy(), rows.value.to_numpy()) for name, rows in occupied.groupby("source")}
    if "cattuto" not in bins or not 0 < model.p < 1 or min(len(k) for k, _ in bins.values()) < 2:
        reason = "Eq. 3 needs Cattuto's model, a p between 0 and 1, and lines of differing popularity."
        return Chapter(Section(title, reason, headline=False))
    formula = PopularityFormula(model, comparison.ensembles.length)
    fits = {source: _omega_fit(formula, *points) for source, points in bins.items()}
    (k, density), own = bins["cattuto"], fits["cattuto"]
    curves = pd.DataFrame({"popularity": k, "density": density}).assign(
        fitted=formula.density(k, own["omega"]), published=formula.density(k, PUBLISHED_OMEGA)
    )
    finding = (
        f"Eq. 3 comes closest to Cattuto's model at Ω = {readable(own['omega'])}, where it is typically off by a "
        f"factor of {readable(own['misfit'])}; at the published Ω = {PUBLISHED_OMEGA} the factor is "
        f"{readable(own['published_misfit'])}."
    )
    if GAMES in fits:
        finding += f" For the games it is {readable(fits[GAMES]['misfit'])}, at Ω = {readable(fits[GAMES]['omega'])}."
    plot = Plot("formula", "Eq. 3 as printed, beside the model it describes.", partial(figures.draw_formula, curves))
    note = "Ω is fitted by least squares on ln P(k). The factor is exp of the root mean square residual; 1 is exact."
    return Chapter(Section(title, finding, [note], [plot], headline=False), {"formula": fits}, {"formula": curves})


def _omega_fit(formula: PopularityFormula, k: np.ndarray, density: np.ndarray) -> dict[str, float]:
    omega = formula.fit_omega(k, density)
    misfit, published = (float(formula.misfit(k, density, value)) for value in (omega, PUBLISHED_OMEGA))
    return {"omega": omega, "misfit": misfit, "published_misfit": published}


def _fit_summary(fit: CattutoFit) -> dict[str, Any]:
    return {"tau_c": fit.tau_c, "finite_tau_c": fit.finite, "tau_c_interval": fit.interval, "gain": fit.gain}


def _tau_c_text(fit: CattutoFit) -> str:
    low, high = map(parameter_text, fit.interval)
    return f"{parameter_text(fit.tau_c)} ({low} to {high})" if fit.finite else "no finite τc"


def _window_text(window: Window) -> str:
    games, available = window.variety.games, window.available
    return f"the first {games:,} of {available:,} games" if games < available else f"all {games:,} games"


def _likelihood_finding(window: Window, null_fits: dict[str, CattutoFit]) -> str:
    fit, where = window.fit, f"Over {_window_text(window)}"
    if not fit.finite:
        return (
            f"{where} there is no finite τc: recent openings recur no more than old ones "
            f"(log-likelihood gain {fit.gain:.1f}, where {MIN_GAIN:g} would count)."
        )
    shuffled, turnover = null_fits["shuffled"], null_fits["within_player"]
    low, high = map(parameter_text, fit.interval)
    finding = (
        f"{where}, recent openings recur more than old ones, over a span of τc = {parameter_text(fit.tau_c)} games "
        f"(95% interval {low} to {high}); a full shuffle gives {_tau_c_text(shuffled)}. "
    )
    if not turnover.finite:
        return finding + "Turnover of White's players does not explain it: permuting their own openings leaves none."
    return finding + (
        f"Turnover of players alone, with each White player's openings permuted, gives "
        f"τc = {parameter_text(turnover.tau_c)} and {turnover.gain / fit.gain:.0%} of the gain in log-likelihood."
    )


def _likelihood_notes(window: Window) -> list[str]:
    return [
        f"The window is {_window_text(window)} in time order, from {window.dates[0]} to "
        f"{window.dates[1]}. They hold {window.variety.lines:,} lines, so the innovation rate is "
        f"p = {readable(window.fit.p)}. Each null reorders all the games, and is fitted on a window of that length.",
        "In Cattuto's model a game copies the one x games back with weight 1 / (τc + x), so a small τc means a strong "
        "preference for recent games. Yule-Simon is its limit for infinite τc and can never have the higher "
        f"likelihood; a gain under {MIN_GAIN:g} counts as none. The interval assumes that the model is true.",
    ]
