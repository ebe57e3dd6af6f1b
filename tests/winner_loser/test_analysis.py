import json

import numpy as np
import pandas as pd
import pytest
import xarray
from typer.testing import CliRunner

import chessdask as cd
from chessdask.analyses.winner_loser.evidence import Effect, Evidence
from chessdask.cli import build_app
from chessdask.models.streaks.contrast import Contrast
from chessdask.models.streaks.nulls import NullBand
from tests.winner_loser.arena import Arena

PLANTED = Arena(players=60, rounds=600, effect=0.4, k_factor=11, drift=3, rematch_share=0.3)
SMALL = Arena(players=20, rounds=150, k_factor=11)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return PLANTED.dataset(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def result(planted):
    return cd.winner_loser(planted)


def test_a_planted_effect_is_found_on_both_sides(result):
    summary, parameters = result.summary, result.tables["parameters"].set_index("parameter")
    assert summary["verdict"] == "winner/loser effect"
    assert summary["effect"] == pytest.approx(0.4, abs=3 * summary["effect_sd"])
    assert summary["lag_contrast"] == pytest.approx(0.4, abs=3 * summary["lag_contrast_se"])
    assert parameters["mean"]["gamma_opponent"] == pytest.approx(-0.4, abs=3 * parameters.sd["gamma_opponent"])
    assert summary["null_band"][0] < 0


def test_the_null_band_follows_how_players_are_paired(result, tmp_path):
    at_random = Arena(players=150, rounds=1000, k_factor=40, pairing_noise=1e6)
    summary = cd.winner_loser(at_random.dataset(tmp_path)).summary
    assert summary["opponent_tracking"] < 0.1 < 0.6 < result.summary["opponent_tracking"]
    most_under_matchmaking = -40 / 2 / 173.7
    assert summary["null_band"][0] < 1.2 * most_under_matchmaking
    assert summary["interval"][1] < 0
    assert not summary["beyond_null_band"]


def test_a_reverse_effect_is_named(tmp_path):
    games = Arena(players=60, rounds=300, effect=-0.5).dataset(tmp_path)
    assert cd.winner_loser(games).summary["verdict"] == "reverse effect"


def test_drift_that_outruns_the_nulls_is_not_an_effect(tmp_path):
    summary = cd.winner_loser(Arena(players=100, rounds=600, k_factor=11, drift=40).dataset(tmp_path)).summary
    assert summary["beyond_null_band"]
    assert not summary["effect_found"]


@pytest.mark.parametrize(
    ("low", "contrast", "error", "direction"),
    [
        (0.08, 0.1, 0.01, 1),
        (0.06, 0.1, 0.01, 0),
        (0.08, 0.01, 0.01, 0),
        (0.08, -0.1, 0.01, 0),
        (0.08, 0.011, 0.0001, 0),
        (0.08, np.nan, np.nan, 0),
        (-0.1, -0.1, 0.01, -1),
    ],
)
def test_a_verdict_needs_both_tests(low, contrast, error, direction):
    effect = Effect(low + 0.02, 0.01, low, low + 0.04)
    assert Evidence(effect, [], NullBand(-0.03, 0.07, 10), Contrast(contrast, error, 0.1, 1000)).direction == direction


def test_a_verdict_allows_for_the_number_of_groups(planted):
    borderline = Effect(0.1, 0.01, 0.08, 0.12), [], NullBand(-0.03, 0.07, 10), Contrast(0.1, 0.04, 0.0, 1000)
    assert [Evidence(*borderline, groups).direction for groups in (1, 3, 4)] == [1, 1, 0]
    summary = cd.winner_loser(planted, cohorts=["-1799", "1800-"]).summary
    assert [fit["groups_tested"] for fit in summary["fits"]] == [2, 2]


def test_every_game_is_accounted_for(result, planted):
    assert result.games_used + sum(result.left_out.values()) == len(planted)
    assert result.left_out == {"draw": (PLANTED.play().score == 0.5).sum()}
    assert result.tables["players"].games.sum().compute() == result.games_used


@pytest.mark.filterwarnings("error")
def test_saved_draws_open_in_xarray(result, tmp_path):
    result.save(tmp_path)
    posterior = xarray.open_zarr(tmp_path / "arrays.zarr", group="posterior")
    assert float(posterior.mu_beta.mean()) == pytest.approx(result.summary["effect"])
    assert {"pool", "cohort", "parameter", "mean", "sd"} <= set(pd.read_csv(tmp_path / "tables/parameters.csv"))


def assert_same_answer(first, second):
    for name in ("parameters", "effects", "nulls"):
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], rtol=1e-5, atol=1e-7)
    players = [each.tables["players"].compute().set_index("player").sort_index() for each in (first, second)]
    pd.testing.assert_frame_equal(*players, rtol=1e-5, atol=1e-7)


