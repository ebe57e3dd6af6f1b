import random
from collections import Counter, defaultdict
from functools import reduce
from operator import add

import chess
import chess.pgn
import numpy as np
import pandas as pd
import pytest
import zstandard

import chessdask as cd
from chessdask.analyses.tree import ranges
from chessdask.analyses.tree.census import TOP_LINES, take_census
from tests.datasets import make_dataset

OUTCOMES = {"white_wins": "1-0", "draws": "1/2-1/2", "black_wins": "0-1"}


def random_games(count, seed):
    """Legal games that copy a start from an earlier one, so that there are twins, prefixes and empty games."""
    rng, games = random.Random(seed), [()]
    for _ in range(count):
        line = list(rng.choice(games)[: rng.randrange(30)])
        board = chess.Board()
        for san in line:
            board.push_san(san)
        for _ in range(rng.choice([0, 0, 1, 2, 12])):
            if legal := list(board.legal_moves):
                line.append(board.san_and_push(rng.choice(legal)))
        games.append(tuple(line))
    return games, [rng.choice([*OUTCOMES.values(), "*"]) for _ in games]


def assert_equals_naive_count(result, lines, results, max_depth):
    outcomes, replies = defaultdict(Counter), defaultdict(set)
    for line, outcome in zip(lines, results, strict=True):
        for depth in range(1, min(len(line), max_depth) + 1):
            outcomes[line[:depth]][outcome] += 1
            replies[line[:depth]].update(line[depth : depth + 1])
    naive = pd.DataFrame(
        {"depth": len(line), "san": " ".join(line), "games": seen.total(), "branches": len(replies[line])}
        | {column: seen[outcome] for column, outcome in OUTCOMES.items()}
        for line, seen in outcomes.items()
    )
    by_depth, depths = naive.groupby("depth"), result.tables["depths"].set_index("depth")
    assert depths.index.tolist() == list(range(1, max_depth + 1))
    depths = depths[depths.games > 0]
    assert depths.games.to_dict() == by_depth.games.sum().to_dict()
    assert depths.lines.to_dict() == by_depth.size().to_dict()
    assert np.allclose(depths.branching, by_depth.branches.mean())
    assert np.allclose(depths.branch_variance, by_depth.branches.var(ddof=0))
    for table, column in (("popularity", "games"), ("branches", "branches")):
        found = result.tables[table].set_index(["depth", table]).lines
        assert found.to_dict() == naive.groupby(["depth", column]).size().to_dict()

    repeated, listed = naive[naive.games > 1], result.tables["lines"].compute()
    assert sorted(listed[naive.columns].to_numpy().tolist()) == sorted(repeated.to_numpy().tolist())
    assert listed.id.is_unique
    san_of = dict(zip(listed.id, listed.san, strict=True)) | {0: ""}
    assert all(f"{san_of[row.parent]} {row.move}".strip() == row.san for row in listed.itertuples())
    best = listed.sort_values(["depth", "games", "id"], ascending=[True, False, True]).groupby("depth").head(TOP_LINES)
    columns = list(listed.columns.drop("parent"))
    assert result.tables["top_lines"][columns].to_numpy().tolist() == best[columns].to_numpy().tolist()


def plan_ranges_of(monkeypatch, games):
    monkeypatch.setattr(ranges, "planned_piece_rows", lambda _: games)


def dataset_of(folder, lines, parts=1, **columns):
    return make_dataset(folder, parts, moves=[" ".join(line) for line in lines], **columns)


@pytest.mark.parametrize(
    ("count", "range_size", "max_depth"), [(1500, 10_000, 40), (1500, 200, 16), (300, 11, 7), (60, 1, 9), (300, 50, 1)]
)
def test_counts_equal_a_naive_count_wherever_the_cuts_fall(tmp_path, monkeypatch, count, range_size, max_depth):
    plan_ranges_of(monkeypatch, range_size)
    lines, results = random_games(count, seed=range_size)
    result = cd.tree(dataset_of(tmp_path, lines, parts=3, result=results), max_depth)
    assert_equals_naive_count(result, lines, results, max_depth)
    assert result.left_out == {"no moves": lines.count(())}


@pytest.mark.parametrize("range_size", [7, 1000])
def test_the_lowest_and_highest_move_codes_are_not_mistaken_for_padding(tmp_path, monkeypatch, range_size):
    plan_ranges_of(monkeypatch, range_size)
    rng = random.Random(0)
    lines = [bytes(rng.choices([0, 255], [4, 1], k=rng.randrange(12))) for _ in range(500)]
    games = make_dataset(tmp_path, moves=lines)
    census = reduce(add, (take_census(piece, 10) for piece in ranges.game_ranges(games, 11, games.scratch())))
    for depth, stratum in enumerate(census.strata(10)):
        popularity = Counter(line[:depth] for line in lines if len(line) >= depth)
        assert np.repeat(stratum.popularity.values, stratum.popularity.counts).tolist() == sorted(popularity.values())
        deeper = {line[: depth + 1] for line in lines if len(line) > depth}
        assert stratum.branches.values @ stratum.branches.counts == len(deeper)


