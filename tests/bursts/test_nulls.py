from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import chisquare, false_discovery_control

import chessdask as cd
from chessdask.analyses.bursts.permutations import Calendar, resume_tests, start_tests
from chessdask.models.synthetic.plan import Effects, Plan
from chessdask.models.synthetic.players import is_bursty
from chessdask.stats.discoveries import REACHES, Tests, p_values
from chessdask.stats.gaps import Gaps, shuffled_burstiness
from tests.bursts.populations import bursty_player, calendar_player, dataset_of, poisson_player


def variation(times):
    return np.diff(times).std() / np.diff(times).mean()


def one_calendar(times, white, favourite):
    return Calendar(times, white, favourite, np.array([0, len(times)]))


def test_permutations_are_uniform_within_each_colour():
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.integers(1, 1000, 70))
    white = np.isin(np.arange(70), [0, 20, 63, 64, 69])
    favourite = np.isin(np.arange(70), [20, 63, 64, 5])
    arrangements = product(combinations(times[white], 3), times[~white])
    exact = np.sort([variation(np.sort([*with_white, with_black])) for with_white, with_black in arrangements])
    outcome, (drawn,) = start_tests(one_calendar(times, white, favourite), np.uint64([1]), np.array([1]), kept=30_000)
    nearest = np.searchsorted((exact[1:] + exact[:-1]) / 2, drawn)
    assert drawn == pytest.approx(exact[nearest])
    assert chisquare(np.bincount(nearest, minlength=len(exact))).pvalue > 0.001
    reached = np.flatnonzero(drawn >= variation(times[favourite]) - 1e-12)
    assert (outcome.patience[0], outcome.paused[0]) == (reached[REACHES - 1] + 1, False)


def test_a_paused_test_bounds_the_p_value_that_going_on_gives():
    rng = np.random.default_rng(1)
    calendar = Calendar(np.tile(np.arange(100), 200), *(rng.random((2, 20_000)) < 0.4), np.arange(201) * 100)
    streams = np.arange(200, dtype=np.uint64)
    short, long = (start_tests(calendar, streams, np.full(200, limit), kept=5)[0] for limit in (30, 10**6))
    np.testing.assert_array_equal(resume_tests(calendar, streams, np.full(200, 10**6), short), long)
    assert 20 < short.paused.sum() < 180
    assert (short.patience <= long.patience).all()
    assert (short.patience == long.patience)[~short.paused].all()


def test_q_values_from_merged_tallies_match_scipy():
    rng = np.random.default_rng(2)
    patience = np.ceil(REACHES / rng.random(500) ** 3).astype(np.int64)
    first, second = (Tests.of(half, np.zeros(250, bool)) for half in np.split(patience, 2))
    expected = false_discovery_control(p_values(patience))
    assert (first + second).q_values(patience) == pytest.approx(expected)
    assert (first + second).discoveries(0.05) == (expected <= 0.05).sum() > 0


@pytest.mark.parametrize(("events", "games"), [(30, 3000), (200, 1000), (1500, 2000)])
def test_the_null_of_a_line_matches_real_shuffles(events, games):
    rng = np.random.default_rng(3)
    shuffles = (np.sort(rng.choice(games, events, replace=False)) for _ in range(1000))
    values = np.array([Gaps.of(times).statistics()["burstiness"] for times in shuffles])
    mean, sd = shuffled_burstiness(events, games)
    assert mean == pytest.approx(values.mean(), abs=0.25 * sd)
    assert sd == pytest.approx(values.std(), rel=0.2)


def test_poisson_calendar_and_bursty_players_are_told_apart(tmp_path):
    rng = np.random.default_rng(4)
    accounts = [poisson_player("Poisson", rng), calendar_player("Calendar", rng, 600), bursty_player("Bursty", rng)]
    accounts += [poisson_player(f"Other {number}", rng) for number in range(10)]
    result = cd.bursts(dataset_of(tmp_path, accounts))
    players = result.tables["players"].compute().set_index("player")
    poisson, calendar, bursty = (players.loc[name] for name in ("Poisson", "Calendar", "Bursty"))
    assert [poisson[f"{clock}_finite_burstiness"] for clock in ("database", "real")] == pytest.approx([0, 0], abs=0.1)
    assert poisson["real_beta"] == pytest.approx(1, abs=0.1)
    assert min(calendar["database_finite_burstiness"], calendar["real_finite_burstiness"]) > 0.4
    assert abs(calendar["database_excess"]) < 0.1
    assert min(bursty["own_excess"], bursty["database_excess"]) > 0.3
    assert [row["own_bursty"] for row in (poisson, calendar, bursty)] == [False, False, True]
    assert result.tables["ranking"]["player"][0] == "Bursty"


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """The result for 1,000 players who are bursty only by calendar, and one who chooses openings in bursts."""
    rng = np.random.default_rng(5)
    accounts = [calendar_player(f"Calendar {number}", rng) for number in range(1000)]
    return cd.bursts(dataset_of(tmp_path_factory.mktemp("crowd"), [*accounts, bursty_player("Bursty", rng)]))


@pytest.mark.parametrize("clock", ["database", "own"])
def test_players_who_are_bursty_only_by_calendar_are_rejected_at_the_stated_rate(crowd, clock):
    players = crowd.tables["players"].compute().set_index("player").drop("Bursty").dropna(subset=f"{clock}_p_value")
    assert len(players) > 990
    assert players["database_finite_burstiness"].median() > 0.3
    assert 0.03 <= (players[f"{clock}_p_value"] <= 0.05).mean() <= 0.07


@pytest.mark.parametrize("clock", ["database", "own"])
def test_one_bursty_player_in_a_thousand_is_found(crowd, clock):
    players = crowd.tables["players"].compute().set_index("player").dropna(subset=f"{clock}_p_value")
    assert players.loc["Bursty", f"{clock}_p_value"] <= 0.05 / len(players)
    assert players[f"{clock}_q_value"].to_numpy() == pytest.approx(false_discovery_control(players[f"{clock}_p_value"]))
    assert crowd.summary["players"][clock]["bursty"] == players[f"{clock}_bursty"].sum() <= 2
    assert players[f"{clock}_bursty"][players[f"{clock}_p_is_bound"]].all()  # no test was left undecided
    assert crowd.summary["players"][clock]["median_excess"] == pytest.approx(
        players[f"{clock}_excess"].median(), abs=1e-4
    )


def test_bursts_planted_in_synthetic_games_are_recovered(small_games):
    players = cd.bursts(small_games).tables["players"].compute().dropna(subset="own_p_value")
    numbers = players["player"].str.removeprefix("Player").to_numpy(np.int64)
    planted, found = is_bursty(Plan(20_000, 100, 0, Effects()), numbers), players["own_bursty"].to_numpy()
    assert found[planted].mean() > 0.6
    assert found[~planted].mean() < 0.05
