"""Buckets read in an order of their own, and the fast sorts that give such orders."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from chessdask.columns import numbers, whole
from chessdask.engine.regroup import Bucket
from chessdask.engine.scratch import Scratch
from chessdask.hashing import salted

ALL_ROWS = slice(None)


@dataclass(frozen=True)
class SavedArrays:
    """Arrays that one task left in scratch space for later tasks."""

    scratch: Scratch
    name: str

    @classmethod
    def save(cls, scratch: Scratch, name: str, **arrays: np.ndarray) -> "SavedArrays":
        """Write arrays of one length under a name that is unique in `scratch`."""
        table = pa.table(arrays)
        with (scratch.location / name).writing() as file, pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table)
        return cls(scratch, name)

    def table(self) -> pa.Table:
        """The arrays as Arrow columns, which may hold text."""
        return pa.ipc.open_file((self.scratch.location / self.name).read_bytes()).read_all()

    def load(self) -> dict[str, np.ndarray]:
        """The arrays, read-only."""
        table = self.table()
        return {name: numbers(table[name]) for name in table.column_names}


@dataclass(frozen=True)
class SortedBucket:
    """A bucket with the order of its rows. Storing the order, not a sorted copy, halves the scratch space."""

    bucket: Bucket
    order: SavedArrays

    @classmethod
    def save(cls, bucket: Bucket, order: np.ndarray, scratch: Scratch, name: str) -> "SortedBucket":
        """Keep `order`, the row numbers of `bucket` as they are to be read."""
        return cls(bucket, SavedArrays.save(scratch, name, order=order.astype(np.uint32)))

    def read(self, names: Iterable[str], rows: np.ndarray | slice = ALL_ROWS) -> dict[str, np.ndarray]:
        """Some numeric columns in sorted order, as arrays that the caller owns. `rows` indexes that order."""
        wanted = list(dict.fromkeys(names))
        if not wanted:
            return {}
        table, order = self.bucket.read(wanted), self.order.load()["order"][rows].astype(np.intp)
        return {name: numbers(table[name]).take(order) for name in wanted}

    def table(self, names: list[str]) -> pa.Table:
        """Some columns of any type, in sorted order."""
        return self.bucket.read(names).take(self.order.load()["order"])


def stable_order(keys: np.ndarray) -> np.ndarray:
    """`np.argsort(keys, kind="stable")` for integers, several times faster when a key and a row number share a word."""
    row_bits = len(keys).bit_length()
    if not len(keys) or (int(keys.max()) - int(keys.min())).bit_length() + row_bits > 63:
        return np.argsort(keys, kind="stable")
    packed = (keys - keys.min()).astype(np.int64, copy=False) << row_bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << row_bits) - 1
    return packed


def distinct_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order of first appearance, and each row's index among them, without sorting."""
    encoded = whole(pa.array(values)).dictionary_encode()
    return numbers(encoded.dictionary), numbers(encoded.indices)


def first_rows(indices: np.ndarray) -> np.ndarray:
    """The row at which each value first appears, from the indices that `distinct_values` gave."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(indices), prepend=-1))


def buckets_by_hash(ids: np.ndarray, bucket_count: int) -> np.ndarray:
    """A bucket number for each 64-bit id, evenly spread whatever the ids are."""
    return ((salted(ids, 0) >> np.uint64(32)) * np.uint64(bucket_count) >> np.uint64(32)).astype(np.int32)
