"""Arrow columns as the NumPy arrays that kernels take, and back."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

Column: TypeAlias = pa.Array | pa.ChunkedArray


def pooled(length: int, dtype: DTypeLike = np.uint8) -> np.ndarray:
    """An empty array from Arrow's allocator, which reuses the last task's pages. NumPy's would fault in new ones."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)


def whole(column: Column) -> pa.Array:
    """The column in one piece, copied only if it was in several."""
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def numbers(column: Column, missing: float = 0) -> np.ndarray:
    """A numeric or boolean column with `missing` for nulls. Timestamps give milliseconds since 1970."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.int64())
    if column.null_count == len(column):
        return np.full(len(column), missing, column.type.to_pandas_dtype())
    if column.null_count:
        column = column.fill_null(pa.scalar(missing).cast(column.type))
    return whole(column).to_numpy(zero_copy_only=False)


def byte_spans(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Read-only `(data, offsets)` of a text or binary column: row i is `data[offsets[i]:offsets[i + 1]]`."""
    array = whole(column)
    _, offset_buffer, data_buffer = array.buffers()
    offsets = np.frombuffer(offset_buffer or bytes(4), np.int32)[array.offset : array.offset + len(array) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)
    data.flags.writeable = offsets.flags.writeable = False  # one array type, so each kernel compiles once
    return data, offsets


def from_spans(data: np.ndarray, offsets: np.ndarray, kind: pa.DataType, valid: np.ndarray | None = None) -> pa.Array:
    """The inverse of `byte_spans`, sharing its memory. Rows where `valid` is false are null."""
    validity = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [validity, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, buffers)


def per_distinct(column: Column, function: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply a vectorised function to a text column, working on each distinct value once."""
    encoded = whole(column).dictionary_encode()
    results = function(encoded.dictionary)
    if encoded.null_count == len(encoded):
        return pa.nulls(len(encoded), results.type)
    is_constant = len(results) == 1 and not encoded.null_count
    return pa.repeat(results[0], len(encoded)) if is_constant else pc.take(results, encoded.indices, boundscheck=False)


def codes(column: Column, categories: Sequence[str]) -> np.ndarray:
    """Each text value's position in `categories`, as int8; -1 for any other value and for null."""
    wanted = pa.array(categories, pa.string())
    return numbers(per_distinct(column, lambda values: pc.index_in(values, wanted).cast(pa.int8())), missing=-1)
