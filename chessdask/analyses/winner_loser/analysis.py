"""The winner/loser analysis from games to Result."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from chessdask.analyses.arguments import check_games_and_seed
from chessdask.analyses.timelines import player_timelines
from chessdask.analyses.winner_loser import sections, sessions
from chessdask.analyses.winner_loser.checks import run_checks
from chessdask.analyses.winner_loser.checks.outcome import Checked, labelled
from chessdask.analyses.winner_loser.cohorts import CohortChoices, parse_cohorts
from chessdask.analyses.winner_loser.fits import Fit, fit_sample
from chessdask.analyses.winner_loser.fitting import parameter_rows, write_draws
from chessdask.analyses.winner_loser.samples import Sample
from chessdask.analyses.winner_loser.settings import Settings
from chessdask.analyses.winner_loser.sides import Samples, draw_samples
from chessdask.analyses.zarr_groups import consolidate
from chessdask.engine.branches import together
from chessdask.engine.scratch import Scratch
from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.report import Arrays, LargeTable, Result
from chessdask.store.games import Games
from chessdask.store.selection import Selection

_NAME, _TITLE = "winner_loser", "Winner and loser effects"
_MISSING = {
    sessions.NO_START_TIME: "have no start time, so sessions of play cannot be found",
    sessions.NO_RATINGS: "lack ratings, which are needed to allow for the opponent's strength",
    sessions.SIMULTANEOUS: "are simul or correspondence games, whose results are not known as the next game starts",
}


def winner_loser(
    games: Games | None = None,
    *,
    cohorts: CohortChoices | None = None,
    checks: str | Iterable[str] = (),
    seed: int = 0,
    **options: Any,
) -> Result:
    """Fit the hierarchical winner/loser model to each rating pool and cohort, and set each effect beside its nulls.

    cohorts:      groups to compare, as ["1700-1900", "GM,60+0", "blitz,@club.txt"] or {"name": {"title": "GM"}}.
    checks:       any of "predictive", "history", "permutation", "simulation", or "all". The simulation needs no games.
    history:      how many of the session's last games make up the history (1).
    min_games:    the games that a player needs in a pool (10).
    session_gap:  the pause in seconds that ends a session (600; with `paper`, 300 from start to start).
    rematches:    whether games against the previous opponent count (True).
    paper:        the authors' model, covariate and choice of games, biases included (False).
    max_drift:    the fastest drift of skill that the nulls allow, in rating points a game (10).
    draws:        posterior draws (2,000). `player_draws=True` also keeps each player's.
    permutations: refits in the permutation check (1,000).
    simulated_effects, simulated_games, simulated_players, simulations: the simulation's grid, and cohorts a setting.

    Raises NotEnoughDataError, with the cause, if no pool can be fitted.
    """
    settings = Settings.parse(checks, seed=seed, **options)
    if games is None:
        return _simulation_alone(settings)
    check_games_and_seed(games, seed)
    groups = parse_cohorts(games, cohorts)
    drawn, scratch = draw_samples(player_timelines(games, seed), groups, settings, games.scratch), games.scratch()
    if games.selection.player and not drawn.samples:
        games.with_selection(Selection(player=games.selection.player)).chunks()  # says so if the name is unknown
    fits, skipped = _fit_all(drawn, scratch, _no_players(settings, bool(games.selection or cohorts)))
    absent = {group.name for group in groups} - {sample.cohort for sample in drawn.samples}
    skipped |= dict.fromkeys(sorted(absent), _no_players(settings, True))

    tables = _tables(fits, scratch)
    shown = [sections.effect_section(fits, skipped)]
    if cohorts or any(fit.posterior.players > 1 for fit in fits):
        shown.append(sections.players_section(fits, bool(cohorts)))
    if len(groups) > 1:
        tables["cohort_differences"] = sections.cohort_differences(fits)
        shown.append(sections.cohorts_section(fits, tables["cohort_differences"]))
    checked = run_checks(fits, settings)
    arrays, summaries = _store_draws(fits, scratch)
    used = drawn.games_in([fit.sample for fit in fits])
    return Result(
        _NAME,
        _TITLE,
        summaries[0] | {"fits": summaries, "not_fitted": skipped, "checks": _check_summaries(checked)},
        tables | {name: table for check in checked.values() for name, table in check.tables.items()},
        [*shown, *(check.section for check in checked.values())],
        stored_arrays=arrays,
        parameters=settings.describe() | {"cohorts": [group.name for group in groups]},
        seed=seed,
        provenance=games.provenance,
        games_used=used,
        left_out=_left_out(games, drawn, used),
    )


def _simulation_alone(settings: Settings) -> Result:
    if settings.checks != ("simulation",):
        raise ChessdaskError("Give a dataset. Only the simulation check runs without one.")
    checked = run_checks([], settings)
    check = checked["simulation"]
    check.section.headline = True
    return Result(
        _NAME,
        _TITLE,
        {"checks": _check_summaries(checked)},
        check.tables,
        [check.section],
        parameters=settings.describe(),
        seed=settings.seed,
        provenance={"synthetic": True},
    )


def _fit_all(drawn: Samples, scratch: Scratch, if_empty: str) -> tuple[list[Fit], dict[str, str]]:
    """The fits, the largest first, and why each other sample has none."""
    tried = together(*(partial(_fit_or_reason, sample, scratch) for sample in drawn.samples))
    fits = [fit for fit in tried if isinstance(fit, Fit)]
    skipped = {sample.name: why for sample, why in zip(drawn.samples, tried, strict=True) if isinstance(why, str)}
    if fits:
        return [replace(fit, evidence=replace(fit.evidence, groups=len(fits))) for fit in fits], skipped
    reasons = [f"Too little to fit in {name}. {reason}" for name, reason in skipped.items()] or [if_empty]
    raise NotEnoughDataError(_main_lack(drawn) or reasons[0])


def _fit_or_reason(sample: Sample, scratch: Scratch) -> Fit | str:
    try:
        return fit_sample(sample, scratch.location)
    except NotEnoughDataError as error:
        return str(error)


def _main_lack(drawn: Samples) -> str | None:
    """What most of the games lack, if there is such a thing."""
    for reason, games in drawn.left_out.items():
        if 2 * games > drawn.games:
            return f"{games:,} of the {drawn.games:,} games {_MISSING.get(reason, f'cannot be used: {reason}')}."
    return None


def _no_players(settings: Settings, selected: bool) -> str:
    who = "selected player" if selected else "player"
    return f"No {who} has {settings.min_games} games in one rating pool, against more than one opponent."


def _tables(fits: list[Fit], scratch: Scratch) -> dict[str, Any]:
    parameters = [labelled(parameter_rows(fit.posterior), fit.sample.labels) for fit in fits]
    effects = pd.DataFrame([fit.summary for fit in fits])
    for pair in ("interval", "null_band"):
        effects[[f"{pair}_low", f"{pair}_high"]] = effects.pop(pair).tolist()
    nulls = [
        {**fit.sample.labels, "drift": null.drift, "effect": null.history.value}
        for fit in fits
        for null in fit.evidence.nulls
    ]
    large = ["players", *(["player_draws"] if fits[0].sample.settings.player_draws else [])]
    return {
        "parameters": pd.concat(parameters, ignore_index=True),
        "effects": effects,
        "nulls": pd.DataFrame(nulls),
        **{name: LargeTable((scratch.location / name).url, scratch) for name in large},
    }


def _store_draws(fits: list[Fit], scratch: Scratch) -> tuple[Arrays, list[dict[str, Any]]]:
    """The global draws, with the largest fit's at the top where ArviZ looks; and each fit's summary."""
    url, summaries = (scratch.location / "arrays.zarr").url, []
    for number, fit in enumerate(fits, 1):
        group = f"fit_{number}" if number > 1 else ""
        write_draws(url, fit.posterior, group, fit.sample.labels)
        summaries.append(fit.summary | {"zarr_group": group})
    consolidate(url)
    return Arrays(url, scratch), summaries


def _check_summaries(checked: dict[str, Checked]) -> dict[str, Any]:
    return {name: check.summary for name, check in checked.items()}


def _left_out(games: Games, drawn: Samples, used: int) -> dict[str, int]:
    """Every game in the window that is not an outcome, under the first reason that applies."""
    in_window = len(games.with_selection(games.selection.without_players()))
    outcomes = drawn.memberships.total
    rematch = "" if drawn.samples[0].settings.rematches else ", a rematch"
    no_outcome = f"no selected player with enough games{rematch}, or played alongside another game"
    return {
        "no full date or no named player": in_window - drawn.games,
        **drawn.left_out,
        no_outcome: drawn.games - drawn.left_out.total() - outcomes,
        "in a pool or cohort too small to fit": outcomes - used,
    }
