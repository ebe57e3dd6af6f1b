import json

import numpy as np
import pandas as pd
import pytest
import xarray
from typer.testing import CliRunner

import chessdask as cd
from chessdask.cli import build_app
from chessdask.stats.assignments import uniform_values
from chessdask.store.line_ids import line_id
from tests.datasets import make_dataset
from tests.memory.populations import dataset, turnover, with_fashion

GAMES = 6000


@pytest.fixture(scope="module")
def played():
    """Games in time order, some too short for a line and some unrated."""
    random = np.random.default_rng(0)
    population = with_fashion(turnover(GAMES, seed=0), seed=0, share=0.7)
    tails = [bytes(random.integers(1, 3, 12).tolist()) for _ in range(GAMES)]
    moves = [
        bytes([1 + line // 16, 1 + line % 4, 1, 1]) + tail
        for line, tail in zip(population["lines"], tails, strict=True)
    ]
    return pd.DataFrame(
        {
            "white": population["white"].astype(str),
            "black": population["black"].astype(str),
            "moves": [
                game[:plies]
                for game, plies in zip(moves, random.choice([2, 7, 16], GAMES, p=[0.05, 0.15, 0.8]), strict=True)
            ],
            "white_rating": pd.Series(random.integers(1200, 2400, GAMES), dtype="Int16").mask(
                random.random(GAMES) < 0.1
            ),
            "black_rating": 1800,
        }
    )


@pytest.fixture(scope="module")
def games(played, tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("memory"), **played)


@pytest.fixture(scope="module")
def result(games):
    return cd.memory(games, seed=3)


@pytest.fixture(scope="module")
def lines(played):
    long_enough = played[played.moves.map(len) >= 4]
    line = long_enough.moves.map(lambda moves: moves[:4])
    return long_enough.assign(line=line, popularity=line.map(line.value_counts())).reset_index(drop=True)


def test_h_is_that_of_the_popularity_series(result, lines):
    expected = cd.dfa(lines.popularity)
    assert result.summary["games"] == len(lines)
    assert result.summary["left_out"] == {"fewer than 4 plies": GAMES - len(lines)}
    assert result.summary["hurst"]["par"] == pytest.approx(expected.hurst, abs=1e-10)
    curve = result.tables["fluctuation"].query("sequence == 'games' and rule == 'par'")
    np.testing.assert_allclose(curve.fluctuation, expected.fluctuation, rtol=1e-10)
    np.testing.assert_allclose(curve.local_slope, expected.local_slopes, atol=1e-9)
    row = result.tables["hurst"].iloc[0]
    assert row.hurst_order_2 == pytest.approx(cd.dfa(lines.popularity, order=2).hurst, abs=1e-10)


def test_h_by_length_is_that_of_each_beginning(result, lines):
    table = result.tables["hurst_by_length"].query("sequence == 'games' and rule == 'par'")
    assert table.length.tolist() == [1000, 2000, 5000, len(lines)]
    np.testing.assert_allclose(table.hurst, [cd.dfa(lines.popularity[:n]).hurst for n in table.length], atol=1e-10)


def test_h_by_depth_uses_the_games_that_reach_each_depth(result, played):
    table = result.tables["hurst_by_depth"].set_index("depth")
    for depth in (1, 6, 12):
        ids = np.array([line_id(moves[:depth]) for moves in played.moves if len(moves) >= depth], np.uint64)
        expected = np.mean([cd.dfa(series).hurst for series in uniform_values(ids, 8, seed=3).T])
        assert (table.games[depth], table.hurst[depth]) == (len(ids), pytest.approx(expected, abs=1e-10))


def test_rating_bands_share_the_rated_games_evenly(result, lines):
    table = result.tables["hurst_by_rating"].query("sequence == 'games' and rule == 'par'")
    rating = ((lines.white_rating + lines.black_rating) / 2).astype(float)
    assert len(table) == 4 and table.games.sum() == rating.notna().sum()
    assert table.games.max() < 1.2 * table.games.min()
    for band in table.itertuples():
        series = lines.popularity[(rating >= band.rating_from) & (rating < band.rating_below)]
        assert (band.games, band.hurst) == (len(series), pytest.approx(cd.dfa(series).hurst, abs=1e-10))


def test_heaps_counts_distinct_lines_and_their_shuffled_mean(result, lines):
    table, random = result.tables["heaps"], np.random.default_rng(0)
    assert table.lines.tolist() == [lines.line[:n].nunique() for n in table.games]
    codes = pd.Series(pd.factorize(lines.line)[0])
    shuffles = [(~codes.sample(frac=1, random_state=random).duplicated()).cumsum().to_numpy() for _ in range(300)]
    np.testing.assert_allclose(table.shuffled, np.mean(shuffles, axis=0)[table.games - 1], rtol=0.03)
    assert result.summary["heaps"]["innovation_rate"] == pytest.approx(lines.line.nunique() / len(lines))


def test_heaps_exponent_is_recovered(tmp_path):
    new_so_far = (np.arange(1, 5001) ** 0.7).astype(int)
    games = make_dataset(tmp_path, moves=[bytes([1, 1, 1 + line // 200, 1 + line % 200]) for line in new_so_far])
    assert cd.memory(games).summary["heaps"]["exponent"] == pytest.approx(0.7, abs=0.01)


@pytest.mark.filterwarnings("error")
def test_the_saved_series_open_in_xarray(result, lines, tmp_path):
    result.save(tmp_path)
    series = xarray.open_zarr(tmp_path / "arrays.zarr")
    np.testing.assert_array_equal(series.par, lines.popularity)
    assert series.time.dtype.kind == "M" and (np.diff(series.time) > np.timedelta64(0)).all()
    by_line = series[["gar", "uar"]].to_dataframe().groupby(lines.line.to_numpy())
    assert (by_line.nunique() == 1).all(axis=None) and by_line.first().uar.between(0, 1).all()
    assert cd.dfa(result.arrays["par"]).hurst == pytest.approx(result.summary["hurst"]["par"], abs=1e-10)


def test_parts_blocks_and_workers_change_nothing(result, played, tmp_path, monkeypatch):
    monkeypatch.setattr("chessdask.store.time_order.PIECE_ROWS", (100, 701))
    with cd.scheduler(workers=3):
        other = cd.memory(make_dataset(tmp_path, parts=4, **played), seed=3)
    assert other.arrays["par"].nchunks == 16
    assert other.summary["own_memory"] == pytest.approx(result.summary["own_memory"], rel=1e-8)
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(other.tables[name], table, rtol=1e-9)
    np.testing.assert_array_equal(other.arrays["gar"][:], result.arrays["gar"][:])


@pytest.mark.slow
def test_a_cluster_gives_what_threads_do(result, games):
    with cd.scheduler("local", workers=2):
        other = cd.memory(cd.open_games(games.location), seed=3)
        stored = cd.dfa(other.arrays["par"])
    assert other.findings == result.findings
    assert stored.hurst == pytest.approx(result.summary["hurst"]["par"], abs=1e-10)


@pytest.mark.parametrize("depth", [1, 12])
def test_other_depths_and_order_2_run(games, depth):
    other = cd.memory(games, depth=depth, order=2, assignments=3)
    assert other.summary["hurst"]["par"] == pytest.approx(cd.dfa(other.arrays["par"], order=2).hurst, abs=1e-10)
    assert other.summary["own_memory"]["plies"] == min(depth, 8)


def test_three_equally_popular_lines_have_a_chance_error_but_no_h_by_popularity(tmp_path):
    first_moves = np.random.default_rng(0).permutation(np.arange(600) % 3)
    result = cd.memory(make_dataset(tmp_path, moves=[bytes([1 + move, 1, 1, 1]) for move in first_moves]))
    assert result.summary["hurst"]["par"] is None
    assert result.summary["hurst"]["gar"] == pytest.approx(0.5, abs=0.15)
    noise = np.random.default_rng(1).normal(size=(200, 600))
    assert result.summary["chance_error"] == pytest.approx(np.std([cd.dfa(x).hurst for x in noise]), rel=0.4)
    assert "nan" not in " ".join(section.finding for section in result.sections)
    assert all(b"<svg" in plot.render() for plot in result.plots.values())


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ([bytes([1, 1, 1, 1 + game % 5]) for game in range(499)], "at least 500 games"),
        ([bytes([1, 1, 1, 1])] * 600, "constant"),
        ([bytes([1, 1, 1 + game // 100, 1 + game % 100]) for game in range(600)], "No two games"),
    ],
)
def test_too_little_to_measure_is_said(tmp_path, moves, message):
    with pytest.raises(cd.NotEnoughDataError, match=message):
        cd.memory(make_dataset(tmp_path, moves=moves))


@pytest.mark.parametrize("options", [{"order": 3}, {"assignments": 1}, {"depth": 0}])
def test_impossible_parameters_are_named(games, options):
    with pytest.raises(cd.ChessdaskError, match=next(iter(options))):
        cd.memory(games, **options)


def test_one_stray_game_that_windows_miss_gives_no_h(tmp_path):
    with pytest.raises(cd.NotEnoughDataError, match="Nearly every game"):
        cd.memory(make_dataset(tmp_path, moves=["e4 e5 Nf3 Nc6"] * 1499 + ["d4 d5 c4 e6"]))


def test_the_command_writes_a_report(tmp_path):
    dataset(tmp_path / "games", turnover(1000, seed=0))
    arguments = ["memory", str(tmp_path / "games"), "-o", str(tmp_path / "out"), "--depth", "2", "--json"]
    summary = json.loads(CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout)
    assert (summary["games"], summary["parameters"]["depth"]) == (1000, 2)
    assert set(summary["hurst"]) == {"par", "gar", "uar"}
    assert "turnover of players" in (tmp_path / "out" / "report.html").read_text()
