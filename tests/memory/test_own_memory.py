from collections import defaultdict

import numpy as np
import pytest

import chessdask as cd
from chessdask.analyses.memory.own_memory import find_own_memory
from chessdask.stats import departures
from tests.memory.populations import dataset, turnover, with_fashion


def test_departures_are_scaled_differences_from_the_earlier_mean():
    random = np.random.default_rng(0)
    situations, moves = random.integers(20, size=500), random.integers(5, size=500)
    values, found = departures.move_values(ply=1, seed=0), np.zeros((500, departures.ASSIGNMENTS))
    departures.add_departures(situations, moves, values, found)
    past = defaultdict(list)
    for game, (situation, value) in enumerate(zip(situations, values[moves], strict=True)):
        earlier = past[situation]
        expected = (value - np.mean(earlier, axis=0)) * np.sqrt(len(earlier) / (len(earlier) + 1)) if earlier else 0
        assert found[game] == pytest.approx(expected, abs=1e-12)
        earlier.append(value)


def test_turnover_without_memory_raises_h_but_is_not_called_memory(tmp_path):
    result = cd.memory(dataset(tmp_path, turnover(30_000, seed=0, players=100, active=5)))
    summary = result.summary
    assert summary["hurst"]["gar"] > summary["nulls"]["shuffled"]["gar"] + 0.05
    assert summary["own_memory"]["found"] is False
    assert "no memory beyond" in result.findings[0]


def test_turnover_of_blacks_players_fools_the_permutation_but_not_the_decision(tmp_path):
    population = turnover(30_000, seed=0, players=100, active=5, habits=["black"])
    population["white"] = np.random.default_rng(0).integers(1000, 1050, 30_000)
    summary = cd.memory(dataset(tmp_path, population)).summary
    assert summary["over_turnover"]["gar"] > 0.05
    assert summary["own_memory"]["found"] is False


@pytest.mark.parametrize(("share", "plies"), [(0.6, 4), (1.0, 1)])
def test_planted_memory_is_found_amid_turnover(tmp_path, share, plies):
    result = cd.memory(dataset(tmp_path, with_fashion(turnover(30_000, seed=0), seed=0, share=share, plies=plies)))
    assert result.summary["own_memory"]["found"] is True
    assert "memory of their own" in result.findings[0]


@pytest.mark.parametrize("names", [None, [f"guest {game}" for game in range(2000)]])
def test_without_returning_players_there_is_no_decision(tmp_path, names):
    result = cd.memory(dataset(tmp_path, with_fashion(turnover(2000, seed=0), seed=0), white=names, black=names))
    assert result.summary["own_memory"] == {"found": None, "plies": 4, "games": 0}
    assert "cannot tell" in result.findings[0]


@pytest.mark.slow
@pytest.mark.parametrize(("players", "active"), [(3, 2), (40, 4), (1500, 100)])
def test_p_values_are_calibrated_without_memory(tmp_path, players, active):
    def p_value(seed):
        games = dataset(tmp_path / str(seed), turnover(3000, seed, players, active))
        return find_own_memory(games, depth=4, order=1, seed=seed).verdict.p_value

    p_values = np.array([p_value(seed) for seed in range(100)])
    print(players, (p_values < 0.01).sum(), (p_values < 0.1).sum(), p_values.mean())
    assert (p_values < 0.01).sum() <= 4
    assert (p_values < 0.1).sum() <= 20
    assert p_values.mean() == pytest.approx(0.5, abs=0.1)
