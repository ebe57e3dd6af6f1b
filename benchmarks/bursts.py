"""Per-player gap statistics against DuckDB and Polars, each from the dataset's Parquet files on one thread.

All three first put each player's games in order, and then find the favourite line and p, and the mean gap, B,
finite-size B and M on three clocks. Weibull fits and permutation tests have no counterpart in the peers, so they are
timed only as part of the whole analysis.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import chessdask as cd
from benchmarks.harness import Bench
from benchmarks.peak_memory import peak_megabytes
from chessdask.analyses.bursts.histories import CLOCKS, Histories
from chessdask.analyses.bursts.player_columns import favourite_columns, line_moments, on_clock, real_moments
from chessdask.analyses.timelines import Extras, TimelineBucket, player_timelines
from chessdask.engine import tasks
from chessdask.stats.gaps import MIN_EVENTS, burstiness, finite_burstiness

_SEATS = """
    CREATE TABLE seats AS WITH games AS (
        SELECT hash(white_key) AS white, hash(black_key) AS black, epoch_ms(time) // 1000 AS second,
            if(variant = 'standard' AND fen IS NULL AND plies >= 4, hash(moves[:4]), NULL) AS line,
            row_number() OVER (ORDER BY time, key) AS ordinal
        FROM read_parquet(?)
    )
    SELECT player, line, ordinal, row_number() OVER own AS own_time, second - lag(second) OVER own AS real_gap,
        lag(second) OVER own - lag(second, 2) OVER own AS real_before
    FROM (SELECT unnest([white, black]) AS player, second, line, ordinal FROM games)
    WINDOW own AS (PARTITION BY player ORDER BY ordinal)
"""
_STATISTICS = """
    WITH favourites AS (
        SELECT player, arg_max(line, games) AS line, max(games) AS events, count(*) / sum(games) AS p
        FROM (SELECT player, line, count(*) AS games FROM seats WHERE line NOT NULL GROUP BY ALL) GROUP BY player
    ), events AS (
        SELECT player, ordinal - lag(ordinal) OVER own AS database_gap, own_time - lag(own_time) OVER own AS own_gap,
            lag(ordinal) OVER own - lag(ordinal, 2) OVER own AS database_before,
            lag(own_time) OVER own - lag(own_time, 2) OVER own AS own_before
        FROM seats JOIN favourites USING (player, line) WHERE events >= {least}
        WINDOW own AS (PARTITION BY player ORDER BY ordinal)
    )
    SELECT * FROM (SELECT player, count(*) AS games, {real} FROM seats GROUP BY player HAVING games >= {least})
    JOIN favourites USING (player)
    LEFT JOIN (SELECT player, {database}, {own} FROM events GROUP BY player) USING (player)
