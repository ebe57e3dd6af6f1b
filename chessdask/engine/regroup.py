"""The one way to move rows between tasks by key.

Each input task writes one Arrow file with a batch for each bucket, and a bucket is that batch of every file. Unlike
Dask's shuffle this needs no pandas, outlives a lost worker, and can be read again by later steps.
"""

import math
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import numbers
from chessdask.engine.batch_files import narrowed, read_batch, widened, write_batches
from chessdask.engine.ordering import group_order
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import run
from chessdask.locations import Location

Route = Callable[[Any], tuple[pa.Table, np.ndarray]]

# With more buckets than this the batches get tiny, and two passes with fewer buckets each are cheaper than one.
MAX_FAN_OUT = 512


@dataclass(frozen=True)
class Bucket:
    """The rows that were routed to one number. It keeps its scratch folder alive."""

    scratch: Scratch
    folder: str
    files: range
    batch: int
    rows: int

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """The rows in the order of their inputs, with each column in one piece."""
        return widened(self.read_narrow(columns))

    def read_narrow(self, columns: Sequence[str] | None = None) -> pa.Table:
        """As `read`, with integers as narrow as they were stored."""
        batches = [read_batch(_file(self.scratch, self.folder, number), self.batch, columns) for number in self.files]
        return pa.concat_tables(batches, promote_options="permissive").combine_chunks()


def regroup(route: Route, items: Iterable[Any], bucket_count: int, scratch: Scratch, label: str) -> list[Bucket]:
    """Send rows to buckets. `route(item)` gives a table and each row's bucket number; a negative one drops the row.

    There must be at least one item, and every table must have the same schema.
    """
    if bucket_count > MAX_FAN_OUT:
        return _regroup_in_two_passes(route, list(items), bucket_count, scratch, label)
    folder, sizes = _scatter_all(route, list(items), bucket_count, scratch, label)
    return _buckets(scratch, folder, range(len(sizes)), sizes)


def _file(scratch: Scratch, folder: str, number: int) -> Location:
    return scratch.location / f"{folder}/{number}.arrow"


def _buckets(scratch: Scratch, folder: str, files: range, sizes: np.ndarray) -> list[Bucket]:
    def bucket(batch: int, rows_in_file: np.ndarray) -> Bucket:
        # Inputs that are roughly in order fill few files of each bucket, and every read would open all the others.
        filled = np.flatnonzero(rows_in_file)
        span = files[filled[0] : filled[-1] + 1] if len(filled) else files[:1]
        return Bucket(scratch, folder, span, batch, int(rows_in_file.sum()))

    return [bucket(batch, column) for batch, column in enumerate(sizes[files.start : files.stop].T)]


def _scatter_all(route: Route, items: list[Any], count: int, scratch: Scratch, label: str) -> tuple[str, np.ndarray]:
    """Write a file for each item; give their folder and the rows in each file's batches."""
    folder = f"regroup-{uuid.uuid4().hex[:8]}"
    jobs = [(item, _file(scratch, folder, number)) for number, item in enumerate(items)]
    return folder, np.array(run(partial(_scatter, route, count), jobs, label))


def _scatter(route: Route, count: int, job: tuple[Any, Location]) -> np.ndarray:
    item, location = job
    table, bucket_of_row = route(item)
    order, bounds = group_order(bucket_of_row, count)
    rows = narrowed(table)
    if len(order) < len(rows) or (bucket_of_row[1:] < bucket_of_row[:-1]).any():
        rows = pc.take(rows, order, boundscheck=False)
    write_batches(location, rows, bounds)
    return np.diff(bounds)


def _regroup_in_two_passes(route: Route, items: list[Any], count: int, scratch: Scratch, label: str) -> list[Bucket]:
    width = math.isqrt(count - 1) + 1
    coarse_count = math.ceil(count / width)
    coarse_folder, sizes = _scatter_all(partial(_route_coarsely, route, width), items, coarse_count, scratch, label)

    # Cut each coarse bucket into pieces no larger than the inputs were, and spread those over its own buckets.
    piece_rows = max(1, sizes.sum(axis=1).max())
    pieces: list[Bucket] = []
    spans = []
    for coarse in _buckets(scratch, coarse_folder, range(len(items)), sizes):
        starts = np.flatnonzero(np.diff(np.cumsum(sizes[:, coarse.batch]) // piece_rows, prepend=-1))
        spans.append(range(len(pieces), len(pieces) + len(starts)))
        pieces += [replace(coarse, files=range(start, stop)) for start, stop in pairwise([*starts, len(items)])]
    folder, sizes = _scatter_all(_route_finely, pieces, width, scratch, label)
    (scratch.location / coarse_folder).remove()
    return [bucket for span in spans for bucket in _buckets(scratch, folder, span, sizes)][:count]


def _route_coarsely(route: Route, width: int, item: Any) -> tuple[pa.Table, np.ndarray]:
    table, buckets = route(item)
    coarse, fine = np.divmod(buckets.astype(np.int32), width)
    return table.append_column("_bucket", pa.array(fine)), coarse


def _route_finely(piece: Bucket) -> tuple[pa.Table, np.ndarray]:
    table = piece.read()
    return table.drop_columns("_bucket"), numbers(table["_bucket"])
