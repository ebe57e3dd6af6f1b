import pytest

import chessdask as cd
from tests.winner_loser.arena import Arena


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    arena = Arena(players=40, rounds=600, effect=0.6, k_factor=14, strangers=True)
    return arena.dataset(tmp_path_factory.mktemp("planted"))


def test_permutations_remove_a_planted_effect_and_the_ratings_one(planted):
    table = cd.winner_loser(planted, checks="permutation", permutations=50).tables["permutation"]
    overall, players = table[table.parameter != "beta"].set_index("parameter"), table[table.parameter == "beta"]
    assert overall.outside[["mu_beta", "gamma2"]].all()
    assert ((overall.low < 0) & (overall.high > 0)).all()
    assert overall.p_value["mu_beta"] == pytest.approx(2 / 51)
    assert len(players) == 20
    assert players.outside.all()


def test_with_no_effect_the_real_order_is_like_any_other(tmp_path):
    games = Arena(players=20, rounds=300).dataset(tmp_path)
    (summary,) = cd.winner_loser(games, checks="permutation", permutations=200).summary["checks"]["permutation"]
    assert summary["p_values"]["mu_beta"] > 0.01
    assert summary["p_values"]["gamma2"] < 0.01


def test_predicted_ratings_cover_real_ones_unless_skill_drifts_away(planted, tmp_path):
    def coverage(games):
        return cd.winner_loser(games, checks="predictive").summary["checks"]["predictive"][0]["coverage"]

    assert coverage(planted) > 0.9
    assert coverage(Arena(players=20, rounds=600, k_factor=14, drift=40).dataset(tmp_path)) < 0.75


def test_a_check_that_cannot_run_says_why_and_spares_the_fit(tmp_path):
    result = cd.winner_loser(Arena(players=60, rounds=30).dataset(tmp_path), checks="predictive")
    assert "40 rated games" in result.summary["checks"]["predictive"]["skipped"]
    assert result.summary["players"] == 60


def test_the_history_check_matches_fits_at_each_length(planted):
    result = cd.winner_loser(planted, checks="history")
    effects = {row["history"]: row["mean"] for row in result.summary["checks"]["history"]}
    assert list(effects) == [1, 5, 10]
    assert effects[1] == result.summary["effect"]
    assert effects[10] == pytest.approx(cd.winner_loser(planted, history=10).summary["effect"])


def test_power_grows_with_games_and_is_low_with_no_effect():
    result = cd.winner_loser(checks="simulation", simulated_effects=[0, 0.3], simulated_games=[30, 2000], simulations=6)
    power = result.tables["power"].set_index(["mu_beta", "games"]).power
    assert power[0.3, 30] < power[0.3, 2000] == 1
    assert power[0].mean() < 0.25
    assert result.tables["simulation"].covered.mean() > 0.85
    assert "<svg" in result.html() or "image/svg" in result.html()


def test_every_figure_of_every_check_can_be_drawn(planted):
    small = {"permutations": 20, "simulations": 1, "simulated_games": [100], "simulated_effects": [0.1]}
    plots = cd.winner_loser(planted, checks="all", paper=True, **small).plots
    assert {"player_effects_1", "predictive_1_1", "history_gamma2", "permutation_1", "simulation"} <= set(plots)
    assert all(b"<svg" in plot.render() for plot in plots.values())