"""
_MOMENTS = "avg({0}_gap) AS {0}_mean_gap, stddev_pop({0}_gap) AS {0}_sd, corr({0}_gap, {0}_before) AS {0}_memory"

Measure = Callable[[], pd.DataFrame]


def run(bench: Bench) -> None:
    count = bench.size(10_000_000)
    dataset = bench.games(count).location.url
    os.environ["POLARS_MAX_THREADS"] = "1"  # read when Polars is first imported
    tools = {"chessdask": partial(_prepare_chessdask, dataset)}
    for name, prepare in (("DuckDB", _prepare_duckdb), ("Polars", _prepare_polars)):
        if peer := bench.peer(name.lower()):
            tools[name] = partial(prepare, peer, f"{dataset}/games/*/*.parquet")
    players: dict[str, pd.DataFrame] = {}

    def measure(name: str) -> None:
        players[name] = tools[name]()()

    ours, *others = bench.compare(*(bench.once(partial(measure, name)) for name in tools), rounds=4)
    bench.record("per-player statistics", f"{count / ours.cpu:,.0f} games per CPU s", f"{count:,} synthetic games")
    for name, theirs in zip(list(tools)[1:], others, strict=True):
        _check(players[name], players["chessdask"])
        detail = f"{ours.cpu:.2f} s and {theirs.cpu:.2f} s"
        bench.record(f"the same against {name}", f"{theirs.cpu / ours.cpu:.1f}x", detail)
    peak = peak_megabytes(partial(cd.bursts, bench.games(count)))
    bench.record("bursts, peak memory of one worker", f"{peak:,.0f} MB", f"{count:,} synthetic games")


def _check(theirs: pd.DataFrame, ours: pd.DataFrame) -> None:
    for name in ("games", "events", "p", "real_finite_burstiness", "real_memory"):
        np.testing.assert_allclose(np.sort(theirs[name]), np.sort(ours[name]), atol=1e-6, err_msg=name)
    # The peers break ties their own way and number the rare games without a line, which moves a few players' figures.
    for name in ("database_burstiness", "own_burstiness"):
        np.testing.assert_allclose(theirs[name].mean(), ours[name].mean(), atol=0.005, err_msg=name)


def _prepare_chessdask(dataset: str) -> Measure:
    timelines = player_timelines(cd.open_games(dataset), extras=Extras.NONE)  # the peers give no names either
    return lambda: pd.concat(tasks.run(_columns_of, timelines.buckets, "Measuring players"))


def _columns_of(bucket: TimelineBucket) -> pd.DataFrame:
    histories = Histories.of_focal(bucket, MIN_EVENTS)
    columns = favourite_columns(histories) | on_clock("real", real_moments(histories.real_times()))
    measured = columns["events"] >= MIN_EVENTS
    for clock, calendar in histories.calendars(measured).items():
        columns |= on_clock(clock, line_moments(calendar), measured)
    return pd.DataFrame(columns)


def _add_burstiness(players: pd.DataFrame) -> pd.DataFrame:
    for clock in CLOCKS:
        variation = players[f"{clock}_sd"] / players[f"{clock}_mean_gap"]
        events = players["games" if clock == "real" else "events"]
        players[f"{clock}_burstiness"] = burstiness(variation)
        players[f"{clock}_finite_burstiness"] = finite_burstiness(variation, events)
    return players


def _prepare_duckdb(duckdb: Any, files: str) -> Measure:
    database = duckdb.connect(config={"threads": 1}).execute("SET enable_progress_bar = false").execute(_SEATS, [files])
    query = _STATISTICS.format(least=MIN_EVENTS, **{clock: _MOMENTS.format(clock) for clock in CLOCKS})
    return lambda: _add_burstiness(database.execute(query).df())


def _prepare_polars(pl: Any, files: str) -> Measure:
    has_line = (pl.col("variant") == "standard") & pl.col("fen").is_null() & (pl.col("plies") >= 4)
    line = pl.when(has_line).then(pl.col("moves").bin.head(4).hash())
    games = (
        pl.scan_parquet(files, hive_partitioning=False)
        .select(pl.col("white_key", "black_key").hash(), "time", "key", line=line)
        .sort("time", "key")
        .with_columns(ordinal=pl.int_range(pl.len()), second=pl.col("time").dt.epoch("s"))
    )
    seats = (
        games.select("ordinal", "second", "line", player=pl.concat_arr("white_key", "black_key"))
        .explode("player")
        .with_columns(own_time=pl.int_range(pl.len()).over("player"))
    )
    return partial(_measure_with_polars, pl, seats.collect().lazy())


def _measure_with_polars(pl: Any, seats: Any) -> pd.DataFrame:
    def moments(clock: str, times: str) -> list[Any]:
        gaps = pl.col(times).diff()
        named = {"mean_gap": gaps.mean(), "sd": gaps.std(ddof=0), "memory": pl.corr(gaps, gaps.shift())}
        return [column.alias(f"{clock}_{name}") for name, column in named.items()]

    by_line = seats.group_by("player", "line").agg(events=pl.len()).drop_nulls("line")
    favourite = pl.col("line").get(pl.col("events").arg_max())
    favourites = by_line.group_by("player").agg(favourite, pl.max("events"), p=pl.len() / pl.sum("events"))
    measured = favourites.filter(pl.col("events") >= MIN_EVENTS)
    events = seats.join(measured, on=["player", "line"], how="semi", maintain_order="left")
    on_line = events.group_by("player").agg(*moments("database", "ordinal"), *moments("own", "own_time"))
    real = seats.group_by("player").agg(*moments("real", "second"), games=pl.len())
    players = real.filter(pl.col("games") >= MIN_EVENTS).join(favourites, on="player")
    return _add_burstiness(players.join(on_line, on="player", how="left").collect().to_pandas())
