import gc
import operator
import os
import pickle
import re
import subprocess
import sys
from functools import partial
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pytest

import chessdask as cd
from chessdask.engine import tasks
from chessdask.engine.progress import _Tally
from chessdask.engine.regroup import MAX_FAN_OUT, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import fold, run


def route(count, seed):
    rng = np.random.default_rng(seed)
    buckets = rng.integers(-1, count, 300 * seed)
    return pa.table({"value": rng.random(len(buckets))}), buckets


@pytest.mark.parametrize("count", [1, 7, MAX_FAN_OUT + 9])
def test_each_bucket_holds_its_rows_in_order(count):
    tables, numbers = zip(*(route(count, seed) for seed in range(4)), strict=True)
    values, numbers = pa.concat_tables(tables)["value"].to_numpy(), np.concatenate(numbers)
    buckets = regroup(partial(route, count), range(4), count, Scratch(), "test")
    assert [bucket.read()["value"].to_pylist() for bucket in buckets] == [
        values[numbers == number].tolist() for number in range(count)
    ]
    assert sum(bucket.rows for bucket in buckets) == (numbers >= 0).sum()


@pytest.mark.parametrize("rows", [50, 200_000])
def test_batches_of_any_size_and_column_type_come_back_whole(rows):
    def table(shift):
        values = np.arange(rows) << shift
        return pa.table({"value": values, "text": pa.array(values.astype(str), mask=values % 7 == 0)})

    shifts = [0, 0, 40, 0]
    filled, empty = regroup(lambda shift: (table(shift), np.zeros(rows, int)), shifts, 2, Scratch(), "test")
    assert filled.read().equals(pa.concat_tables(map(table, shifts)))
    assert empty.read().equals(table(0).slice(0, 0))


def test_a_scratch_folder_lasts_while_anything_here_refers_to_it():
    scratch = Scratch()
    location, returned = scratch.location, pickle.loads(pickle.dumps(scratch))
    del scratch
    gc.collect()
    assert location.exists()
    del returned
    assert not location.exists()


def test_a_large_scratch_folder_is_gone_by_the_time_python_exits(tmp_path):
    program = """
from chessdask.engine.scratch import Scratch
dropped, kept = Scratch(), Scratch()
for scratch in (dropped, kept):
    with open(scratch.path("large"), "wb") as file:
        file.truncate(1 << 30)
del dropped
"""
    environment = os.environ | {"DASK_CHESSDASK__SCRATCH": str(tmp_path / "scratch")}
    finished = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=True)
    assert (finished.stderr, list((tmp_path / "scratch").iterdir())) == (b"", [])


def test_results_keep_their_order_and_tuples_stay_data():
    with cd.scheduler(workers=3):
        assert fold(lambda number: [number], range(70), operator.add, "test") == list(range(70))
        assert run(len, [(abs, -1), "text"], "test") == [2, 4]


@pytest.mark.parametrize("count", [1, 8, 9, 70, 200])
def test_merges_do_not_depend_on_how_calls_share_tasks(count, monkeypatch):
    def brackets():
        return fold(str, range(count), lambda first, second: f"({first} {second})", "test")

    one_call_each, group = brackets(), tasks._grouped_tasks
    assert re.findall(r"\d+", one_call_each) == list(map(str, range(count)))

    def as_on_a_local_cluster(calls):
        with patch.object(tasks, "active_client", lambda: True), cd.scheduler(workers=2):
            groups = group(calls)
        assert (sum(map(len, groups)) < count) == (count >= 8)
        return groups

    monkeypatch.setattr(tasks, "_grouped_tasks", as_on_a_local_cluster)
    assert brackets() == one_call_each
    assert run(str, range(count), "test") == list(map(str, range(count)))


def test_progress_gives_rate_and_time_left(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 10.0)
    assert _Tally("Reading", 400, "MB", started=0, done=100).status() == "25%, 10.0 MB/s, 0:00:30 left"
