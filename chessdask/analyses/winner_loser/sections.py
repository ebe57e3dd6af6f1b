"""The report's sections on the fits: the finding, the players, and the comparison of cohorts."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from chessdask.analyses.winner_loser import figures
from chessdask.analyses.winner_loser.evidence import Evidence
from chessdask.analyses.winner_loser.fits import Fit, effect_of
from chessdask.models.streaks.contrast import Z_95
from chessdask.models.winner_loser import win_change
from chessdask.report import Answer, Plot, Section, style
from chessdask.report.values import counted, with_error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PARAMETER_LABELS = {
    "mu_beta": "mean effect μβ (log odds)",
    "gamma1": "White's advantage \N{GREEK SMALL LETTER GAMMA}1 (log odds)",
    "gamma2": "\N{GREEK SMALL LETTER GAMMA}2 (log odds a rating point)",
    "tau_beta": "spread of players' effects τβ",
}

# A plot of players: its name, its columns in their table, and its axis.
_EFFECTS = ("player_effects", "win_change", "change in win probability after a win")
_LEVELS = ("player_levels", "alpha", "level \N{GREEK SMALL LETTER ALPHA} beyond rating (log odds)")

_METHOD = (
    "The effect is the change in the log odds of winning after a win rather than a loss in the same session, allowing "
    "for colour, ratings and each player's own level. Draws count as half a point in history, and are not outcomes.",
    "Rating updates and drifting skill move it even when results have no effect. So it is claimed only if its 95% "
    "interval lies beyond the band of careers replayed with no effect, and the lag contrast (the last result's effect "
    "less that of the one before) points the same way. The contrast's bar rises with the number of groups fitted, and "
    "it cannot see effects that last many games.",
    "Effective draws say how many independent ones the posterior's are worth. A Pareto k below 0.7 means that they can "
    "be trusted.",
)
_PAPER_WARNING = (
    "This is the authors' own model. Its history is centred on a mean that includes the game itself, which pulls the "
    "effect below zero when players have few games; the replays share that bias. A game between two focal players "
    "counts twice, which makes intervals too narrow."
)


def effect_section(fits: list[Fit], skipped: dict[str, str]) -> Section:
    """The verdicts, each beside its nulls. `skipped` says why each other sample has no fit."""
    finding = f"{_finding(fits[0])} {_smaller_groups(fits[1:])}".strip()
    notes = [*_METHOD, *([_PAPER_WARNING] if fits[0].sample.settings.paper else [])]
    notes += [f"Not fitted: {name}. {reason}" for name, reason in skipped.items()]
    caption = "The effect and the lag contrast with 95% intervals, and where the effect would lie if there were none."
    plot = Plot("effects", caption, partial(_draw_effects, fits), figures.size_for(3 * len(fits)))
    tables = {
        "The effect in each pool and cohort": pd.DataFrame(map(_effect_row, fits)),
        "The size and quality of each fit": pd.DataFrame(map(_quality_row, fits)),
    }
    return Section("Does one result affect the next?", finding, notes, [plot], tables, answer=_answer(fits))


def players_section(fits: list[Fit], with_cohorts: bool) -> Section:
    """The busiest players' effects and levels, as in Figs. A1 and A6: every cohort's, or the largest pool's."""
    players, clear = sum(fit.posterior.players for fit in fits), sum(fit.players_clear_of_zero for fit in fits)
    finding = (
        f"Of {counted(players, 'estimate')} of one player's effect, {clear:,} {'has' if clear == 1 else 'have'} a 95% "
        "interval that excludes zero. These share any bias of the overall effect, so read them against its null band."
    )
    plots = []
    for number, fit in enumerate(fits if with_cohorts else fits[:1], 1):
        for name, quantity, xlabel in [_EFFECTS, _LEVELS] if with_cohorts or fit.sample.settings.paper else [_EFFECTS]:
            rows = fit.busiest.set_index("player").filter(like=f"{quantity}_")
            rows = rows.rename(columns=lambda column: column.rpartition("_")[2]).sort_values("mean", ascending=False)
            caption = f"The busiest players in {fit.sample.name}: means with 66% and 95% intervals."
            plots.append(figures.interval_plot(f"{name}_{number}", caption, rows, xlabel))
    return Section("Do players differ?", finding, plots=plots, headline=False)


def cohort_differences(fits: list[Fit]) -> pd.DataFrame:
    """The difference in mu_beta between each two cohorts of one pool, taken as independent."""
    rows = []
    for first, second in combinations(sorted(fits, key=lambda fit: fit.sample.cohort_number), 2):
        if first.sample.pool == second.sample.pool:
            # Both fits drew from one seed, so their draws are paired in opposite orders.
            difference = effect_of(first.posterior.draws["mu_beta"] - second.posterior.draws["mu_beta"][::-1])
            rows.append({**first.sample.labels, "minus": second.sample.cohort, **difference._asdict()})
    return pd.DataFrame(rows, columns=["pool", "cohort", "minus", "mean", "sd", "low", "high"])


def cohorts_section(fits: list[Fit], differences: pd.DataFrame) -> Section:
    """The cohorts' global parameters side by side."""
    clear = int(((differences.low > 0) | (differences.high < 0)).sum())
    finding = (
        f"The mean effect clearly differs, by its 95% interval, in {clear} of {counted(len(differences), 'pair')} of "
        "cohorts that share a pool. "
        "Cohorts can also differ in how their skill drifts, so compare their lag contrasts too."
    )
    plots = []
    for name, xlabel in PARAMETER_LABELS.items():
        rows = {fit.sample.name: figures.spread(draws[name]) for fit in fits if name in (draws := fit.posterior.draws)}
        if rows:
            caption = "Each cohort's posterior mean, with 66% and 95% intervals."
            plots.append(figures.interval_plot(f"cohorts_{name}", caption, pd.DataFrame(rows).T, xlabel))
    if differences.empty:
        return Section("Do cohorts differ?", "No two cohorts were fitted in one pool.", plots=plots, headline=False)
    return Section("Do cohorts differ?", finding, plots=plots, tables={"Differences in the mean effect": differences})


