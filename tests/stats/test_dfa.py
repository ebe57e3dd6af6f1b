from functools import reduce
from itertools import pairwise

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import zarr

import chessdask as cd
from chessdask.models.growth.simulation import cattuto
from chessdask.stats.assignments import Assignments, uniform_values
from chessdask.stats.dfa import Windows, default_lengths, default_scales


def reference(x, scales, order):
    """F from each window by itself, in extended precision."""
    fluctuations = []
    for scale in scales:
        windows = x[: len(x) // scale * scale].astype(np.longdouble).reshape(-1, scale)
        residuals = np.cumsum(windows - windows.mean(axis=1, keepdims=True), axis=1)
        time = np.arange(scale, dtype=np.longdouble) - (scale - 1) / 2
        for polynomial in (time**0, time, time**2 - (time**2).mean())[: order + 1]:
            residuals -= np.outer(residuals @ polynomial / (polynomial @ polynomial), polynomial)
        fluctuations.append(np.sqrt((residuals**2).mean()))
    return np.array(fluctuations, np.float64)


def fractional_noise(length, hurst, random):
    """Fractional Gaussian noise, exactly, by embedding its covariance in a circulant matrix."""
    lags = np.arange(length + 1.0)
    covariance = (np.abs(lags - 1) ** (2 * hurst) - 2 * lags ** (2 * hurst) + (lags + 1) ** (2 * hurst)) / 2
    spectrum = np.fft.rfft(np.append(covariance, covariance[-2:0:-1])).real
    return np.fft.irfft(np.sqrt(spectrum) * np.fft.rfft(random.normal(size=2 * length)))[:length]


def in_chunks(values, cuts, scales, lengths):
    return [
        Windows(values.shape[1], scales, lengths, start).extend(stop - start, values[start:stop].__getitem__)
        for start, stop in pairwise([0, *cuts, len(values)])
    ]


SERIES = {
    "white": lambda noise: noise,
    "far from zero": lambda noise: noise + 1e9,
    "random walk": np.cumsum,
    "antipersistent": lambda noise: np.diff(noise, prepend=0),
    "trend": lambda noise: noise + 0.01 * np.arange(len(noise)),
    "step": lambda noise: noise + 100 * (np.arange(len(noise)) > 7777),
    "cliff between windows": lambda noise: noise + 1e4 * (np.arange(len(noise)) >= 7800),
    "heavy tail": lambda noise: 1 / noise**2,
    "whole numbers": lambda noise: np.exp(3 * noise).astype(np.int64),
}


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("scales", [None, [4, 5, 255, 256, 257, 512, 20_011]])
@pytest.mark.parametrize("kind", SERIES)
def test_f_matches_extended_precision(kind, scales, order):
    x = SERIES[kind](np.random.default_rng(1).normal(size=20_011))
    result = cd.dfa(x, scales, order)
    expected = reference(x - x[0], result.scales, order)
    np.testing.assert_allclose(result.fluctuation, expected, rtol=1e-10)
    assert result.hurst == pytest.approx(np.polyfit(np.log(result.scales), np.log(expected), 1)[0], abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["white", "random walk"])
def test_ten_million_points_keep_their_digits(kind):
    x = SERIES[kind](np.random.default_rng(2).normal(size=10**7))
    scales = [10, 316, 10**6]
    for order in (1, 2):
        np.testing.assert_allclose(cd.dfa(x, scales, order).fluctuation, reference(x, scales, order), rtol=1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_any_chunks_merged_in_any_grouping_give_every_series_at_every_length(seed):
    random = np.random.default_rng(seed)
    length, series = int(random.integers(2001, 6000)), int(random.integers(1, 20))
    values = random.normal(size=(length, series)) + random.normal(size=series)
    cuts = np.sort([*random.integers(length, size=12), 1, 2, 1000, 1000, 1001, length - 1])
    parts = in_chunks(values, cuts, default_scales(length), default_lengths(length))
    while len(parts) > 1:
        at = random.integers(len(parts) - 1)
        parts[at : at + 2] = [parts[at].merge(parts[at + 1])]
    for order in (1, 2):
        results = parts[0].fluctuations_by_length(order)
        assert [result.length for result in results] == [n for n in (1000, 2000, 5000) if n < length] + [length]
        for result in results:
            for column in {0, series - 1}:
                expected = reference(values[: result.length, column], default_scales(result.length), order)
                np.testing.assert_allclose(result.fluctuation[column], expected, rtol=1e-10)


def test_merging_leaves_its_parts_alone_and_refuses_strangers():
    values = np.random.default_rng(0).normal(size=(1000, 1))
    parts = in_chunks(values, [333, 700], default_scales(1000), [1000])
    first, second = (reduce(Windows.merge, parts).fluctuations().fluctuation for _ in range(2))
    np.testing.assert_array_equal(first, second)
    with pytest.raises(ValueError, match="cannot go on"):
        parts[0].merge(parts[2])
    with pytest.raises(ValueError, match="not the first"):
        parts[0].fluctuations()


def test_every_kind_of_array_gives_the_same(tmp_path, monkeypatch):
    import xarray

    monkeypatch.setattr("chessdask.analyses.dfa._POINTS_A_TASK", 1500)
    x = np.random.default_rng(3).normal(size=5000)
    lazy = da.from_array(x, chunks=((0, 1, 999, 0, *[100] * 40),))
    arrays = [
        x.tolist(),
        pd.Series(x, index=np.arange(5000)[::-1]),
        np.repeat(x, 2)[::2],
        lazy,
        lazy[lazy < np.inf],
        xarray.DataArray(lazy),
        zarr.create_array(tmp_path / "x.zarr", data=x, chunks=(700,)),
    ]
    for array in arrays:
        np.testing.assert_allclose(cd.dfa(array, order=2).fluctuation, cd.dfa(x, order=2).fluctuation, rtol=1e-12)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("hurst", [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
def test_h_of_fractional_gaussian_noise_is_recovered(hurst, order):
    random = np.random.default_rng(round(hurst * 10))
    assert cd.dfa(fractional_noise(2**19, hurst, random), order=order).hurst == pytest.approx(hurst, abs=0.03)


def test_shuffled_cattuto_series_have_no_memory():
    def shuffled_hurst(seed):
        lines = cattuto(10**6, p=0.005, tau_c=96, n0=100, seed=seed)
        return cd.dfa(np.random.default_rng(seed).permutation(np.bincount(lines)[lines])).hurst

    assert 0.488 <= np.median([shuffled_hurst(seed) for seed in range(25)]) <= 0.509


def test_local_slopes_and_ranges_show_a_crossover():
    smoothed = np.convolve(np.random.default_rng(4).normal(size=10**6), np.ones(200), "valid")
    result = cd.dfa(smoothed)
    assert result.fitted_range == (10, 79433)
    assert result.local_slopes[2] == pytest.approx(1.5, abs=0.05)
    assert result.between(largest=50).hurst == pytest.approx(1.5, abs=0.05)
    assert result.between(5000).hurst == pytest.approx(0.5, abs=0.1)


NOISE = np.random.default_rng(5).normal(size=1003)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.append(NOISE, np.nan), {}, "NaN or infinity, at position 1003"),
        (da.from_array(np.insert(NOISE, 700, np.inf), chunks=300), {}, "at position 700"),
        (np.ma.masked_greater(NOISE, 2), {}, "NaN"),
        (np.full(1000, 0.1), {}, "constant"),
        (np.arange(1000) * 0.1, {"order": 2}, "all trend"),
        (NOISE * 1e200, {}, "too large"),
        (NOISE[:199], {}, "at least 200 points"),
        ([], {}, "at least 200 points"),
        (NOISE, {"scales": [10, 2000]}, "too short"),
        (NOISE, {"scales": [10, 10]}, "two different scales"),
        (NOISE, {"scales": [3, 10], "order": 2}, "at least 4"),
        (NOISE, {"scales": [10.5, 20]}, "whole numbers"),
        (NOISE, {"order": 3}, "1 or 2"),
        (NOISE[:1000].reshape(500, 2), {}, "one series"),
        (NOISE.astype(complex), {}, "real numbers"),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises(cd.ChessdaskError, match=message):
        cd.dfa(x, **options)


def test_rules_give_each_line_its_popularity_and_fixed_random_values():
    rules, lines = Assignments(count=3, seed=7), np.random.default_rng(6).zipf(1.5, 3000)
    distinct, rows, popularity = np.unique(lines, return_inverse=True, return_counts=True)
    table = rules.values(np.arange(len(distinct)), popularity)
    measured = rules.measure(rows, popularity).fluctuations()
    np.testing.assert_array_equal(table[:, rules.columns("par")].ravel(), popularity)
    np.testing.assert_allclose(measured.hurst, [cd.dfa(series[rows]).hurst for series in table.T], atol=1e-10)


def test_random_values_follow_their_laws_independently():
    from scipy.stats import kstest

    rules = Assignments(count=2, seed=1)
    table = rules.values(np.arange(20_000), np.zeros(20_000))
    assert kstest(table[:, rules.columns("gar")].ravel(), "norm").pvalue > 0.001
    assert kstest(table[:, rules.columns("uar")].ravel(), "uniform").pvalue > 0.001
    other_seed = uniform_values(np.arange(20_000), 1, seed=2)
    assert np.abs(np.corrcoef(np.hstack([table[:, 1:], other_seed]).T) - np.eye(5)).max() < 0.03


def test_a_constant_series_beside_others_has_no_h():
    lines = np.random.default_rng(7).permutation(np.arange(3000) % 3)
    hurst = Assignments(count=2).measure(lines, np.bincount(lines)).fluctuations().hurst
    assert np.isnan(hurst[0]) and np.isfinite(hurst[1:]).all()
