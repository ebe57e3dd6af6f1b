"""Pools so large that mu_beta is known to 0.003, where any bias would pass for an effect."""

import pytest

import chessdask as cd
from tests.winner_loser.arena import Arena

pytestmark = pytest.mark.slow

_SHOWN = ("games", "effect", "effect_sd", "null_band", "lag_contrast", "lag_contrast_se", "verdict")


def summary_of(games, **options):
    summary = cd.winner_loser(games, **options).summary
    print({name: summary[name] for name in _SHOWN})
    assert summary["effect_sd"] < 0.0032
    return summary


def test_short_careers_fool_the_papers_covariate_alone(tmp_path):
    games = Arena(players=46_000, rounds=100, strangers=True, seed=1).dataset(tmp_path, parts=4)
    default = summary_of(games)
    assert not default["effect_found"]
    assert abs(default["effect"]) < 0.009
    assert summary_of(games, paper=True)["effect"] < -0.15


def test_no_effect_in_a_closed_pool(tmp_path):
    summary = summary_of(Arena(players=46_000, rounds=100, seed=2).dataset(tmp_path, parts=4))
    assert not summary["effect_found"]
    assert abs(summary["effect"]) < 0.009


@pytest.mark.parametrize(("drift", "pairing_noise"), [(0, 100), (6, 100), (10, 100), (0, 1e6), (6, 1e6)])
def test_no_effect_with_ratings_updating_and_skill_drifting(tmp_path, drift, pairing_noise):
    arena = Arena(players=6000, rounds=1000, k_factor=11, drift=drift, pairing_noise=pairing_noise, seed=10 + drift)
    summary = summary_of(arena.dataset(tmp_path, parts=4))
    assert not summary["effect_found"]
    assert summary["null_band"][0] - 0.009 < summary["effect"] < summary["null_band"][1] + 0.009
    assert abs(summary["lag_contrast"]) < 0.011


def test_the_band_holds_a_true_null_in_every_pool_of_players_who_mix_speeds(tmp_path):
    summary = cd.winner_loser(cd.synthetic_games(tmp_path, 800_000, seed=11, winner_effect=0)).summary
    for fit in summary["fits"]:
        # Against random opponents, a win adds 5.3 points that a loss would have taken away, and all of it is error.
        assert fit["null_band"][0] == pytest.approx(-10.6 / 173.7, rel=0.1)
        assert fit["effect"] == pytest.approx(fit["null_band"][0], abs=3 * fit["effect_sd"])
        assert not fit["effect_found"]


@pytest.mark.parametrize(("players", "rematch_share"), [(4600, 0), (9200, 0.5)])
def test_a_planted_effect_is_recovered(tmp_path, players, rematch_share):
    arena = Arena(players=players, rounds=1000, effect=0.1, rematch_share=rematch_share, seed=3)
    summary = summary_of(arena.dataset(tmp_path, parts=4))
    assert summary["verdict"] == "winner/loser effect"
    assert summary["effect"] == pytest.approx(0.1, abs=0.009)
    assert summary["lag_contrast"] == pytest.approx(0.1, abs=0.009)


def test_a_planted_effect_is_found_though_rating_updates_mask_part_of_it(tmp_path):
    summary = summary_of(Arena(players=4600, rounds=1000, effect=0.1, k_factor=11, seed=4).dataset(tmp_path, parts=4))
    assert summary["verdict"] == "winner/loser effect"
    assert summary["effect"] - summary["null_band"][0] == pytest.approx(0.1, abs=0.009)
    assert summary["lag_contrast"] == pytest.approx(0.1, abs=0.009)