def test_the_answer_does_not_depend_on_partitions(result, tmp_path, monkeypatch):
    monkeypatch.setattr("chessdask.store.time_order.PIECE_ROWS", (4000, 4000))
    assert_same_answer(cd.winner_loser(PLANTED.dataset(tmp_path, parts=3)), result)


@pytest.mark.slow
def test_a_cluster_gives_the_same_answer(planted):
    options = {"checks": "all", "permutations": 20, "simulations": 1, "simulated_games": [100]}
    on_threads = cd.winner_loser(planted, **options)
    with cd.scheduler("local", 2):
        on_cluster = cd.winner_loser(cd.open_games(planted.location.url), **options)
        assert_same_answer(on_cluster, on_threads)
    for name in ("predictive", "history", "permutation", "simulation"):
        pd.testing.assert_frame_equal(on_cluster.tables[name], on_threads.tables[name])


def test_cohorts_are_fitted_apart_and_compared(tmp_path):
    weak, strong = (Arena(players=40, rounds=400, effect=effect, seed=1).play() for effect in (0, 0.6))
    strong = strong.assign(**{name: strong[name] + 2000 for name in ("white", "black", "white_rating", "black_rating")})

    class Both(Arena):
        def play(self):
            return pd.concat([weak, strong], ignore_index=True)

    result = cd.winner_loser(Both(players=2040).dataset(tmp_path), cohorts=["-2800", "2800+,bullet,60+0", "GM"])
    verdicts = {fit["cohort"]: (fit["players"], fit["effect_found"]) for fit in result.summary["fits"]}
    assert verdicts == {"-2800": (40, False), "2800+,bullet,60+0": (40, True)}
    assert "No selected player has 10 games" in result.summary["not_fitted"]["GM"]
    (difference,) = result.tables["cohort_differences"].itertuples()
    assert difference.mean == pytest.approx(-0.6, abs=3 * difference.sd)
    assert difference.sd == pytest.approx(np.hypot(*(fit["effect_sd"] for fit in result.summary["fits"])), rel=0.1)


def test_one_player_is_judged_by_their_own_effect(planted):
    result = cd.winner_loser(planted.select(player="p7"), player_draws=True)
    (player,) = result.tables["players"].compute().itertuples()
    assert (result.summary["effect_of"], result.summary["effect"]) == ("beta", pytest.approx(player.beta_mean))
    assert player.beta_mean == pytest.approx(0.4, abs=3 * player.beta_sd)
    assert "p7" in result.findings[0]
    assert len(result.tables["player_draws"]) == 2000


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"white_rating": None, "black_rating": None}, "lack ratings"),
        ({"time_precision": "day"}, "no start time"),
        ({"speed": "correspondence"}, "correspondence"),
        ({"white": "Ann", "black": "Bob", "time": 200 * np.arange(1500)}, "more than one opponent"),
        ({"time": 86_400 * np.arange(1500)}, "same session"),
        ({"result": "1/2-1/2"}, "draw"),
    ],
)
def test_games_that_cannot_be_fitted_say_why(tmp_path, changes, cause):
    with pytest.raises(cd.NotEnoughDataError, match=cause):
        cd.winner_loser(SMALL.dataset(tmp_path, **changes))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"history": 0}, "history must be"),
        ({"session_gap": -1}, "positive"),
        ({"checks": ["bootstrap"]}, "no check 'bootstrap'"),
        ({"histroy": 2}, "no option 'histroy'"),
        ({"cohorts": ["strong"]}, "not a cohort"),
        ({"cohorts": {"new": {"since": "2020"}}}, "cannot be chosen by 'since'"),
    ],
)
def test_bad_options_are_named(planted, options, message):
    with pytest.raises(cd.ChessdaskError, match=message):
        cd.winner_loser(planted, **options)


def test_the_command(planted, tmp_path):
    club = tmp_path / "club.txt"
    club.write_text("\n".join(f"p{number}" for number in range(8)))
    arguments = [planted.location.url, "-o", str(tmp_path / "out"), "--json", "--history", "5", "--no-rematches"]
    ran = CliRunner().invoke(build_app(), ["winner-loser", *arguments, "--cohort", f"@{club}"])
    summary = json.loads(ran.stdout)
    assert (summary["players"], summary["rematch_share"], summary["parameters"]["history"]) == (8, 0, 5)
    assert (tmp_path / "out/report.html").exists()


def test_the_command_needs_a_dataset_except_to_simulate(tmp_path):
    command = ["winner-loser", "-o", str(tmp_path), "--json"]
    assert "Give a dataset" in CliRunner().invoke(build_app(), command).stderr
    grid = ["--simulated-effect", "-0.5", "--simulated-games", "300", "--simulations", "2"]
    ran = CliRunner().invoke(build_app(), [*command, "--check", "simulation", *grid])
    (setting,) = json.loads(ran.stdout)["checks"]["simulation"]
    assert (setting["mu_beta"], setting["games"]) == (-0.5, 300)
