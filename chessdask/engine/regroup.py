"""The one way to move rows between tasks by key.

Each input task writes one file with an Arrow batch for each bucket, and a bucket is that batch of every file. Unlike
Dask's shuffle this needs no pandas, outlives a lost worker, and can be read again by later steps.
"""

import math
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from operator import itemgetter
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


@dataclass(frozen=True, eq=False)
class Bucket:
    """The rows that were routed to one number. It keeps its scratch folder alive."""

    scratch: Scratch
    folder: str
    schemas: list[bytes]  # a few, since each file's integers are as narrow as they can be
    batches: np.ndarray  # for each: its schema's number, its file's, and the offsets at which it starts and ends
    rows: int

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """The rows in the order of their inputs, with each column in one piece."""
        return widened(self.read_narrow(columns))

    def read_narrow(self, columns: Sequence[str] | None = None) -> pa.Table:
        """As `read`, with integers as narrow as they were stored."""
        if self.rows:
            tables = [self._read_alike(*alike) for alike in groupby(self.batches.tolist(), itemgetter(0))]
        else:
            tables = [self._schema(0).empty_table()]
        chosen = tables if columns is None else [table.select(list(columns)) for table in tables]
        return pa.concat_tables(chosen, promote_options="permissive").combine_chunks()

    def _read_alike(self, schema_number: int, batches: Iterable[list[int]]) -> pa.Table:
        schema, place = self._schema(schema_number), partial(_file, self.scratch, self.folder)
        return pa.Table.from_batches(read_batch(place(file), start, stop, schema) for _, file, start, stop in batches)

    def _schema(self, number: int) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(self.schemas[number]))


@dataclass(frozen=True)
class _Scattered:
    """A folder with a file for each input. Knowing where each batch lies saves every bucket opening it as a whole."""

    scratch: Scratch
    folder: str
    schemas: list[bytes]
    schema_of_file: np.ndarray
    rows: np.ndarray  # [file, bucket]
    offsets: np.ndarray  # likewise, with a last column for the end

    def buckets(self, files: range) -> list[Bucket]:
        """Every bucket's share of some of the files."""
        return [self.bucket(number, files) for number in range(self.rows.shape[1])]

    def bucket(self, number: int, files: range) -> Bucket:
        rows = self.rows[files.start : files.stop, number]
        filled = files.start + np.flatnonzero(rows)
        batches = np.column_stack([self.schema_of_file[filled], filled, self.offsets[filled, number : number + 2]])
        return Bucket(self.scratch, self.folder, self.schemas, batches, int(rows.sum()))


def regroup(route: Route, items: Iterable[Any], bucket_count: int, scratch: Scratch, label: str) -> list[Bucket]:
    """Send rows to buckets. `route(item)` gives a table and each row's bucket number; a negative one drops the row.

    There must be at least one item, and every table must have the same schema, with no dictionary column.
    """
    items = list(items)
    if bucket_count > MAX_FAN_OUT:
        return _regroup_in_two_passes(route, items, bucket_count, scratch, label)
    return _scatter_all(route, items, bucket_count, scratch, label).buckets(range(len(items)))


def _file(scratch: Scratch, folder: str, number: int) -> Location:
    return scratch.location / f"{folder}/{number}.arrows"


def _scatter_all(route: Route, items: list[Any], count: int, scratch: Scratch, label: str) -> _Scattered:
    folder = f"regroup-{uuid.uuid4().hex[:8]}"
    jobs = [(item, _file(scratch, folder, number)) for number, item in enumerate(items)]
    schemas, rows, offsets = zip(*run(partial(_scatter, route, count), jobs, label), strict=True)
    numbers_of: dict[bytes, int] = {}
    schema_of_file = np.array([numbers_of.setdefault(schema, len(numbers_of)) for schema in schemas])
    return _Scattered(scratch, folder, list(numbers_of), schema_of_file, np.array(rows), np.array(offsets))


def _scatter(route: Route, count: int, job: tuple[Any, Location]) -> tuple[bytes, np.ndarray, np.ndarray]:
    """Write an item's file; give its schema, the rows in its batches, and their offsets."""
    item, location = job
    table, bucket_of_row = route(item)
    order, bounds = group_order(bucket_of_row, count)
    rows = narrowed(table)
    if len(order) < len(rows) or (bucket_of_row[1:] < bucket_of_row[:-1]).any():
        rows = pc.take(rows, order, boundscheck=False)
    return rows.schema.serialize().to_pybytes(), np.diff(bounds), write_batches(location, rows, bounds.tolist())


def _regroup_in_two_passes(route: Route, items: list[Any], count: int, scratch: Scratch, label: str) -> list[Bucket]:
    width = math.isqrt(count - 1) + 1
    coarse = _scatter_all(partial(_route_coarsely, route, width), items, math.ceil(count / width), scratch, label)

    # Cut each coarse bucket into pieces no larger than the inputs were, and spread those over its own buckets.
    piece_rows = max(1, coarse.rows.sum(axis=1).max())
    pieces: list[Bucket] = []
    spans = []
    for number, rows in enumerate(coarse.rows.T):
        starts = np.flatnonzero(np.diff(np.cumsum(rows) // piece_rows, prepend=-1))
        spans.append(range(len(pieces), len(pieces) + len(starts)))
        pieces += [coarse.bucket(number, range(start, stop)) for start, stop in pairwise([*starts, len(items)])]
    fine = _scatter_all(_route_finely, pieces, width, scratch, label)
    (scratch.location / coarse.folder).remove()
    return [bucket for span in spans for bucket in fine.buckets(span)][:count]


def _route_coarsely(route: Route, width: int, item: Any) -> tuple[pa.Table, np.ndarray]:
    table, buckets = route(item)
    coarse, fine = np.divmod(buckets.astype(np.int32), width)
    return table.append_column("_bucket", pa.array(fine)), coarse


def _route_finely(piece: Bucket) -> tuple[pa.Table, np.ndarray]:
    table = piece.read()
    return table.drop_columns("_bucket"), numbers(table["_bucket"])
