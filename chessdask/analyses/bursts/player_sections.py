"""The report's sections on players: all of them together, and one at a time."""

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chessdask.analyses.bursts.figures import FittedGaps, draw_against_null, draw_events, draw_hazards, draw_plane
from chessdask.analyses.bursts.histories import CLOCKS, LINE_CLOCKS
from chessdask.analyses.bursts.large_tables import SHOWN
from chessdask.analyses.bursts.line_sections import SLIGHT, fit_method
from chessdask.analyses.bursts.player_answers import Player, about_everyone, about_one, p_text
from chessdask.analyses.bursts.players import SAMPLED, Population
from chessdask.analyses.bursts.settings import Settings
from chessdask.report import Plot, Section
from chessdask.report.values import counted, numbered
from chessdask.stats.gaps import MIN_EVENTS
from chessdask.stats.tally import Tally

TITLE = "Every player"

_SECONDS_AN_HOUR = 3600
_SERIES = {
    "database": "favourite line, database's clock",
    "own": "favourite line, own clock",
    "real": "all games, real time",
}
_ON_CLOCK = {"database": "on the database's clock", "own": "on the player's own clock"}
_PROFILE_COLUMNS = {
    "mean_gap": "mean gap",
    "burstiness": "B",
    "null_burstiness": "B, permuted",
    "finite_burstiness": "finite-size B",
    "null_finite_burstiness": "finite-size B, permuted",
    "p_value": "p-value",
    "memory": "M",
    "beta": "β",
    "tau_0": "τ₀",
}
_NULL = (
    "A player's favourite line is the one they played most. The database's clock counts everyone's games, so a break "
    "from playing looks like a burst; the player's own clock counts only theirs. The null permutes openings among the "
    "player's own games of the same colour, which keeps the calendar, so what exceeds it is the choice of line. A "
    "lasting change of repertoire exceeds it too, and opponents choose half of a line's moves."
)


def population(players: Population, ranking: pd.DataFrame, settings: Settings, headline: bool) -> list[Section]:
    """The section on all players; none if there is only one, whose profile says it all."""
    summary, clock = players.summary, settings.clock
    if summary["count"] == 1:
        return []
    samples = {name: players.sample(name) for name in CLOCKS}
    sampled = f" Each series shows at most {SAMPLED} players, chosen at random." if summary["count"] > SAMPLED else ""
    plots, tables = [], {"Medians over players": _medians(summary)}
    if any(len(sample) for sample in samples.values()):
        caption = f"Each player's burstiness and memory. A Poisson process lies where the lines cross.{sampled}"
        plots.append(Plot("players_plane", caption, partial(draw_plane, samples, _SERIES)))
    if len(ranking):
        caption = f"Each player's B {_ON_CLOCK[clock]} beside its null; they are equal on the dotted line.{sampled}"
        plots.append(Plot("players_null", caption, partial(draw_against_null, samples[clock], clock)))
        tables[f"The players furthest above their nulls, {_ON_CLOCK[clock]}"] = _ranking(ranking.head(SHOWN), clock)
    finding, answer = _population_finding(summary, ranking, settings), about_everyone(summary[clock], settings)
    return [Section(TITLE, finding, [_NULL], plots, tables, headline, answer=answer)]


def profile(player: Player, series: pd.DataFrame, number: int, settings: Settings, alone: bool) -> Section:
    """One player's section. It is among the main findings if the report is about that player `alone`."""
    unit = "seconds" if player["real_unit_seconds"] == 1 else "days"
    shown = player | {name: player[name] / _SECONDS_AN_HOUR for name in ("real_mean_gap", "real_tau_0")}
    rows = [
        {"series": _SERIES[clock], **{label: shown.get(f"{clock}_{name}") for name, label in _PROFILE_COLUMNS.items()}}
        for clock in CLOCKS
        if not math.isnan(player[f"{clock}_mean_gap"])
    ]
    note = "Gaps and τ₀ are in games for the favourite line, and in hours for real time."
    if player["distinct_lines"]:
        lines = counted(player["distinct_lines"], "different line")
        note += f" The player has {lines}, an innovation rate of {player['p']:.3f}."
    if math.isfinite(player["poisson_time"]):
        note += f" The Poisson time, on their own clock, is {player['poisson_time']:.1f} games."
    plots = _profile_plots(player, series, f"player_{number}", unit, settings.paper)
    return Section(
        player["player"] if alone else f"The busiest player: {player['player']}",
        " ".join([_line_finding(player, settings), _real_time_finding(player)]).strip(),
        notes=[note, _NULL] if alone else [note],
        plots=plots if alone else plots[:1],
        tables={"The player's series": pd.DataFrame(rows).dropna(axis=1, how="all")} if rows else {},
        headline=alone,
        answer=about_one(player, settings),
    )


