import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from chessdask.engine.ordering import (
    distinct_values,
    gather,
    group_order,
    inverse_order,
    order_by_draw_within,
    places_in,
    stable_order,
)
from chessdask.engine.regroup import regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.sorted_buckets import SavedArrays

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("dtype", [*INTEGERS, bool, np.float32, np.float64])
def test_gather_equals_indexing(rng, dtype):
    values, rows = rng.integers(-100, 100, 500).astype(dtype), rng.integers(500, size=900)
    np.testing.assert_array_equal(gather(values, rows), values[rows], strict=True)
    np.testing.assert_array_equal(gather(values[::2], rows // 2, float), values[::2][rows // 2].astype(float))


@pytest.mark.parametrize("kinds", [1, 50, 100_000])  # the last outgrows the hash table twice
@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint64])
def test_distinct_values_equal_those_of_pandas(rng, kinds, dtype):
    values = rng.choice(np.append(rng.integers(-(2**62), 2**62, kinds - 1), 0), 3 * kinds).astype(dtype)
    for found, expected in zip(distinct_values(values), pd.factorize(values)[::-1], strict=True):
        np.testing.assert_array_equal(found, expected)


def test_places_in_equal_those_of_pandas(rng):
    distinct, values = rng.permutation(1000)[:600], rng.permutation(2000)[:900]
    np.testing.assert_array_equal(places_in(distinct, values), pd.Index(distinct).get_indexer(values))
    with pytest.raises(ValueError, match="repeated"):
        places_in(distinct, values[[0, 1, 0]])
    assert places_in(distinct[:0], values[:2]).tolist() == [-1, -1]


@pytest.mark.parametrize("span_bits", [0, 3, 48, 50, 62])  # the last three leave 3, 1 and no bits for the draws
def test_orders_equal_those_of_numpy(rng, span_bits):
    keys = rng.choice([0, 2**span_bits // 2, 2**span_bits - 1], 3000) - 5
    draws = rng.integers(2**64, size=len(keys), dtype=np.uint64)
    order = order_by_draw_within(keys, draws)
    np.testing.assert_array_equal(order, np.lexsort((draws, keys)))
    np.testing.assert_array_equal(inverse_order(order), np.argsort(order))
    np.testing.assert_array_equal(stable_order(keys), np.argsort(keys, kind="stable"))


def test_group_order_drops_negative_groups_and_refuses_large_ones():
    order, bounds = group_order(np.array([2, -1, 0, 2, 0]), 4)
    assert (order.tolist(), bounds.tolist()) == ([2, 4, 0, 3], [0, 2, 2, 4, 4])
    with pytest.raises(IndexError):
        group_order(np.array([4]), 4)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_come_back_whole_from_files_of_any_widths(dtype):
    limits = np.iinfo(dtype)
    edges = [
        sign * 2**bits + step for bits in (0, 7, 8, 15, 16, 31, 32, 63, 64) for sign in (1, -1) for step in (-1, 0)
    ]
    tables = [
        pa.table({"x": pa.array([x, None], pa.from_numpy_dtype(dtype))}) for x in edges if limits.min <= x <= limits.max
    ]
    (bucket,) = regroup(lambda table: (table, np.zeros(2, int)), tables, 1, Scratch(), "test")
    assert bucket.read().equals(pa.concat_tables(tables))


def test_small_numbers_take_one_byte_in_scratch_space():
    saved = SavedArrays.save(Scratch(), "small", x=np.arange(100_000) % 100)
    assert len((saved.scratch.location / "small").read_bytes()) < 101_000
    np.testing.assert_array_equal(saved.load()["x"], np.arange(100_000) % 100, strict=True)
