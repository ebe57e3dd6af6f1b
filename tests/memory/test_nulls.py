import numpy as np
import pandas as pd
import pytest

import chessdask as cd
from chessdask.analyses.line_blocks import line_blocks
from chessdask.analyses.nulls import NULLS, null_blocks
from tests.memory.populations import dataset, turnover

GAMES = 3000


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    population = turnover(GAMES, seed=0)
    white = [None if game % 10 == 0 else f"player {number}" for game, number in enumerate(population["white"])]
    return dataset(tmp_path_factory.mktemp("nulls"), population, parts=3, white=white)


@pytest.fixture
def in_small_blocks(games, monkeypatch):
    monkeypatch.setattr("chessdask.store.time_order.PIECE_ROWS", (100, 411))
    return cd.open_games(games.location)  # anew, so that no blocks are cached


def frame(blocks, *names):
    return pd.concat([pd.DataFrame(block.read(*names)) for block in blocks], ignore_index=True)


@pytest.mark.parametrize(("null", "kept"), [("shuffled", "all"), ("within_day", "day"), ("within_player", "white_id")])
def test_a_null_moves_lines_only_inside_its_groups(in_small_blocks, null, kept):
    played = frame(line_blocks(in_small_blocks, 4, 0), "line", "time", "white_id")
    played = played.assign(all=0, day=played.time // 86_400_000)
    moved = frame(null_blocks(in_small_blocks, null, 4, 0), "line", "popularity")
    assert sorted(zip(played[kept], played.line, strict=True)) == sorted(zip(played[kept], moved.line, strict=True))
    assert (moved.popularity == moved.line.map(played.line.value_counts())).all()

    # As many games keep their line as a uniform permutation of each group would leave.
    movable = played[played.white_id != 0] if null == "within_player" else played
    staying = movable.groupby([kept, "line"]).line.transform("size") / movable.groupby(kept).line.transform("size")
    assert (movable.line == moved.line[movable.index]).sum() == pytest.approx(
        staying.sum(), abs=4 * staying.sum() ** 0.5
    )


def test_games_of_unknown_players_keep_their_lines(games):
    played = frame(line_blocks(games, 4, 0), "line", "white_id")
    unknown = played.white_id == 0
    assert unknown.sum() == GAMES // 10
    assert (frame(null_blocks(games, "within_player", 4, 0), "line").line == played.line)[unknown].all()


@pytest.mark.parametrize("null", NULLS)
def test_a_null_depends_on_the_seed_and_not_on_the_blocks(games, request, null):
    whole, reseeded = (frame(null_blocks(games, null, 4, seed), "line").line for seed in (0, 1))
    blocks = null_blocks(request.getfixturevalue("in_small_blocks"), null, 4, 0)
    assert len(blocks) == 8
    np.testing.assert_array_equal(frame(blocks, "line").line, whole)
    assert (whole != reseeded).mean() > 0.5


@pytest.mark.parametrize("null", NULLS)
def test_the_first_blocks_alone_are_those_of_the_whole_null(in_small_blocks, null):
    first = frame(null_blocks(in_small_blocks, null, 4, 0, length=1000), "line", "popularity")
    whole = frame(null_blocks(in_small_blocks, null, 4, 0), "line", "popularity")
    assert 1000 <= len(first) < len(whole) == GAMES
    pd.testing.assert_frame_equal(first, whole[: len(first)])
