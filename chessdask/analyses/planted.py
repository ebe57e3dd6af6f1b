"""Each effect that was planted in synthetic games, beside what its analysis found."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from chessdask.models.synthetic.plan import Plan
from chessdask.models.synthetic.players import is_bursty, number_of
from chessdask.report import Answer, Result, Section
from chessdask.report.values import counted, with_error

_JUDGED = ("planted", "called", "rightly", "tested")


class Comparison(NamedTuple):
    name: str
    summary: dict[str, Any]  # the `planted` and `recovered` values, and whether the analysis `found` an effect
    section: Section
    brief: str  # a sentence without symbols


def compare(plan: Plan, parts: Sequence[Result]) -> list[Comparison]:
    """One comparison for each effect whose analyses ran."""
    ran = {part.name: part for part in parts if not part.skipped}
    return [make(plan, *map(ran.get, needs)) for make, needs in _ANALYSES_NEEDED.items() if ran.keys() >= set(needs)]


def sections(comparisons: Sequence[Comparison]) -> list[Section]:
    """Each comparison's section. The first speaks for them all at the top of the page."""
    found = sum(bool(comparison.summary["found"]) for comparison in comparisons)
    answer = Answer(
        "Are the planted effects recovered?",
        "Yes, all are detected."
        if found == len(_ANALYSES_NEEDED)
        else f"Detected: {found} of {len(_ANALYSES_NEEDED)}.",
        " ".join(comparison.brief for comparison in comparisons),
    )
    first, rest = comparisons[:1], comparisons[1:]
    return [replace(each.section, answer=answer) for each in first] + [
        replace(each.section, headline=False) for each in rest
    ]


def _memory(plan: Plan, memory: Result, growth: Result) -> Comparison:
    effects, own, tau_c = plan.effects, memory.summary["own_memory"], growth.summary["tau_c"]
    low, high = growth.summary["tau_c_interval"]
    fitted = "no finite τc" if tau_c is None else f"τc = {tau_c:.0f}"
    interval = f" (95% interval {low:.0f} to {high:.0f})" if tau_c and high else ""
    section = Section(
        "Planted memory",
        f"Planted: openings are copied from earlier games with τc = {effects.tau_c:g}. Recovered: {fitted}{interval}, "
        f"and memory beyond the turnover of players is {_found(own['found'])} (H = {own['hurst']:.3f}, against "
        f"{own['null_hurst']:.3f} ± {own['null_sd']:.3f} without it).",
        notes=[
            f"{effects.memory:.0%} of the common stream of openings copies the game x places back, with weight "
            "1 / (τc + x). The fit takes every repeat for such a copy, so it can miss the planted value by more than "
            "its interval: fresh choices and fixed repertoires lengthen τc, and players' spells shorten it."
        ],
    )
    span = "none" if tau_c is None else f"{tau_c:.0f}{interval}"
    brief = f"A memory of {effects.tau_c:g} games reads as {span}."
    return Comparison("memory", {"planted": effects.tau_c, "recovered": tau_c, "found": own["found"]}, section, brief)


def _bursts(plan: Plan, bursts: Result) -> Comparison:
    players = bursts.tables["players"][["player", "own_p_value", "own_bursty"]].dropna()
    counts = players.map_partitions(partial(_judge, plan), meta=dict.fromkeys(_JUDGED, bool)).sum().compute()
    planted, called, rightly, tested = (int(counts[name]) for name in _JUDGED)
    section = Section(
        "Planted bursts",
        f"Planted: {planted:,} of the {tested:,} players with enough games to test choose an opening in spells. "
        f"Recovered: {called:,} are called bursty, {rightly:,} of them rightly.",
        notes=[
            f"Each player is bursty with a chance of {plan.effects.bursty_share:.0%}. The others follow the "
            "fashions of the common stream, which can make a few of them look bursty."
        ],
    )
    summary = {"planted": planted, "recovered": called, "rightly": rightly, "tested": tested, "found": rightly > 0}
    brief = f"Of {planted:,} bursty players {rightly:,} are found, with {counted(called - rightly, 'false alarm')}."
    return Comparison("bursts", summary, section, brief)


def _judge(plan: Plan, players: pd.DataFrame) -> pd.DataFrame:
    planted, called = is_bursty(plan, number_of(players["player"])), players["own_bursty"].to_numpy(bool)
    return pd.DataFrame(dict(zip(_JUDGED, (planted, called, planted & called, True), strict=True)))


def _winner_effect(plan: Plan, winner_loser: Result) -> Comparison:
    fit, planted = winner_loser.summary, plan.effects.winner_effect
    contrast, margin = fit["lag_contrast"], 1.96 * fit["lag_contrast_se"]
    section = Section(
        "Planted winner effect",
        f"Planted: the log-odds of winning are {planted:g} higher after a win than after a loss. Recovered in the "
        f"largest rating pool: {contrast:.2f} (95% interval {contrast - margin:.2f} to {contrast + margin:.2f}) by the "
        f"lag contrast and {fit['effect']:.2f} by the model, and the effect is {_found(fit['effect_found'])}.",
        notes=[
            "A win also raises the player's rating though not their skill, so the model's estimate runs low, by "
            "0.06 on average. The lag contrast, the last game's effect less that of the one before, is free of that."
        ],
    )
    summary = {"planted": planted, "recovered": contrast, "found": fit["effect_found"]}
    brief = f"A winner effect of {planted:.2f} in log odds reads as {with_error(contrast, fit['lag_contrast_se'])}."
    return Comparison("winner_effect", summary, section, brief)


def _found(is_found: bool) -> str:
    return "detected" if is_found else "not detected"


_ANALYSES_NEEDED: dict[Callable[..., Comparison], tuple[str, ...]] = {
    _memory: ("memory", "growth"),
    _bursts: ("bursts",),
    _winner_effect: ("winner_loser",),
}
