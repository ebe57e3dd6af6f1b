import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray
from distributed import Client

import chessdask as cd
from chessdask.analyses.winner_loser import frame_blocks
from chessdask.models.winner_loser import Model, fit, in_memory
from tests.winner_loser.simulated import block_of, cohort


@pytest.fixture(scope="module")
def games():
    frame, _ = cohort(np.arange(100, 400, 10), seed=1)
    return frame.assign(player="<b>=player " + frame.player.astype(str))


@pytest.fixture(scope="module")
def result(games):
    return cd.fit_winner_loser(games, draws=500, seed=2, player_draws=True)


def players_of(result):
    return result.tables["players"].compute().sort_values("player").reset_index(drop=True)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.tables["parameters"], expected.tables["parameters"], rtol=1e-6)
    pd.testing.assert_frame_equal(players_of(found), players_of(expected), rtol=1e-6)


def test_a_frame_gives_the_fit_of_its_games(games, result):
    expected = fit(in_memory(block_of(games.assign(player=pd.factorize(games.player)[0]))), Model(), 500, seed=2)
    means = result.tables["parameters"].set_index("parameter")["mean"].to_dict()
    assert means == pytest.approx({name: draws.mean() for name, draws in expected.draws.items()})
    assert result.summary["effective_draws"] == round(expected.effective_draws)
    assert result.summary["pareto_k"] == pytest.approx(expected.pareto_k)

    players = players_of(result).set_index("player")
    assert players.wins.to_dict() == games.groupby("player").win.sum().to_dict()
    draws = result.tables["player_draws"].compute().groupby("player").beta
    assert (draws.size() == 500).all()
    assert draws.mean().to_dict() == pytest.approx(players.beta_mean.to_dict())
    assert players.win_change_high.to_numpy() == pytest.approx(1 / (1 + np.exp(-players.beta_high)) - 0.5, abs=1e-4)


def test_row_order_partitions_and_blocks_do_not_matter(games, result, monkeypatch):
    monkeypatch.setattr(frame_blocks, "_BLOCK_GAMES", 700)
    shuffled = games.sample(frac=1, random_state=3, ignore_index=True)
    assert_same(cd.fit_winner_loser(shuffled.astype({"player": "category", "win": bool}), draws=500, seed=2), result)
    with_empty_partition = dd.concat([dd.from_pandas(shuffled[:0]), dd.from_pandas(shuffled, npartitions=4)])
    assert_same(cd.fit_winner_loser(with_empty_partition, draws=500, seed=2), result)


@pytest.mark.slow
def test_a_cluster_gives_the_same_fit(games, result):
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        assert_same(cd.fit_winner_loser(dd.from_pandas(games, npartitions=3), draws=500, seed=2), result)


def test_the_saved_result_has_draws_in_arviz_layout_and_escapes_names(result, tmp_path):
    result.save(tmp_path / "out")
    draws = xarray.open_zarr(tmp_path / "out/arrays.zarr", group="posterior")
    assert dict(draws.sizes) == {"chain": 1, "draw": 500}
    assert float(draws.mu_beta.mean()) == pytest.approx(result.summary["posterior"]["mu_beta"]["mean"])
    assert len(pd.read_parquet(tmp_path / "out/tables/players.parquet")) == 30
    assert "<b>=player" not in (tmp_path / "out/report.html").read_text()


def test_one_numbered_player_without_ratings_and_with_a_further_covariate():
    frame, _ = cohort([800], seed=4)
    frame = frame.assign(player=-7, rating_diff=None, lag_2=frame.history.shift(fill_value=0))
    found = cd.fit_winner_loser(frame, paper=True, covariates=["lag_2"])
    names = ["mu_beta", "gamma1", "gamma_lag_2", "tau_alpha", "tau_beta", "rho"]
    assert found.tables["parameters"].parameter.tolist() == names
    players = players_of(found)
    assert players.player.tolist() == [-7]
    assert f"{players.beta_mean[0]:+.3f}" in found.findings[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.to_numpy(), "not ndarray"),
        (lambda f: f[:0], "no rows"),
        (lambda f: f.drop(columns=["win", "history"]), "no column 'win', 'history'"),
        (lambda f: pd.concat([f, f.win], axis=1), "'win' is given twice"),
        (lambda f: f.assign(win=f.win / 2), r"leave draws out.*found 0\.5"),
        (lambda f: f.assign(white=2 * f.white - 1), "'white' must be 1.*found -1"),
        (lambda f: f.assign(white="yes"), "'white' must hold numbers"),
        (lambda f: f.assign(history=pd.Timestamp(0)), "'history' must hold numbers"),
        (lambda f: f.assign(history=f.history.shift()), "'history' has missing values"),
        (lambda f: f.assign(history=np.inf), "'history' must stay within"),
        (lambda f: f.assign(player=f.player.shift()), "'player' has missing values"),
        (lambda f: f.assign(rating_diff=f.rating_diff.shift()), "'rating_diff' is missing in 1 of"),
        (lambda f: dd.from_pandas(f.assign(win=f.win + 1), npartitions=2), "'win' must be 1.*found 2"),
    ],
)
def test_a_bad_frame_is_explained(games, spoil, message):
    with pytest.raises(cd.ChessdaskError, match=message):
        cd.fit_winner_loser(spoil(games))
