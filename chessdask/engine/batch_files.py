"""Scratch files of Arrow batches. Each integer column is stored in the narrowest type that holds its values.

Writing new pages costs more than any other part of moving rows, so the fewer bytes the better.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pyarrow as pa

from chessdask.columns import numbers, whole
from chessdask.locations import Location

_WRITE_BYTES = 2 << 20  # large writes get large pages, which are cheaper to fill, map and free
_MOST_COPIED_BYTES = 1 << 20  # mapping a file takes as long as copying this much of it
_TRUE_TYPE = b"type"


def narrowed(table: pa.Table) -> pa.RecordBatch:
    """The table as it is to be written. Columns that have been through this before are left as they are."""
    fields, columns = [], []
    for field, column in zip(table.schema, map(whole, table.columns), strict=True):
        is_wide = _is_integer(field) and _TRUE_TYPE not in (field.metadata or {})
        columns.append(_narrowed(column) if is_wide else column)
        fields.append(
            pa.field(field.name, columns[-1].type, metadata={_TRUE_TYPE: str(field.type)}) if is_wide else field
        )
    return pa.record_batch(columns, schema=pa.schema(fields))


def true_type(field: pa.Field) -> pa.DataType:
    """The type that a column had before it was narrowed."""
    return pa.type_for_alias(field.metadata[_TRUE_TYPE].decode()) if _is_integer(field) else field.type


def widened(table: pa.Table) -> pa.Table:
    """The inverse of `narrowed`."""
    columns = zip(table.column_names, table.columns, map(true_type, table.schema), strict=True)
    return pa.table({name: each if each.type == kind else each.cast(kind, safe=False) for name, each, kind in columns})


def write_batches(location: Location, rows: pa.RecordBatch, bounds: Iterable[int]) -> np.ndarray:
    """Write an Arrow stream with a batch for each span between `bounds` that has rows. No column may be a dictionary.

    Gives the offsets in the file at which the batches start, and last where they end.
    """
    with location.writing() as file:
        buffered = pa.output_stream(file, compression=None, buffer_size=_WRITE_BYTES)
        with pa.ipc.new_stream(buffered, rows.schema) as writer:
            offsets = [rows.schema.serialize().size]
            for start, stop in pairwise(bounds):
                if stop > start:
                    writer.write_batch(rows.slice(start, stop - start))
                offsets.append(buffered.tell() if stop > start else offsets[-1])
        buffered.detach()
    return np.array(offsets)


def read_batch(location: Location, start: int, stop: int, schema: pa.Schema) -> pa.RecordBatch:
    """The batch between two offsets of a file, still narrow."""
    if stop - start > _MOST_COPIED_BYTES and location.is_local:
        return pa.ipc.read_record_batch(_mapped(location)[start:stop], schema)
    return pa.ipc.read_record_batch(location.read_range(start, stop), schema)


def read_whole(location: Location) -> pa.Table:
    """All of a file, still narrow, in one request if it is remote."""
    return pa.ipc.open_stream(_mapped(location) if location.is_local else location.read_bytes()).read_all()


def _mapped(location: Location) -> pa.Buffer:
    with pa.memory_map(location.url) as file:
        return file.read_buffer()


def _is_integer(field: pa.Field) -> bool:
    return pa.types.is_integer(field.type)


def _narrowed(column: pa.Array) -> pa.Array:
    """Signed stays signed, so that the columns of several files always have a type in common."""
    if column.type.byte_width == 1:
        return column
    values = numbers(column)
    extreme = int(values.max(initial=0))
    if values.dtype.kind == "i":
        extreme = min(int(values.min(initial=-1)), -1 - extreme)
    return column.cast(pa.from_numpy_dtype(np.min_scalar_type(extreme)), safe=False)
