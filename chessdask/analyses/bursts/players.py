"""The table of all players, and what can be said of them together."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from chessdask.analyses.bursts.histories import CLOCKS, LINE_CLOCKS
from chessdask.analyses.bursts.large_tables import leading, write_with_moves
from chessdask.analyses.bursts.player_tests import Progress, TestsByClock, final_columns, measure_players
from chessdask.analyses.bursts.settings import Settings
from chessdask.analyses.timelines import Timelines
from chessdask.columns import numbers
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import fold
from chessdask.errors import NotEnoughDataError
from chessdask.report import LargeTable
from chessdask.stats.discoveries import Tests, p_values
from chessdask.stats.tally import Tally

RANKED = 100
SAMPLED = 500  # players drawn in a figure
PROFILED = 5  # chosen players who get a section each
_RESOLUTION = 1e-4  # of medians, which come from a tally of rounded values
_MEDIANS = {
    **dict.fromkeys(LINE_CLOCKS, ("finite_burstiness", "null_finite_burstiness", "excess", "memory", "beta")),
    "real": ("finite_burstiness", "memory", "beta"),
}


@dataclass(frozen=True)
class Population:
    """The focal players who have enough games."""

    table: LargeTable
    summary: dict[str, Any]
    _notable: pa.Table

    def leaders(self, column: str, count: int) -> pd.DataFrame:
        return self._notable.take(leading(self._notable, column, count)).to_pandas()

    def sample(self, clock: str) -> pd.DataFrame:
        """Up to SAMPLED of the players who have statistics on a clock, chosen by their hashed ids."""
        return self._notable.take(_sample(self._notable, clock)).to_pandas()


def study_players(timelines: Timelines, settings: Settings, scratch: Scratch) -> Population:
    """Raises NotEnoughDataError if no focal player has enough games."""
    too_few = NotEnoughDataError(
        f"No player has {settings.min_games:,} or more fully dated games in the selection, bots aside."
    )
    if not timelines.focal_players:
        raise too_few
    progress, tests = measure_players(timelines, settings, scratch)
    tallies = fold(_tally_columns, progress, _add_tallies, "Summing up players")
    if not tallies["games"].total:
        raise too_few
    make_table = partial(_table_of, tests=tests, fdr=settings.fdr)
    notable = partial(_notable, clock=settings.clock)
    written = write_with_moves(make_table, progress, timelines.lines, notable, (scratch, "players"))
    summary: dict[str, Any] = {"count": written.rows, "ranked_on": settings.clock}
    for clock, names in _MEDIANS.items():
        summary[clock] = {"players": tallies[f"{clock}_finite_burstiness"].total}
        summary[clock] |= _verdicts(tests[clock], settings.fdr) if clock in tests else {}
        summary[clock] |= {f"median_{name}": _median(tallies[f"{clock}_{name}"]) for name in names}
    return Population(written.table, summary, written.notable)


def _verdicts(tests: Tests, fdr: float) -> dict[str, Any]:
    bursty, significant = tests.discoveries(fdr), tests.all.counts[p_values(tests.all.values) <= 0.05].sum()
    tested = tests.all.total or np.nan
    return {"bursty": bursty, "bursty_share": bursty / tested, "uncorrected_share": significant / tested}


def _tally_columns(progress: Progress) -> dict[str, Tally]:
    columns = progress.load()
    wanted = {name: columns[name] for clock in _MEDIANS for name in (f"{clock}_{end}" for end in _MEDIANS[clock])}
    tallies = {name: Tally.of(np.round(x[~np.isnan(x)] / _RESOLUTION)) for name, x in wanted.items()}
    return tallies | {"games": Tally.of(columns["games"])}


def _add_tallies(first: dict[str, Tally], second: dict[str, Tally]) -> dict[str, Tally]:
    return {name: first[name] + second[name] for name in first}


def _median(tally: Tally) -> float:
    if not tally.total:
        return np.nan
    middle = np.searchsorted(tally.counts.cumsum(), [(tally.total - 1) // 2, tally.total // 2], side="right")
    return round(float(tally.values[middle].mean()) * _RESOLUTION, 5)


def _table_of(progress: Progress, tests: TestsByClock, fdr: float) -> pa.Table:
    columns = final_columns(progress, tests, fdr)
    ids = columns.pop("player_id")
    arrays = {name: pa.array(columns[name], from_pandas=True) for name in sorted(columns, key=_place_of_clock)}
    return pa.table({"player_id": ids, "player": progress.bucket.names(ids), **arrays})


def _place_of_clock(column: str) -> int:
    clock = column.partition("_")[0]
    return CLOCKS.index(clock) if clock in CLOCKS else -1


def _sample(players: pa.Table, clock: str) -> np.ndarray:
    measured = np.flatnonzero(numbers(players[f"{clock}_finite_burstiness"].is_valid()))
    return measured[np.argsort(numbers(players["player_id"])[measured])[:SAMPLED]]


def _notable(players: pa.Table, clock: str) -> np.ndarray:
    leaders = leading(players, "games", PROFILED), leading(players, f"{clock}_excess", RANKED)
    return np.unique(np.concatenate([*leaders, _sample(players, "own"), _sample(players, "real")]))
