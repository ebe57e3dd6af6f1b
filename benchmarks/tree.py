"""The tree to depth 40, against one DuckDB GROUP BY for each depth."""

from typing import Any

import chessdask as cd
from benchmarks.harness import Bench

MAX_DEPTH = 40
_POPULARITY = """
    SELECT popularity, count(*) AS lines
    FROM (SELECT count(*) AS popularity FROM openings WHERE plies >= {depth} GROUP BY moves[:{depth}])
    GROUP BY popularity ORDER BY popularity
"""


def run(bench: Bench) -> None:
    count = bench.size(2_000_000)
    games = bench.games(count)
    duckdb, theirs = bench.peer("duckdb"), {}
    counting, listing, grouping = bench.compare(
        bench.once(lambda: cd.tree(games, MAX_DEPTH)),
        bench.once(lambda: cd.tree(games, MAX_DEPTH).tables["lines"]),
        bench.once(lambda: duckdb and theirs.update(counts=_group_by_each_depth(duckdb, games))),
        rounds=4,
    )
    bench.record("tree to depth 40", f"{count / counting.cpu:,.0f} games per CPU s", f"{count:,} synthetic games")
    bench.record("the same, writing the table of lines", f"{count / listing.cpu:,.0f} games per CPU s")
    if duckdb:
        ours = cd.tree(games, MAX_DEPTH).tables["popularity"]
        assert theirs["counts"] == list(ours.itertuples(index=False)), "DuckDB counted other lines"
        detail = (
            f"{counting.cpu:.2f} s and {grouping.cpu:.2f} s; {grouping.cpu / listing.cpu:.1f}x with the table of lines"
        )
        bench.record("tree against DuckDB", f"{grouping.cpu / counting.cpu:.1f}x", detail)


def _group_by_each_depth(duckdb: Any, games: Any) -> list[tuple[int, ...]]:
    """Read the same files once, on one thread, and find each depth's popularity distribution."""
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute(
            f"CREATE TABLE openings AS SELECT moves[:{MAX_DEPTH}] AS moves, plies FROM read_parquet(?) "
            "WHERE variant = 'standard' AND fen IS NULL",
            [f"{games.location}/games/*/*.parquet"],
        )
        depths = range(1, MAX_DEPTH + 1)
        return [(depth, *row) for depth in depths for row in database.sql(_POPULARITY.format(depth=depth)).fetchall()]
