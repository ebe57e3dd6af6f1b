"""Comparing results: counts exactly, floats to rounding."""

import numpy as np
import pandas as pd
import pytest

from chessdask.report.values import jsonable


def assert_same(result, wanted):
    assert _leaves(jsonable(result.summary)) == {
        path: pytest.approx(leaf, rel=1e-6, abs=1e-9) if isinstance(leaf, float) else leaf
        for path, leaf in _leaves(jsonable(wanted.summary)).items()
    }
    assert list(result.tables) == list(wanted.tables)
    for name in wanted.tables:
        pd.testing.assert_frame_equal(_rows(result.tables[name]), _rows(wanted.tables[name]), rtol=1e-6, obj=name)
    if wanted.arrays is not None:
        for name, array in wanted.arrays.members(max_depth=None):
            if hasattr(array, "dtype") and array.dtype.kind in "biuf":
                np.testing.assert_allclose(result.arrays[name][...], array[...], rtol=1e-6, atol=1e-9, err_msg=name)
    for part, wanted_part in zip(result.parts, wanted.parts, strict=True):
        assert_same(part, wanted_part)


def _leaves(value, path=""):
    """Every value by its path, except those that say where the dataset is."""
    if not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        where: leaf
        for key, child in children
        if key != "dataset"
        for where, leaf in _leaves(child, f"{path}/{key}").items()
    }


def _rows(table):
    """The order of a large table's rows depends on its partitions."""
    if isinstance(table, pd.DataFrame):
        return table
    frame = table.compute().reset_index(drop=True)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), str))
    exact = frame.select_dtypes(exclude="floating").astype(str)
    return frame.loc[exact.sort_values(list(exact), kind="stable").index].reset_index(drop=True)
