"""The opening tree: how many lines there are at each depth, how they branch, and how popular they are."""

from functools import partial
from operator import add
from typing import Any

import pandas as pd
import pyarrow as pa

from chessdask.analyses.arguments import check_games_and_seed
from chessdask.analyses.tree.census import take_census
from chessdask.analyses.tree.line_table import write_lines
from chessdask.analyses.tree.ranges import game_ranges
from chessdask.analyses.tree.sections import FOCUS_DEPTH, sections
from chessdask.analyses.tree.statistics import TreeStatistics, top_lines_table
from chessdask.engine.tasks import fold
from chessdask.errors import NotEnoughDataError
from chessdask.pgn.notation import san_lists
from chessdask.report import LargeTable, Result
from chessdask.store.games import Games
from chessdask.store.line_ids import check_depth

_NOT_STANDARD = "not standard chess from the usual start"


def tree(games: Games, max_depth: int = 40, *, seed: int = 0) -> Result:
    """Count the game tree exactly, at every depth up to `max_depth` plies.

    Tables: `depths` (games, lines, branching and fits at each depth), `popularity` and `branches` (their
    distributions), `top_lines`, and `lines`: every line played at least twice, as a Dask frame. That last one is
    written when it is first opened or saved. Nothing here is random, so `seed` is only recorded.
    """
    check_games_and_seed(games, seed)
    check_depth(max_depth)
    ranges = game_ranges(games, max_depth + 1, games.scratch())
    if not ranges:
        raise NotEnoughDataError("None of the games is standard chess from the usual start.")
    census = fold(partial(take_census, max_depth=max_depth), ranges, add, "Counting lines")
    statistics = TreeStatistics.of(census.strata(max_depth))
    if not statistics.games:
        raise NotEnoughDataError("None of the games of standard chess has any moves.")
    top_lines, standard_games = _top_lines(statistics), census.borders[b""].games
    scratch = games.scratch()  # apart from the ranges', which goes once the table is written
    folder = scratch.location / "lines"
    write = partial(write_lines, ranges, list(census.borders.values()), folder)
    return Result(
        name="tree",
        title="The opening tree",
        summary=_summary(statistics, top_lines),
        tables={
            "depths": statistics.depths,
            "popularity": statistics.distribution("popularity"),
            "branches": statistics.distribution("branches"),
            "top_lines": top_lines,
            "lines": LargeTable(folder.url, scratch, write),
        },
        sections=sections(statistics, top_lines),
        parameters={"max_depth": max_depth},
        seed=seed,
        provenance=games.provenance,
        games_used=statistics.games,
        left_out={_NOT_STANDARD: len(games) - standard_games, "no moves": standard_games - statistics.games},
    )


def _top_lines(statistics: TreeStatistics) -> pd.DataFrame:
    lines = [line for stratum in statistics.strata[1:] for line in stratum.top]
    sans = san_lists(pa.array([line.moves for line in lines], pa.binary())).to_pylist()
    return top_lines_table(lines, sans, statistics.depths["games"].to_numpy())


def _summary(statistics: TreeStatistics, top_lines: pd.DataFrame) -> dict[str, Any]:
    depths = statistics.depths
    in_focus = top_lines[top_lines["depth"] <= FOCUS_DEPTH].sort_values(["depth", "rank"], ascending=[False, True])
    return {
        "games": statistics.games,
        "lines": depths["lines"].sum(),
        "repeated_lines": depths["repeated_lines"].sum(),
        "top_line": next(iter(in_focus[["depth", "san", "games", "share"]].to_dict("records")), None),
        "first_depths": depths.head(FOCUS_DEPTH)[
            ["depth", "games", "lines", "branching", *statistics.pooled_fits]
        ].to_dict("records"),
        "pooled": statistics.pooled_fits,
        "settled_depth": statistics.settled_depth,
        "variance_regimes": statistics.regimes,
    }
