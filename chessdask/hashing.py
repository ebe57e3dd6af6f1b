"""64-bit hashes that are the same on every machine and in every release, since datasets store them."""

import numpy as np
import pyarrow as pa

from chessdask.columns import byte_spans
from chessdask.jit import hot_step, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@hot_step
def mix(value: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser: a one-to-one scramble of 64 bits."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@hot_step
def combine(first: np.uint64, second: np.uint64) -> np.uint64:
    """Hash an ordered pair; one-to-one in each argument. `combine(seed, index)` is a counter-based random stream."""
    return mix(mix(np.uint64(first) + _GOLDEN) + np.uint64(second) * _GOLDEN)


@hot_step
def hash_span(data: np.ndarray, start: int, stop: int) -> np.uint64:
    """Hash `data[start:stop]`. Different spans of one length up to 8 bytes never collide."""
    state = np.uint64(stop - start) * _GOLDEN
    for word_start in range(start, stop, 8):
        word = np.uint64(0)
        for position in range(word_start, min(word_start + 8, stop)):
            word = (word << np.uint64(8)) | np.uint64(data[position])
        state = mix(state ^ word)
    return state


def salted(values: np.ndarray, salt: int) -> np.ndarray:
    """A seeded hash of each 64-bit integer, for tie-breaks and random choices that no partitioning can change."""
    return _salted(np.require(values.view(np.uint64), requirements=["C", "W"]), np.uint64(salt % 2**64))


def hash_columns(*columns: np.ndarray) -> np.ndarray:
    """One hash for each row of some integer columns."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state = salted(state + column.astype(np.uint64), 0)
    return state


def hash_bytes(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Hash each value of a text or binary column, dictionary-encoded or not. Null and empty values give 0."""
    if isinstance(column, pa.ChunkedArray):
        return np.concatenate([np.empty(0, np.uint64), *map(hash_bytes, column.chunks)])
    if isinstance(column, pa.DictionaryArray):
        hashes = np.append(hash_bytes(column.dictionary), np.uint64(0))
        return hashes[column.indices.fill_null(len(column.dictionary)).to_numpy()]
    return _hash_spans(*byte_spans(column))


@kernel
def _salted(values: np.ndarray, salt: np.uint64) -> np.ndarray:
    hashes = np.empty_like(values)
    for row in range(len(values)):
        hashes[row] = combine(salt, values[row])
    return hashes


@kernel
def _hash_spans(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        hashes[row] = hash_span(data, offsets[row], offsets[row + 1])
    return hashes
