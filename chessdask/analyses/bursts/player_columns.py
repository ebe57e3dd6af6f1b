"""The statistics of each player in some histories, as columns. Those of a series with too few events are NaN."""

import numpy as np

from chessdask.analyses.bursts.histories import Histories, RealTimes
from chessdask.analyses.bursts.permutations import Calendar
from chessdask.stats.gaps import MIN_EVENTS, gap_statistics, list_gaps, poisson_time, sum_gaps
from chessdask.stats.weibull import fit_weibulls

Columns = dict[str, np.ndarray]


def favourite_columns(histories: Histories) -> Columns:
    """Who each player is, and how their games are spread over lines. `example` is the ordinal time of an event."""
    favourites = histories.favourites
    with np.errstate(invalid="ignore"):
        p = favourites.distinct_lines / favourites.games_with_line
    poisson_times = poisson_time(favourites.games_with_line, favourites.events, p)
    return {
        "player_id": histories.ids,
        "games": histories.games,
        "distinct_lines": favourites.distinct_lines,
        "p": p,
        "example": np.where(favourites.row < 0, -1, histories.rows["ordinal"][favourites.row]),
        "events": favourites.events,
        "poisson_time": np.where(favourites.events >= MIN_EVENTS, poisson_times, np.nan),
    }


def line_moments(calendar: Calendar) -> Columns:
    """The mean gap, B and M of each player's favourite line."""
    columns = gap_statistics(sum_gaps(*calendar.events()))
    del columns["events"]  # the same on both clocks
    return columns


def line_fits(calendar: Calendar, paper: bool) -> Columns:
    return fit_weibulls(list_gaps(*calendar.events()), paper)


def real_moments(times: RealTimes) -> Columns:
    """The mean gap in seconds, B and M of each player's games."""
    columns = gap_statistics(sum_gaps(times.ticks, times.run_offsets), times.player_offsets)
    events = columns.pop("events")
    columns["mean_gap"] *= times.unit_seconds
    return {"events": events, "unit_seconds": times.unit_seconds, **_only(columns, times.measurable())}


def real_fits(times: RealTimes, paper: bool) -> Columns:
    """Weibull fits with tau_0 in seconds. Games can start together, so a gap of x units is fitted as x to x + 1."""
    gaps = list_gaps(times.ticks, times.run_offsets)
    columns = fit_weibulls(gaps._replace(values=gaps.values + 1, offsets=gaps.offsets[times.player_offsets]), paper)
    columns["tau_0"] = columns["tau_0"] * times.unit_seconds
    return _only(columns, times.measurable())


def on_clock(clock: str, columns: Columns, chosen: np.ndarray | None = None) -> Columns:
    """Name columns after their clock. If they are of the `chosen` players only, the others get NaN, 0 or False."""
    if chosen is not None:
        columns = {name: _spread(values, chosen) for name, values in columns.items()}
    return {f"{clock}_{name}": values for name, values in columns.items()}


def _spread(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    everyone = np.full(len(chosen), np.nan if values.dtype.kind == "f" else 0, values.dtype)
    everyone[chosen] = values
    return everyone


def _only(columns: Columns, measurable: np.ndarray) -> Columns:
    return {name: np.where(measurable, values, np.nan) for name, values in columns.items()}