def test_order_parts_ranges_and_workers_change_nothing(tmp_path, monkeypatch):
    lines, _ = random_games(400, seed=0)
    with cd.scheduler(workers=1):
        whole = cd.tree(dataset_of(tmp_path / "whole", lines), 12)
    plan_ranges_of(monkeypatch, 40)
    with cd.scheduler(workers=3):
        cut = cd.tree(dataset_of(tmp_path / "cut", lines[::-1], parts=7), 12)
    for name in ("depths", "popularity", "branches", "top_lines"):
        pd.testing.assert_frame_equal(whole.tables[name], cut.tables[name])
    pd.testing.assert_frame_equal(*(one.tables["lines"].compute().set_index("id").sort_index() for one in (whole, cut)))


def largest_range(games, monkeypatch, planned):
    plan_ranges_of(monkeypatch, planned)
    return max(piece.bucket.rows for piece in ranges.game_ranges(games, 41, games.scratch()))


def test_ranges_are_balanced_though_openings_are_not(small_games, monkeypatch):
    assert largest_range(small_games, monkeypatch, planned=500) < 750


@pytest.mark.parametrize("moves", ["", "e4", "e4 e5 Nf3 Nc6"])
def test_identical_games_are_shared_among_ranges(tmp_path, monkeypatch, moves):
    assert largest_range(make_dataset(tmp_path, parts=2, moves=[moves] * 10_000), monkeypatch, planned=500) < 750


def test_ranges_stay_bounded_when_the_first_sample_misleads(tmp_path, monkeypatch):
    games = make_dataset(tmp_path, parts=5, moves=["e4"] * 4000 + ["d4"] * 2000 + ["e4"] * 4000, time=1_700_000_000)
    assert largest_range(games, monkeypatch, planned=500) < 750


def test_other_variants_and_starts_are_left_out_and_undated_games_count(tmp_path):
    games = make_dataset(
        tmp_path,
        moves=["e4", "e4", "e4", "e4", None],
        variant=["standard", "standard", "standard", "chess960", "atomic"],
        fen=[None, None, chess.STARTING_FEN.replace("KQkq", "-"), None, None],
        time=["2020-01-01", None, "2020-01-01", "2020-01-01", "2020-01-01"],
    )
    result = cd.tree(games)
    assert result.summary["games"] == 2
    assert result.left_out == {"not standard chess from the usual start": 3}


@pytest.mark.parametrize(("columns", "cause"), [({"moves": [""]}, "any moves"), ({"variant": ["atomic"]}, "standard")])
def test_games_without_lines_are_refused(tmp_path, columns, cause):
    with pytest.raises(cd.NotEnoughDataError, match=cause):
        cd.tree(make_dataset(tmp_path, **columns))


@pytest.mark.parametrize("depth", [0, -1, 2.5, 1000])
def test_a_bad_depth_is_refused(small_games, depth):
    with pytest.raises(cd.ChessdaskError, match="depth"):
        cd.tree(small_games, depth)


@pytest.mark.slow
def test_real_games_equal_a_count_of_what_python_chess_reads(shared, tmp_path, monkeypatch):
    plan_ranges_of(monkeypatch, 700)
    source, lines, results = shared / "data/lichess/2013-01_head.pgn.zst", [], []
    with zstandard.open(source, "rt") as text:
        while game := chess.pgn.read_game(text):
            board = game.board()
            lines.append(tuple(board.san_and_push(move) for move in list(game.mainline_moves())[:41]))
            results.append(game.headers["Result"])
    assert_equals_naive_count(cd.tree(cd.ingest(source, tmp_path)), lines, results, 40)


@pytest.mark.slow
def test_a_cluster_gives_the_same_tables(small_games, tmp_path, monkeypatch):
    from distributed import Client

    plan_ranges_of(monkeypatch, 3000)
    on_threads = cd.tree(small_games)
    listed = on_threads.tables["lines"].compute()
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        cd.tree(small_games).save(tmp_path)
    saved = cd.Result.load(tmp_path)
    assert saved.summary == on_threads.summary
    pd.testing.assert_frame_equal(saved.tables["lines"].compute(), listed)


@pytest.mark.slow
def test_two_million_identical_games_stay_in_bounded_ranges(tmp_path):
    games = make_dataset(tmp_path, parts=8, moves=["Nf3 Nf6 Ng1 Ng8 " * 12] * 2_000_000, time=1_700_000_000)
    assert max(piece.bucket.rows for piece in ranges.game_ranges(games, 41, games.scratch())) < 400_000
    assert cd.tree(games).tables["lines"].games.compute().tolist() == [2_000_000] * 40
