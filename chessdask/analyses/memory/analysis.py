"""The memory analysis from end to end."""

import math
from functools import partial

from chessdask.analyses.arguments import check_games_and_seed
from chessdask.analyses.line_blocks import line_blocks
from chessdask.analyses.memory.depths import hurst_by_depth
from chessdask.analyses.memory.heaps import heaps
from chessdask.analyses.memory.measurements import Measurements
from chessdask.analyses.memory.own_memory import find_own_memory
from chessdask.analyses.memory.ratings import hurst_by_rating
from chessdask.analyses.memory.sections import sections
from chessdask.analyses.memory.series import chance_error, measure, store_series
from chessdask.analyses.nulls import NULLS, null_blocks
from chessdask.engine.branches import Branch, together
from chessdask.errors import NotEnoughDataError
from chessdask.parameters import check_whole
from chessdask.report import Result
from chessdask.report.values import counted
from chessdask.stats.assignments import Assignments
from chessdask.stats.dfa import Windows, check_order
from chessdask.store.games import Games
from chessdask.store.line_counts import LineCounts, count_lines

FEWEST_GAMES = 500
MOST_ASSIGNMENTS = 100


def memory(games: Games, *, depth: int = 4, order: int = 1, assignments: int = 10, seed: int = 0) -> Result:
    """Measure long-range memory in the sequence of openings, and say whether turnover of players explains it.

    depth:       plies in a line.
    order:       of the polynomial that DFA removes, 1 or 2.
    assignments: how many random series the Gaussian rule makes, and the uniform rule too.

    `summary["hurst"]` has H by each rule, and `summary["own_memory"]["found"]` the decision. The tables are `hurst`,
    `fluctuation`, `hurst_by_length`, `hurst_by_depth`, `hurst_by_rating` and `heaps`, and `arrays` holds the series.
    Raises NotEnoughDataError for fewer than 500 fully dated games, or if all of them follow one line.
    """
    check_games_and_seed(games, seed)
    check_order(order)
    check_whole("assignments", assignments, 2, MOST_ASSIGNMENTS)
    counts = count_lines(games, depth, seed)
    _check_enough(counts)

    rules, played = Assignments(assignments, seed), line_blocks(games, depth, seed)
    as_played = measure(played, rules, "as played")
    if math.isnan(rules.hurst(as_played.fluctuations(order))["uar"].mean):
        raise NotEnoughDataError("Nearly every game is on one line, so the series has no H. Try a greater depth.")
    branches: dict[str, Branch] = {
        "own_memory": partial(find_own_memory, games, depth, order, seed),
        **{null: partial(_measure_null, games, null, depth, rules) for null in NULLS},
        "by_depth": partial(hurst_by_depth, games, depth, order, seed, FEWEST_GAMES),
        "series": partial(store_series, played, rules, games.scratch()),
        "chance_error": partial(chance_error, played, order, seed),
        "heaps": partial(heaps, played, counts.histogram),
    }
    found = dict(zip(branches, together(*branches.values()), strict=True))
    measured = Measurements(
        depth=depth,
        order=order,
        rules=rules,
        sequences={"games": as_played} | {null: found[null] for null in NULLS},
        by_rating=hurst_by_rating(played, null_blocks(games, "within_player", depth, seed), rules, order),
        **{name: found[name] for name in ("chance_error", "own_memory", "by_depth", "heaps")},
    )
    return Result(
        name="memory",
        title="Long-range memory",
        summary=measured.summary(),
        tables=measured.tables(),
        sections=sections(measured),
        stored_arrays=found["series"],
        parameters={"depth": depth, "order": order, "assignments": assignments},
        seed=seed,
        provenance=games.provenance,
        games_used=counts.lines.games,
        left_out=counts.lines.left_out,
    )


def _measure_null(games: Games, null: str, depth: int, rules: Assignments) -> Windows:
    return measure(null_blocks(games, null, depth, rules.seed), rules, NULLS[null])


def _check_enough(counts: LineCounts) -> None:
    plies = counted(counts.lines.depth, "ply", "plies")
    if counts.lines.games < FEWEST_GAMES:
        raise NotEnoughDataError(
            f"Measuring memory takes at least {FEWEST_GAMES} games with a full date and {plies}, "
            f"and there are {counts.lines.games}."
        )
    if counts.distinct == 1:
        raise NotEnoughDataError(
            f"Every game has the same first {plies}, so the series is constant. Try a greater depth."
        )
    if counts.distinct == counts.lines.games:
        raise NotEnoughDataError(f"No two games share their first {plies}, so no line can recur. Try a smaller depth.")