def _population_finding(summary: dict[str, Any], ranking: pd.DataFrame, settings: Settings) -> str:
    tested, real = summary[settings.clock], summary["real"]
    if tested["players"] > 1:
        finding = (
            f"Of {tested['players']:,} players with {MIN_EVENTS} or more games on a favourite line, "
            f"{tested['bursty']:,} ({tested['bursty_share']:.0%}) played it in bursts that their calendar does not "
            f"explain, at a false discovery rate of {100 * settings.fdr:g}%. The median burstiness (finite-size B) "
            f"{_ON_CLOCK[settings.clock]} is {tested['median_finite_burstiness']:.2f}, against "
            f"{tested['median_null_finite_burstiness']:.2f} with openings permuted."
        )
    elif tested["players"]:
        only = _line_finding(ranking.to_dict("records")[0], settings)
        finding = f"Only one player has {MIN_EVENTS} games on one line. {only}"
    else:
        finding = f"None of {summary['count']:,} players has {MIN_EVENTS} games on one line, so none is tested."
    if real["players"] > 1:
        finding += (
            f" In real time, the games of {real['players']:,} players have a median burstiness of "
            f"{real['median_finite_burstiness']:.2f}, where random start times would give 0."
        )
    return finding


def _line_finding(player: Player, settings: Settings) -> str:
    if not player["events"]:
        return f"None of the {player['games']:,} games of {player['player']} has a line of {settings.depth} plies."
    played = (
        f"{player['player']} played {numbered(player['moves'])} in {player['events']:,} of "
        f"{counted(player['games'], 'game')}"
    )
    if player["events"] < MIN_EVENTS:
        return f"{played}, and no line more often; measuring its bursts needs {MIN_EVENTS}."
    size = "slight " if player[f"{settings.clock}_excess"] < SLIGHT else ""
    verdict = f"in {size}bursts" if player[f"{settings.clock}_bursty"] else "with no clear sign of bursts"
    evidence = [
        f"{player[f'{clock}_finite_burstiness']:.2f} {_ON_CLOCK[clock]} (permuted: "
        f"{player[f'{clock}_null_finite_burstiness']:.2f} ± {player[f'{clock}_null_sd']:.2f}, "
        f"{p_text(player, clock)})"
        for clock in reversed(LINE_CLOCKS)
    ]
    clocks = " and ".join(evidence)
    return f"{played}, {verdict} beyond those of their calendar. The burstiness (finite-size B) is {clocks}."


def _real_time_finding(player: Player) -> str:
    if math.isnan(value := player["real_finite_burstiness"]):
        return ""
    return f"In real time their games have a burstiness of {value:.2f}, where random start times would give 0."


def _profile_plots(player: Player, series: pd.DataFrame, name: str, unit: str, paper: bool) -> list[Plot]:
    def fitted(clock: str, label: str, scale: int = 1, shift: int = 0) -> list[FittedGaps]:
        gaps = Tally.of(series[f"{clock}_gap"].dropna().to_numpy(np.int64) // scale + shift)
        beta, tau_0 = player[f"{clock}_beta"], player[f"{clock}_tau_0"] / scale
        return [] if math.isnan(beta) else [FittedGaps(label, gaps, beta, tau_0)]

    plots, fits = [], f"Solid lines are Weibull fits by {fit_method(paper)}."
    if on_line := fitted("database", "database's clock") + fitted("own", "own clock"):
        caption = f"Gaps between the player's games on {numbered(player['moves'])}. {fits}"
        plots.append(Plot(f"{name}_gaps", caption, partial(draw_hazards, on_line, "games")))
        caption = "When the line was played. Bursts are the steep stretches."
        plots.append(Plot(f"{name}_events", caption, partial(draw_events, series)))
    if in_real_time := fitted("real", "gaps", player["real_unit_seconds"], shift=1):
        caption = f"Time between the starts of the player's games. {fits}"
        plots.append(Plot(f"{name}_real_time", caption, partial(draw_hazards, in_real_time, unit)))
    return plots


def _medians(summary: dict[str, Any]) -> pd.DataFrame:
    labels = {"players": "players", "bursty": "bursty"} | {f"median_{k}": v for k, v in _PROFILE_COLUMNS.items()}
    table = pd.DataFrame([{"series": _SERIES[clock], **summary[clock]} for clock in CLOCKS])
    return table[["series", *(name for name in labels if name in table)]].rename(columns=labels)


def _ranking(ranking: pd.DataFrame, clock: str) -> pd.DataFrame:
    labels = {
        "player": "player",
        "games": "games",
        "moves": "favourite line",
        "events": "games on it",
        f"{clock}_finite_burstiness": "finite-size B",
        f"{clock}_null_finite_burstiness": "permuted",
        f"{clock}_null_sd": "its deviation",
        f"{clock}_bursty": "bursty",
    }
    return ranking[list(labels)].assign(moves=ranking["moves"].map(numbered)).rename(columns=labels)
