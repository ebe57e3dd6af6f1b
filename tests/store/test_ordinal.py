import pickle

import numpy as np
import pandas as pd
import pytest

from chessdask import ChessdaskError, NotEnoughDataError
from chessdask.engine.ordering import stable_order
from chessdask.pgn.notation import parse_line
from chessdask.store import time_order
from chessdask.store.line_counts import count_lines
from chessdask.store.line_ids import line_id
from chessdask.store.ordinal import ordered_lines
from tests.store.muddled_games import DAYS, gathered, in_time_order, muddled_games, stored, with_lines

FRAME = muddled_games(3000)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(time_order, "PIECE_ROWS", (400, 400))


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    return stored(FRAME, tmp_path_factory.mktemp("games"))


@pytest.mark.parametrize("depth", [1, 4, 8, 9, 16, 24, 30])
def test_lines_equal_a_sort_in_pandas(games, depth):
    expected = with_lines(in_time_order(FRAME, seed=5), depth)
    lines = ordered_lines(games, depth, seed=5)
    found = gathered(pickle.loads(pickle.dumps(lines.pieces)), "ordinal", "key", "line", "time", "timed", "rating")

    assert len(lines.pieces) > 2
    assert found.key.tolist() == expected.key.tolist()
    assert found.ordinal.tolist() == expected.ordinal.tolist()
    assert found.timed.tolist() == (expected.time_precision == "second").tolist()
    assert pd.to_datetime(found.time, unit="ms", utc=True).tolist() == expected.time.tolist()
    np.testing.assert_array_equal(found.rating, ((expected.white_rating + expected.black_rating) / 2).astype(float))
    np.testing.assert_array_equal(pd.factorize(found.line)[0], pd.factorize(expected.opening)[0])
    assert found.line.tolist()[:50] == [line_id(moves[:depth]) for moves in expected.moves[:50]]
    assert found.line.all()
    moves = [line.hex() for piece in lines.pieces for line in piece.moves(np.arange(piece.rows))]
    assert moves == expected.opening.tolist()


def test_every_game_left_out_has_a_reason(games):
    dated = in_time_order(FRAME, 0)
    standard = dated[dated.variant == "standard"]
    assert ordered_lines(games, 6).left_out == {
        "no full date": len(FRAME) - len(dated),
        "not standard chess from the usual start": len(dated) - len(standard),
        "fewer than 6 plies": (standard.plies < 6).sum(),
    }


def test_the_seed_decides_ties_and_the_partitioning_does_not(games, tmp_path):
    def keys(games, seed):
        return gathered(ordered_lines(games, 4, seed).pieces, "key").key.tolist()

    assert keys(stored(FRAME, tmp_path, parts=7), 1) == keys(games, 1) != keys(games, 2)


def test_a_selection_has_its_own_clock(games):
    expected = with_lines(in_time_order(FRAME[FRAME.speed == "blitz"], 0), 4)
    assert gathered(ordered_lines(games.select(speed="blitz")).pieces, "key").key.tolist() == expected.key.tolist()


def test_pieces_are_balanced_when_all_games_share_a_date(tmp_path):
    one_day = FRAME.assign(time=DAYS[1], time_precision="day", variant="standard")
    sizes = [piece.rows for piece in ordered_lines(stored(one_day, tmp_path), 1).pieces]
    assert len(sizes) >= 6
    assert max(sizes) < 1.5 * 400


def test_depths_share_one_sort(games):
    shallow, deep = ordered_lines(games, 2, seed=9), ordered_lines(games, 16, seed=9)
    assert shallow.pieces[0].source is deep.pieces[0].source


@pytest.mark.parametrize("depth", [1, 4, 20])
def test_line_counts_equal_a_group_by(games, depth):
    expected = with_lines(in_time_order(FRAME, 0), depth)
    by_line = expected.groupby("opening").ordinal
    counts = count_lines(games, depth)
    found = gathered(counts.pieces, "popularity", "first_seen")

    assert found.popularity.tolist() == by_line.transform("size").tolist()
    assert found.first_seen.tolist() == by_line.transform("min").tolist()
    assert counts.distinct == by_line.ngroups
    assert dict(zip(counts.histogram.values, counts.histogram.counts, strict=True)) == dict(
        by_line.size().value_counts()
    )
    lines = [(line_id(bytes.fromhex(line)), bytes.fromhex(line), size) for line, size in by_line.size().items()]
    assert counts.top(500) == sorted(lines, key=lambda line: (-line[2], line[0]))[:500]


def test_the_table_of_lines_has_names_and_san(tmp_path):
    texts = np.resize(["e4 e5 Nf3", "d4 d5 c4", "e4 c5 Nf3", "e4"], len(FRAME))
    frame = FRAME.assign(moves=list(map(parse_line, texts)), san=texts, plies=np.char.count(texts, " ") + 1)
    expected = with_lines(in_time_order(frame, 4), 2)
    lines = stored(frame, tmp_path).lines(depth=2, seed=4)
    found = lines.compute()

    assert found.dtypes.equals(lines.dtypes)
    assert found.ordinal.tolist() == found.index.tolist() == expected.ordinal.tolist()
    assert found.moves.tolist() == expected.san.str[:5].tolist()
    assert found.time.tolist() == expected.time.tolist()
    assert found.black.fillna("").tolist() == expected.black.fillna("").tolist()
    assert lines.loc[700:702].key.compute().tolist() == expected.key.tolist()[700:703]


@pytest.mark.parametrize("depth", [0, -1, 2.5, 1000])
def test_impossible_depths_are_refused(games, depth):
    with pytest.raises(ChessdaskError, match="depth must be"):
        ordered_lines(games, depth)


def test_games_without_dates_say_so(tmp_path):
    with pytest.raises(NotEnoughDataError, match="no full date: 100"):
        ordered_lines(stored(FRAME[:100].assign(time_precision="month"), tmp_path))


@pytest.mark.parametrize("span", [1, 1000, 2**62])
def test_stable_order_is_numpys(span):
    keys = np.random.default_rng(0).choice([-span, -1, 0, span], 500)
    np.testing.assert_array_equal(stable_order(keys), np.argsort(keys, kind="stable"))
