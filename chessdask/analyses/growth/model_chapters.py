"""What the report says about the ensembles: the verdict, popularity, H against length, gaps, and sweeps."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import pandas as pd

from chessdask.analyses.growth import figures
from chessdask.analyses.growth.bands import SIGNIFICANCE, Verdict, coverage, judged_quantities
from chessdask.analyses.growth.chapters import Chapter
from chessdask.analyses.growth.comparison import Comparison
from chessdask.analyses.growth.figures import MOST_CURVES, SYMBOLS, parameter_text, setting_text
from chessdask.analyses.growth.measures import ASSIGNMENTS, QUANTITIES
from chessdask.analyses.growth.settings import MODELS, Given
from chessdask.report import Answer, Plot, Section
from chessdask.report.values import counted, readable
from chessdask.stats.assignments import RULES
from chessdask.stats.gaps import MIN_EVENTS

_SWEEP_QUANTITIES = ("mean_gap", "exponent", "hurst_par", "hurst_gar")
_MOST_ROWS = 30
_TERMS = (
    "In both models a game opens a new line with chance p, and otherwise copies an earlier game. H is the Hurst "
    "exponent, 0.5 without memory, of each game's popularity (PAR) or of a Gaussian (GAR) or uniform (UAR) value for "
    "its line. The top line's gaps have a burstiness B of about 0 and a Weibull β of 1 if it does not come in bursts."
)
_MECHANISMS = {
    "cattuto": "Cattuto's model, which favours recent games",
    "yule_simon": "the Yule-Simon model, which copies all games alike",
}
_SURVIVORS = {
    (): "Not fully: the games depart from both models.",
    ("cattuto",): "Only the model that favours recent games survives.",
    ("yule_simon",): "Only the model without memory survives.",
    ("cattuto", "yule_simon"): "It may: neither model is ruled out.",
}
_SOURCE = "The paper is Schaigorodsky, Perotti and Billoni, PLoS ONE 11(12) e0168213 (2016)."


def verdict_chapter(comparison: Comparison, given: Given) -> Chapter:
    ensembles = comparison.ensembles
    described = [
        f"{MODELS[name]} ({setting_text(asdict(model))})"
        for name, model in zip(comparison.names, ensembles.models, strict=True)
    ]
    if not comparison.games:
        title, finding = "The ensembles", f"Ran {' and '.join(described)}, {_runs_text(comparison)} each."
    elif len(set(ensembles.models)) == 1:
        title = "Do the models fit?"
        finding = f"Without memory the two models are one. {described[-1]} {_verdict_text(comparison.verdicts[-1])}."
    else:
        title = "Do the models fit?"
        sentences = zip(described, map(_verdict_text, comparison.verdicts), strict=True)
        finding = " ".join(f"{model} {verdict}." for model, verdict in sentences)
    section = Section(
        title,
        finding,
        notes=[_TERMS, _band_note(comparison), *_parameter_notes(comparison, given), _SOURCE],
        tables={"Median and band of each ensemble": _side_by_side(comparison, judged_quantities(comparison.paper))},
        answer=_answer(comparison) if comparison.games else None,
    )
    summary = {
        **_shared_summary(comparison),
        "n0": ensembles.models[0].n0,
        "models": {name: _model_summary(comparison, index) for index, name in enumerate(comparison.names)},
    }
    return Chapter(section, summary, {"settings": comparison.settings, "bands": comparison.bands})


def popularity_chapter(comparison: Comparison) -> Chapter:
    popularity = comparison.curves("density")
    caption = "How many lines have each popularity (the paper's Fig. 3). Shading is an ensemble's band."
    plot = Plot("popularity", caption, partial(figures.draw_popularity, popularity))
    section = Section("Popularity in the models", _quantity_text(comparison, "exponent"), plots=[plot], headline=False)
    return Chapter(section, tables={"popularity": popularity})


def hurst_chapter(comparison: Comparison) -> Chapter:
    hurst = comparison.curves("hurst")
    # The paper's three panels are drawn on request. UAR only repeats GAR, and a short series shows no trend.
    drawn = RULES if comparison.paper else ("par", "gar") if hurst.length.max() >= 10 * hurst.length.min() else ()
    plots = [
        Plot(
            f"hurst_{rule}",
            f"H by {rule.upper()} as the series grows (the paper's Fig. 4{panel}).",
            partial(figures.draw_hurst, hurst, rule),
        )
        for rule, panel in zip(RULES, "abc", strict=True)
        if rule in drawn and hurst.value[hurst.rule == rule].notna().any()
    ]
    note = (
        f"H comes from linear DFA on scales from 10 to a tenth of the length. GAR and UAR are means over {ASSIGNMENTS} "
        "random assignments. Under PAR a growing database has a trend, which can lift H above 0.5 with no memory."
    )
    section = Section("Memory in the models", _quantity_text(comparison, "hurst_gar"), [note], plots, headline=False)
    return Chapter(section, tables={"hurst_by_length": hurst})


def gaps_chapter(comparison: Comparison) -> Chapter:
    gaps, title = comparison.curves("hazard"), "Bursts in the models"
    if not (gaps.value > 0).any():
        reason = f"The top line has fewer than {MIN_EVENTS} games, or no gap longer than one."
        return Chapter(Section(title, reason, headline=False))
    suffix, method = ("_paper", "the paper's trimmed regression") if comparison.paper else ("", "maximum likelihood")
    quantities = ["p", f"beta{suffix}", f"tau_0{suffix}", "mean_gap", "poisson_time", "burstiness", "top_share"]
    caption = "Gaps between games on the top line (the paper's Fig. 5). A straight line of slope 1 has no bursts."
    section = Section(
        title,
        _quantity_text(comparison, f"beta{suffix}"),
        notes=[
            f"β and τ₀ are fitted by {method}. Gaps are whole numbers, so a line without bursts has B just below 0."
        ],
        plots=[Plot("gaps", caption, partial(figures.draw_gaps, gaps))],
        tables={"The paper's Table 1, with bands": _side_by_side(comparison, quantities)},
        headline=False,
    )
    return Chapter(section, tables={"gaps": gaps})


def sweep_chapter(comparison: Comparison, given: Given) -> Chapter:
    settings, bands = comparison.settings, comparison.bands
    over = " and ".join(SYMBOLS[name] for name in given.swept)
    finding = f"Swept {over} over {len(settings):,} settings, with {_runs_text(comparison)} each."
    summary = _shared_summary(comparison) | {"sweep": comparison.ensembles.axes, "settings": len(settings)}
    if comparison.games:
        summary["settings_that_fit"] = settings.fits.sum()
        finding += f" The games lie inside every band of {counted(settings.fits.sum(), 'setting')}."
    along = sorted(given.swept, key=lambda name: -len(getattr(given, name)))
    is_cut = len(settings) > MOST_CURVES * len(getattr(given, along[0]))
    caption = "Median and band at each setting" + (f"; the first {MOST_CURVES} curves." if is_cut else ".")
    plots = [Plot(name, caption, partial(figures.draw_sweep, bands, name, along)) for name in _SWEEP_QUANTITIES]
    shown = pd.DataFrame({SYMBOLS[name]: settings[name].map(parameter_text) for name in SYMBOLS})
    for name in _SWEEP_QUANTITIES:
        shown[QUANTITIES[name]] = _band_cells(bands[bands.quantity == name])
    heading = "Every setting" if len(shown) <= _MOST_ROWS else f"The first {_MOST_ROWS} settings"
    section = Section("The sweep", finding, [_band_note(comparison)], plots, {heading: shown.head(_MOST_ROWS)})
    return Chapter(section, summary, {"settings": settings, "bands": bands})


def _shared_summary(comparison: Comparison) -> dict[str, Any]:
    summary: dict[str, Any] = {"length": comparison.ensembles.length, "replicates": comparison.ensembles.replicates}
    if comparison.games:
        summary["observed"] = dict(zip(QUANTITIES, comparison.games.statistics, strict=True))
    return summary


def _model_summary(comparison: Comparison, index: int) -> dict[str, Any]:
    bands = comparison.bands[comparison.bands.model == comparison.names[index]]
    verdict = asdict(comparison.verdicts[index]) if comparison.games else {}
    by_quantity = bands.set_index("quantity")[["low", "median", "high"]].to_dict("index")
    return asdict(comparison.ensembles.models[index]) | verdict | {"bands": by_quantity}


def _runs_text(comparison: Comparison) -> str:
    return f"{comparison.ensembles.replicates:,} runs of {comparison.ensembles.length:,} games"


def _answer(comparison: Comparison) -> Answer:
    verdicts = dict(zip(comparison.names, comparison.verdicts, strict=True))
    survivors = tuple(name for name in MODELS if name in verdicts and not _is_ruled_out(verdicts[name]))
    misses = "; ".join(
        f"{_MECHANISMS[name]}, misses {len(verdict.outside)} of {len(verdict.inside) + len(verdict.outside)}"
        for name, verdict in verdicts.items()
    )
    runs = comparison.ensembles.replicates
    return Answer(
        "Does copying earlier games explain the openings?",
        _SURVIVORS[survivors],
        f"Measures of the games are set against the usual range of {runs:,} simulations. {misses[0].upper()}"
        f"{misses[1:]}. A true model would miss about {1 - coverage(runs):.0%}.",
    )


def _is_ruled_out(verdict: Verdict) -> bool:
    return not verdict.fits and verdict.p_value <= SIGNIFICANCE


def _verdict_text(verdict: Verdict) -> str:
    judged, missed = len(verdict.inside) + len(verdict.outside), ", ".join(map(QUANTITIES.__getitem__, verdict.outside))
    if verdict.fits:
        return f"fits: the games lie inside all {judged} of its bands"
    misses = f"the games lie outside {len(verdict.outside)} of its {judged} bands ({missed})"
    if _is_ruled_out(verdict):
        return f"does not fit: {misses}"
    return f"is neither confirmed nor ruled out: {misses}, but some of its own runs stray as far"


def _band_note(comparison: Comparison) -> str:
    share = coverage(comparison.ensembles.replicates)
    note = f"Each ensemble is {_runs_text(comparison)}. One more run falls inside a band {share:.0%} of the time."
    if not comparison.games:
        return note
    return note + (
        " A star marks a band that the games lie outside. Since even the true model often misses some band, a model "
        f"is ruled out only if the games' worst quantity ranks in the top {SIGNIFICANCE:.0%} among the runs' worst."
    )


def _parameter_notes(comparison: Comparison, given: Given) -> list[str]:
    notes = []
    if not given.n0:
        notes.append(
            "n₀, the number of lines that a model starts from, is chosen for each model by pilot runs, so that two "
            "random games share a line as often as they do in the data. That also brings the top line's mean gap "
            "close, so the gap is a weak test."
        )
    if not (given.p or comparison.paper):
        notes.append("A model's own p leaves out its n₀ starting lines, so that its runs end with the games' p.")
    return notes


def _side_by_side(comparison: Comparison, quantities: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame({"quantity": [QUANTITIES[name] for name in quantities]})
    if comparison.games:
        table["games"] = [readable(comparison.games.statistic(name)) for name in quantities]
    for name, rows in comparison.bands.groupby("model", sort=False):
        table[MODELS[name]] = _band_cells(rows.set_index("quantity").loc[list(quantities)])
    return table


def _quantity_text(comparison: Comparison, quantity: str) -> str:
    rows = comparison.bands[comparison.bands.quantity == quantity]
    values = [f"{_band_text(row)} for {MODELS[row.model]}" for row in rows.itertuples()]
    own = f"{readable(rows.observed.iloc[0])} in the games, against " if comparison.games else ""
    label = QUANTITIES[quantity]
    return f"{label[0].upper()}{label[1:]}: {own}{' and '.join(values)}."


def _band_cells(bands: pd.DataFrame) -> list[str]:
    return [_band_text(row) + (" *" if _is_missed(row) else "") for row in bands.itertuples()]


def _is_missed(row: Any) -> bool:
    inside = getattr(row, "inside", None)
    return pd.notna(inside) and not inside


def _band_text(row: Any) -> str:
    if pd.isna(row.median):
        return "undetermined"
    return f"{readable(row.median)} [{readable(row.low)}, {readable(row.high)}]"
