"""Our regrouping against Dask's own shuffle, on the same narrow rows, each followed by one pass over its output."""

from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

import chessdask as cd
from benchmarks.harness import Bench
from chessdask.columns import numbers
from chessdask.engine import tasks
from chessdask.engine.ordering import buckets_by_hash
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch

INPUTS = BUCKETS = 20
WORKERS = 2


def run(bench: Bench) -> None:
    rows = bench.size(1_000_000)
    inputs = [(bench.seed, number, rows) for number in range(INPUTS)]
    for address, methods in ((None, ("disk", "tasks")), ("local", ("p2p", "tasks"))):
        with cd.scheduler(address, WORKERS):
            ours, total = bench.time(partial(_ours, inputs), workers=WORKERS).wall, _ours(inputs)
            for method in methods:
                if _dasks(inputs, method) != total:
                    raise AssertionError(f"the {method} shuffle gives other rows")
                theirs = bench.time(partial(_dasks, inputs, method), workers=WORKERS).wall
                bench.record(
                    f"regrouping {rows * INPUTS:,} rows on {'a cluster' if address else 'threads'}, against {method}",
                    f"{theirs / ours:.1f}x",
                    f"{ours:.2f} s and {theirs:.2f} s",
                )


def _columns(item: tuple[int, int, int]) -> dict[str, np.ndarray]:
    """Four narrow columns, like a player's timeline."""
    seed, number, rows = item
    rng = np.random.default_rng([seed, number])
    return {
        "player": rng.integers(1 << 20, size=rows, dtype=np.uint64),
        "line": rng.integers(1 << 63, size=rows, dtype=np.uint64),
        "time": np.arange(rows) + number * rows,
        "rating": rng.integers(3000, size=rows, dtype=np.int16),
    }


def _ours(inputs: list[tuple[int, int, int]]) -> int:
    return sum(tasks.run(_total, regroup(_route, inputs, BUCKETS, Scratch(), "Regrouping"), "Reading"))


def _route(item: tuple[int, int, int]) -> tuple[pa.Table, np.ndarray]:
    columns = _columns(item)
    return pa.table(columns), buckets_by_hash(columns["player"], BUCKETS)


def _total(bucket: Bucket) -> int:
    return int(numbers(bucket.read()["time"]).sum())


def _dasks(inputs: list[tuple[int, int, int]], method: str) -> int:
    frame = dd.from_map(_frame, inputs, meta=_frame((0, 0, 0)))
    shuffled = frame.shuffle("player", npartitions=BUCKETS, shuffle_method=method, ignore_index=True)
    # Through an opaque function, or Dask would drop the other columns, and then the shuffle itself.
    return int(shuffled.map_partitions(_frame_total, meta=("time", "int64")).compute().sum())


def _frame(item: tuple[int, int, int]) -> pd.DataFrame:
    return pd.DataFrame(_columns(item), copy=False)


def _frame_total(frame: pd.DataFrame) -> pd.Series:
    return pd.Series([frame["time"].sum()], name="time")
