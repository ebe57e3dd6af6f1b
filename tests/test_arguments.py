import pytest

import chessdask as cd
from chessdask.errors import ChessdaskError
from chessdask.parameters import check_whole

ANALYSES = ("tree", "memory", "growth", "bursts", "winner_loser")


@pytest.mark.parametrize("name", ANALYSES)
def test_a_path_is_not_taken_for_games(name, small_dataset):
    with pytest.raises(ChessdaskError, match="open_games"):
        getattr(cd, name)(str(small_dataset))


@pytest.mark.parametrize("name", ANALYSES)
@pytest.mark.parametrize("seed", [-1, 1.5, None])
def test_every_analysis_refuses_the_same_seeds(name, seed, small_games):
    with pytest.raises(ChessdaskError, match="seed must be a whole number"):
        getattr(cd, name)(small_games, seed=seed)


@pytest.mark.parametrize(("inside", "outside"), [(2, 1), (1000, 1001), (5, 5.0), (5, "5")])
def test_whole_numbers_are_held_to_their_bounds(inside, outside):
    check_whole("size", inside, 2, 1000)
    with pytest.raises(ChessdaskError, match="size must be a whole number from 2 to 1,000, not"):
        check_whole("size", outside, 2, 1000)
