"""`bursts`: its parts in order, and the result that they make."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chessdask.analyses.arguments import check_games_and_seed
from chessdask.analyses.bursts import line_sections, player_sections
from chessdask.analyses.bursts.aggregation import aggregate, choose_step
from chessdask.analyses.bursts.large_tables import SHOWN, leading
from chessdask.analyses.bursts.lines import measure_line, tabulate_lines
from chessdask.analyses.bursts.players import PROFILED, RANKED, study_players
from chessdask.analyses.bursts.series import series_of
from chessdask.analyses.bursts.settings import Settings
from chessdask.analyses.timelines import Extras, Timelines, player_timelines
from chessdask.engine.branches import together
from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.pgn.notation import parse_line
from chessdask.report import Result, Section
from chessdask.stats.gaps import MIN_EVENTS
from chessdask.store.games import Games
from chessdask.store.line_counts import LineCounts, count_lines


@dataclass
class _Part:
    """What one part of the analysis adds to the result."""

    summary: dict[str, Any]
    sections: list[Section]
    tables: dict[str, Any] = field(default_factory=dict)


def bursts(
    games: Games,
    *,
    depth: int = 4,
    lines: str | Iterable[str] = (),
    min_games: int = MIN_EVENTS,
    step: int | None = None,
    fdr: float = 0.05,
    paper: bool = False,
    seed: int = 0,
) -> Result:
    """Measure the gaps between games on each line, in the whole pool and for every player.

    depth:     plies in a line.
    lines:     further lines to show in full, in SAN, such as "1. e4 c5". Each is taken at its own depth.
    min_games: the fewest games that put a player in the table. Any statistic needs 30 events besides.
    step:      games in a step of the aggregation study; by default a round number that suits the data.
    fdr:       the false discovery rate at which players are called bursty.
    paper:     fit Weibulls by the paper's trimmed regression, and rank players on the database's clock.

    Players chosen with `games.select(player=...)` get a section each; otherwise the busiest does.
    Raises NotEnoughDataError if no line and no player has enough games.
    """
    check_games_and_seed(games, seed)
    settings = Settings(depth, min_games, step, fdr, paper, seed)
    texts = [lines] if isinstance(lines, str) else list(lines)
    named = list(dict.fromkeys(map(_parse, texts)))
    timelines = _timelines_or_reason(games, settings)  # first, since the lines can then reuse its sort
    counts = count_lines(games, depth, seed)
    top = counts.top()[0]
    step = choose_step(step, counts.lines.games, top.games)

    players, aggregation, pooled = together(
        partial(_players, games, timelines, settings),
        partial(_aggregation, games, counts, step, paper),
        partial(_pooled_lines, games, counts, named, settings),
    )
    if top.games < MIN_EVENTS and not players.tables:
        reason = players.sections[0].finding
        raise NotEnoughDataError(f"No line of {depth} plies has {MIN_EVENTS} fully dated games. {reason}")
    if any(section.headline and section.answer and section.answer.player for section in players.sections):
        pooled.sections[0].answer = None  # the top line is then a player's, whose own answer allows for colour
    parts = [pooled, players, aggregation]
    return Result(
        "bursts",
        "Bursts",
        summary={"games": counts.lines.games} | {key: value for part in parts for key, value in part.summary.items()},
        tables={name: table for part in parts for name, table in part.tables.items()},
        sections=[section for part in parts for section in part.sections],
        parameters={name: value for name, value in asdict(settings).items() if name != "seed"} | {"lines": texts},
        seed=seed,
        provenance=games.provenance,
        games_used=counts.lines.games,
        left_out=counts.lines.left_out,
    )


def _parse(text: str) -> bytes:
    if not (moves := parse_line(str(text))):
        raise ChessdaskError(f'The line {text!r} has no moves. Write it like "1. e4 c5".')
    return moves


def _timelines_or_reason(games: Games, settings: Settings) -> Timelines | NotEnoughDataError:
    try:
        return player_timelines(games, settings.seed, settings.depth, Extras.NAMES)
    except NotEnoughDataError as reason:  # games that name no player still have lines
        return reason


def _pooled_lines(games: Games, counts: LineCounts, named: list[bytes], settings: Settings) -> _Part:
    top = measure_line(counts, counts.top()[0].moves, settings.paper)
    others = [measure_line(count_lines(games, len(moves), settings.seed), moves, settings.paper) for moves in named]
    gap_tables = [
        pd.DataFrame({"moves": moves, "gap": gaps.values, "count": gaps.counts})
        for moves, gaps in {line.summary["moves"]: line.gaps.tally for line in [top, *others]}.items()
    ]
    summary = {"top_line": top.summary, "named_lines": [line.summary for line in others], "lines_measured": 0}
    part = _Part(summary, [], {"gaps": pd.concat(gap_tables, ignore_index=True)})
    most_played = None
    if top.gaps.events >= MIN_EVENTS:
        written = tabulate_lines(counts, settings.paper, games.scratch())
        part.tables["lines"], part.summary["lines_measured"] = written.table, written.rows
        most_played = written.notable.take(leading(written.notable, "events", SHOWN)).to_pandas()
    part.sections.append(line_sections.top_line(top, most_played, settings.paper, bool(games.selection)))
    part.sections += [line_sections.named_line(line, number, settings.paper) for number, line in enumerate(others, 1)]
    return part


def _players(games: Games, timelines: Timelines | NotEnoughDataError, settings: Settings) -> _Part:
    try:
        if isinstance(timelines, NotEnoughDataError):
            raise timelines
        population = study_players(timelines, settings, games.scratch())
    except NotEnoughDataError as reason:
        return _Part({"players": {"count": 0}}, [Section(player_sections.TITLE, str(reason), headline=False)])
    chosen = bool(games.selection.player)
    profiled = population.leaders("games", PROFILED if chosen else 1)
    series = series_of(timelines, profiled["player_id"].to_numpy(np.uint64))
    ranking = population.leaders(f"{settings.clock}_excess", RANKED)
    records = profiled.to_dict("records")
    # One account's export is about that account, though nobody chose it.
    alone = chosen or population.summary["count"] == 1 or 2 * records[0]["games"] > timelines.games
    profiles = [
        player_sections.profile(player, series[series["player_id"] == player["player_id"]], number, settings, alone)
        for number, player in enumerate(records, 1)
    ]
    overall = player_sections.population(population, ranking, settings, headline=chosen or not alone)
    summary = {"players": population.summary, "busiest_player": records[0], "chosen_players": records if chosen else []}
    tables = {"players": population.table, "ranking": ranking, "player_series": series}
    return _Part(summary, [*profiles, *overall] if alone else [*overall, *profiles], tables)


def _aggregation(games: Games, counts: LineCounts, step: int, paper: bool) -> _Part:
    top = counts.top()[0]
    if top.games < MIN_EVENTS:
        return _Part({}, [])
    table = aggregate(counts.lines, top, step, paper, games.scratch())
    return _Part({"aggregation_step": step}, [line_sections.aggregation(table, step, paper)], {"aggregation": table})
