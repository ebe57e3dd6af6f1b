import operator
from functools import reduce

import numpy as np
import pytest

from chessdask.stats.gaps import Gaps, gap_statistics, list_gaps, poisson_time, sum_gaps
from tests.bursts.oracles import naive_statistics


def random_times(rng, events):
    return np.cumsum(np.ceil(rng.weibull(rng.uniform(0.4, 2), events) * 10 ** rng.uniform(0, 4)).astype(np.int64))


@pytest.mark.parametrize("seed", range(20))
def test_any_cut_of_a_series_gives_the_naive_statistics(seed):
    rng = np.random.default_rng(seed)
    times = random_times(rng, rng.integers(5, 60))
    pieces = np.split(times, np.sort(rng.integers(0, len(times) + 1, 25)))  # many are empty or hold one event
    half = len(pieces) // 2
    joined = reduce(operator.add, map(Gaps.of, pieces[:half])) + reduce(operator.add, map(Gaps.of, pieces[half:]))
    assert joined.statistics() == pytest.approx(naive_statistics(np.diff(times)), nan_ok=True)
    assert np.repeat(joined.tally.values, joined.tally.counts).tolist() == sorted(np.diff(times))


def test_many_series_at_once_match_each_alone():
    rng = np.random.default_rng(0)
    series = [random_times(rng, events) for events in rng.integers(5, 300, 50)]
    times, offsets = np.concatenate(series), np.cumsum([0, *map(len, series)])
    columns, lists = gap_statistics(sum_gaps(times, offsets)), list_gaps(times, offsets)
    for index, one in enumerate(series):
        row = {name: column[index] for name, column in columns.items()}
        assert row == pytest.approx(naive_statistics(np.diff(one)))
        assert np.repeat(lists.tally(index).values, lists.tally(index).counts).tolist() == sorted(np.diff(one))


def test_time_between_runs_is_not_a_gap():
    times = np.array([0, 1, 5, 7, 1000, 2000, 2003, 3000, 3009, 3010, 3016])
    columns = gap_statistics(sum_gaps(times, np.array([0, 4, 5, 7, 11])), np.array([0, 4]))
    expected = naive_statistics([1, 4, 2, np.nan, 3, np.nan, 9, 1, 6])
    assert {name: column.item() for name, column in columns.items()} == pytest.approx(expected)


def test_regular_events_have_the_lowest_burstiness_and_no_memory_coefficient():
    statistics = Gaps.of(np.arange(100) * 123_456_789).statistics()
    assert statistics["burstiness"] == statistics["finite_burstiness"] == -1
    assert np.isnan(statistics["memory"])


@pytest.mark.parametrize("events", [0, 1])
def test_no_gaps_give_no_numbers(events):
    statistics = Gaps.of(np.arange(events)).statistics()
    assert statistics.pop("events") == events
    assert np.isnan(list(statistics.values())).all()


def test_poisson_time_of_the_papers_table():
    assert poisson_time(1e6, 81_000, 0.005) == pytest.approx(12.41, abs=0.005)
