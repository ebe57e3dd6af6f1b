"""The report's sections on lines in the whole pool of players."""

import math
from functools import partial

import pandas as pd

from chessdask.analyses.bursts.figures import FittedGaps, draw_aggregation, draw_hazards, draw_players_added
from chessdask.analyses.bursts.lines import Line
from chessdask.report import Answer, Plot, Section
from chessdask.report.values import counted, numbered, with_error
from chessdask.stats.gaps import MIN_EVENTS

CHANCE = 2.5  # standard deviations of the null within which B is no evidence
SLIGHT = 0.05  # an excess of B that large databases detect, though it is no burstiness to speak of
SCALE = "On a scale where about 0 is random and 1 is extreme"
_COLUMNS = {
    "moves": "line",
    "events": "games",
    "mean_gap": "mean gap",
    "poisson_time": "Poisson time",
    "burstiness": "B",
    "null_burstiness": "B, shuffled",
    "finite_burstiness": "finite-size B",
    "memory": "M",
    "beta": "β",
    "tau_0": "τ₀",
}
_DEFINITIONS = (
    "A gap is the number of games from one game on a line to the next. B compares the gaps' standard deviation with "
    "their mean: it is -1 for regular events, about 0 without memory, and nears 1 for extreme bursts. Finite-size B "
    "corrects it for short records. M is the correlation of consecutive gaps. The Weibull exponent β is 1 without "
    "memory and less for bursts; without memory its scale τ₀ is near the Poisson time."
)


def top_line(line: Line, most_played: pd.DataFrame | None, paper: bool, selected: bool) -> Section:
    tables = {} if most_played is None else {"The most played lines": _for_readers(most_played)}
    among = " of the selected games" if selected else ""
    finding = _finding(line, f"The most played line{among}, {numbered(line.summary['moves'])},")
    plots = _plots(line, "top_line", paper)
    return Section("The most played line", finding, [_DEFINITIONS], plots, tables, answer=_answer(line))


def named_line(line: Line, number: int, paper: bool) -> Section:
    title = f"The line {numbered(line.summary['moves'])}"
    tables = {"Its gaps": _for_readers(pd.DataFrame([line.summary]))} if line.gaps.events >= MIN_EVENTS else {}
    return Section(title, _finding(line, title), plots=_plots(line, f"line_{number}", paper), tables=tables)


def aggregation(table: pd.DataFrame, step: int, paper: bool) -> Section:
    measured = table[(table["order"] == "players") & table["burstiness"].notna()]
    renumbered, database = (measured[measured["clock"] == clock].iloc[0] for clock in ("renumbered", "database"))
    whole = measured.iloc[-1]
    if renumbered["games"] == whole["games"]:
        finding = (
            f"No smaller group of players has {MIN_EVENTS} games on the top line, so there is no growth to follow."
        )
        return Section("As the database grows", finding, headline=False)
    finding = (
        f"In the {renumbered['games']:,} games of the {counted(renumbered['players'], 'most active player')}, the top "
        f"line has B = {renumbered['burstiness']:z.2f} when time counts those games alone, and "
        f"{database['burstiness']:z.2f} on the whole database's clock. With all {whole['games']:,} games it has "
        f"{whole['burstiness']:z.2f}."
    )
    note = (
        f"A step adds the next {step:,} games in time order, or the next most active players whose games add up to "
        "that many; a game enters once, with the first of its players. On the whole database's clock the time that "
        "those players spent away counts as a gap, so the difference between the two clocks is their calendar."
    )
    plots = [
        Plot(
            "aggregation_burstiness",
            "B of the top line as the database grows.",
            partial(draw_aggregation, table, "burstiness", "burstiness B", 0),
        ),
        Plot(
            "aggregation_beta",
            "Its Weibull exponent.",
            partial(draw_aggregation, table, "beta", "Weibull exponent β", 1),
        ),
    ]
    if paper and whole["players"]:
        plots.append(Plot("aggregation_players", "The players at each step.", partial(draw_players_added, table)))
    return Section("As the database grows", finding, [note], plots, headline=False)


def fit_method(paper: bool) -> str:
    return "the paper's trimmed regression" if paper else "maximum likelihood"


def _finding(line: Line, subject: str) -> str:
    found = line.summary
    if found["events"] < MIN_EVENTS:
        return f"{subject} has {counted(found['events'], 'fully dated game')}; measuring bursts needs {MIN_EVENTS}."
    finding = (
        f"{subject} {_verdict(found['burstiness'] - found['null_burstiness'], found['null_sd'])}: "
        f"its burstiness B, which is at most 1, is {found['burstiness']:.3f} over {found['events']:,} games, against "
        f"{found['null_burstiness']:.3f} ± {found['null_sd']:.3f} for games in random order."
    )
    shape = f" Its Weibull exponent β is {with_error(found['beta'], found['beta_error'])}, where 1 means no memory."
    return finding if math.isnan(found["beta"]) else finding + shape


def _answer(line: Line) -> Answer:
    found, question = line.summary, "Does the most played line come in bursts?"
    moves = numbered(found["moves"])
    if found["events"] < MIN_EVENTS:
        return Answer(question, "These games cannot tell.", _finding(line, moves))
    return Answer(
        question,
        f"It {_verdict(found['burstiness'] - found['null_burstiness'], found['null_sd'])}.",
        f"{SCALE}, the gaps between games on {moves} score {found['burstiness']:z.3f}, against "
        f"{found['null_burstiness']:z.3f} ± {found['null_sd']:.3f} for games in random order.",
    )


def _verdict(excess: float, null_sd: float) -> str:
    if abs(excess) <= CHANCE * null_sd + 1e-9:
        return "shows no sign of bursts"
    if excess < 0:
        return "recurs more regularly than chance"
    return "is only slightly burstier than chance" if excess < SLIGHT else "comes in bursts"


def _plots(line: Line, name: str, paper: bool) -> list[Plot]:
    if math.isnan(line.summary["beta"]):
        return []
    gaps = FittedGaps("gaps", line.gaps.tally, line.summary["beta"], line.summary["tau_0"])
    moves = numbered(line.summary["moves"])
    caption = f"Gaps between games on {moves}. The solid line is a Weibull fit by {fit_method(paper)}."
    return [Plot(name, caption, partial(draw_hazards, [gaps], "games"))]


def _for_readers(lines: pd.DataFrame) -> pd.DataFrame:
    return lines[list(_COLUMNS)].assign(moves=lines["moves"].map(numbered)).rename(columns=_COLUMNS)
