"""Arrays left in scratch space, and buckets read in an order of their own."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from chessdask.columns import numbers
from chessdask.engine.batch_files import narrowed, read_whole, true_type, widened, write_batches
from chessdask.engine.ordering import gather
from chessdask.engine.regroup import Bucket
from chessdask.engine.scratch import Scratch

ALL_ROWS = slice(None)


@dataclass(frozen=True)
class SavedArrays:
    """Arrays that one task left in scratch space for later tasks."""

    scratch: Scratch
    name: str

    @classmethod
    def save(cls, scratch: Scratch, name: str, **arrays: np.ndarray) -> "SavedArrays":
        """Write arrays of one length under a name that is unique in `scratch`."""
        rows = narrowed(pa.table(arrays))
        write_batches(scratch.location / name, rows, (0, len(rows)))
        return cls(scratch, name)

    def table(self) -> pa.Table:
        """The arrays as Arrow columns, which may hold text."""
        return widened(read_whole(self.scratch.location / self.name))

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
        return cls(bucket, SavedArrays.save(scratch, name, order=order.astype(np.int32, copy=False)))

    def read(self, names: Iterable[str], rows: np.ndarray | slice = ALL_ROWS) -> dict[str, np.ndarray]:
        """Some numeric columns in sorted order, as arrays that the caller owns. `rows` indexes that order."""
        wanted = list(dict.fromkeys(names))
        if not wanted:
            return {}
        table, order = self.bucket.read_narrow(wanted), self.order.load()["order"][rows]
        return {name: gather_column(table, name, order) for name in wanted}

    def table(self, names: list[str]) -> pa.Table:
        """Some columns of any type, in sorted order."""
        return self.bucket.read(names).take(self.order.load()["order"])


def gather_column(narrow: pa.Table, name: str, order: np.ndarray) -> np.ndarray:
    """Some rows of a numeric column of `Bucket.read_narrow`, widened once they have been moved."""
    return gather(numbers(narrow[name]), order, true_type(narrow.schema.field(name)).to_pandas_dtype())