def _answer(fits: list[Fit]) -> Answer:
    fit, evidence = fits[0], fits[0].evidence
    player = fit.names.iloc[0] if fit.posterior.players == 1 else None
    effect, band = evidence.effect, evidence.band
    log_odds = (effect.mean, effect.low, effect.high, band.low, band.high)
    mean, low, high, null_low, null_high = (f"{100 * win_change(value):+z.1f}" for value in log_odds)
    return Answer(
        f"Does {player} tilt after a loss?" if player else "Does winning breed winning?",
        _plain_verdict(evidence, fit.sample.pool if player else fit.sample.name),
        f"Over {counted(fit.posterior.games, 'game')}, a win rather than a loss changes the chance of winning the next "
        f"game by {mean} percentage points (95% interval {low} to {high}). Rating updates and drifting skill alone "
        f"would give {null_low} to {null_high}. {_smaller_groups(fits[1:])}".strip(),
        player,
    )


def _plain_verdict(evidence: Evidence, group: str) -> str:
    if evidence.direction > 0:
        return f"Yes, in {group}: results are better after a win than after a loss."
    if evidence.direction < 0:
        return f"The reverse, in {group}: results are better after a loss than after a win."
    if evidence.band_direction:
        return f"Not established in {group}: {_doubt(evidence)}."
    return f"No clear sign of it in {group}."


def _finding(fit: Fit) -> str:
    effect, band, contrast = fit.evidence.effect, fit.evidence.band, fit.evidence.contrast
    who = fit.names.iloc[0] if fit.posterior.players == 1 else counted(fit.posterior.players, "player")
    named = "" if who in fit.sample.name else f"{who}, "
    reach = Z_95 * contrast.error
    lags = f"the lag contrast is {contrast.value:+.3f} ({contrast.value - reach:+.3f} to {contrast.value + reach:+.3f})"
    if math.isnan(contrast.value):
        lags = "too few sessions are long enough for a lag contrast"
    return (
        f"In {fit.sample.name} ({named}{counted(fit.posterior.games, 'game')}) {_verdict(fit.evidence)}. Winning "
        f"rather than losing changes the next game's log odds by {effect.mean:+.3f} (95% interval {effect.low:+.3f} to "
        f"{effect.high:+.3f}), or its chance by {100 * win_change(effect.mean):+.1f} percentage points. With no effect "
        f"it would be {band.low:+z.3f} to {band.high:+z.3f}, and {lags}."
    )


def _verdict(evidence: Evidence) -> str:
    if evidence.direction > 0:
        return "results tend to repeat: there is a winner/loser effect"
    if evidence.direction < 0:
        return "results tend to alternate: there is a reverse effect"
    if evidence.band_direction:
        return f"no effect is established, because {_doubt(evidence)}"
    if evidence.contrast.direction() or evidence.effect.low * evidence.effect.high > 0:
        return "no effect is established, because rating updates and drifting skill could explain the estimate"
    return "no effect is found"


def _doubt(evidence: Evidence) -> str:
    """Why an effect beyond its null band is still not claimed."""
    if evidence.band_direction == evidence.contrast.direction():
        return f"with {evidence.groups} groups fitted, one could look like this by chance"
    return "the last result does not clearly matter more than the one before"


def _smaller_groups(fits: list[Fit]) -> str:
    by_verdict = defaultdict(list)
    for fit in fits:
        by_verdict[fit.evidence.verdict].append(fit.sample.name)
    return " ".join(f"{verdict.capitalize()} in {' and in '.join(names)}." for verdict, names in by_verdict.items())


def _effect_row(fit: Fit) -> dict[str, object]:
    effect, band = fit.evidence.effect, fit.evidence.band
    return {
        "group": fit.sample.name,
        "verdict": fit.evidence.verdict,
        "effect": f"{effect.mean:+.3f}",
        "95% interval": f"{effect.low:+.3f} to {effect.high:+.3f}",
        "null band": f"{band.low:+z.3f} to {band.high:+z.3f}",
        "lag contrast": with_error(fit.evidence.contrast.value, fit.evidence.contrast.error),
    }


def _quality_row(fit: Fit) -> dict[str, object]:
    return {
        "group": fit.sample.name,
        "players": fit.posterior.players,
        "games": fit.posterior.games,
        "effective draws": round(fit.posterior.effective_draws),
        "Pareto k": fit.posterior.pareto_k,
    }


def _draw_effects(fits: list[Fit], ax: Axes) -> None:
    evidence, heights = [fit.evidence for fit in fits], np.arange(len(fits))
    low, high = np.array([(each.band.low, each.band.high) for each in evidence]).T
    edge = {"edgecolor": style.colour("null"), "linewidth": 1}  # keeps a narrow band visible
    ax.barh(heights, high - low, 0.7, low, label="no effect", **style.band("null", alpha=0.3, **edge))
    ax.use_sticky_edges = False
    figures.draw_intervals(pd.DataFrame([each.effect for each in evidence]), heights - 0.15, ax, "data", "effect")
    contrast, reach = np.array([(each.contrast.value, Z_95 * each.contrast.error) for each in evidence]).T
    contrasts = {"mean": contrast, "low": contrast - reach, "high": contrast + reach}
    figures.draw_intervals(contrasts, heights + 0.15, ax, "model", "lag contrast")
    figures.label_rows([fit.sample.name for fit in fits], figures.LOG_ODDS, ax, legend=True)
