import math

import numpy as np
import pytest
from scipy.stats import chisquare

import chessdask as cd
from chessdask.hashing import salted
from chessdask.stats.permutation import shuffled_positions


def test_each_group_is_permuted_in_itself_wherever_it_is_evaluated():
    bounds = np.cumsum([100, 1, 2, 0, 3, 15, 16, 17, 1000])
    keys = salted(bounds, 0)
    whole = shuffled_positions(range(100, bounds[-1]), bounds, keys)
    for group in np.split(np.arange(100, bounds[-1]), bounds[1:-1] - 100):
        np.testing.assert_array_equal(np.sort(whole[group - 100]), group)
    np.testing.assert_array_equal(shuffled_positions(range(110, 500), bounds, keys), whole[10:400])
    with pytest.raises(IndexError):
        shuffled_positions(range(99, 500), bounds, keys)


@pytest.mark.parametrize("size", [2, 3, 5])
def test_small_groups_take_every_order_equally_often(size):
    bounds = np.arange(20_001) * size
    orders = shuffled_positions(range(bounds[-1]), bounds, salted(bounds, 1)).reshape(-1, size) % size
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == math.factorial(size)
    assert chisquare(counts).pvalue > 0.001


def test_a_large_shuffle_leaves_white_noise():
    bounds = np.array([0, 10**6])
    targets = shuffled_positions(range(10**6), bounds, salted(bounds, 2))
    for sequence in (targets, np.argsort(targets)):
        result = cd.dfa(sequence).between(largest=3000)
        white = sequence.std() * np.sqrt((result.scales**2 - 4) / (15 * result.scales))
        assert np.abs(result.fluctuation / white - 1).max() < 0.06
