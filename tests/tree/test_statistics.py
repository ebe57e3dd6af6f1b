import json

import numpy as np
import pytest
from typer.testing import CliRunner

import chessdask as cd
from chessdask.analyses.tree.census import Stratum
from chessdask.analyses.tree.statistics import TreeStatistics, fit_two_regimes
from chessdask.cli import build_app
from chessdask.stats.tally import Tally
from tests.datasets import make_dataset

DEPTHS = np.arange(1, 41)


def strata_with(branches_by_depth):
    return [
        Stratum(Tally.of(np.ones_like(branches)), Tally.of(np.array(branches)), []) for branches in branches_by_depth
    ]


def test_two_regimes_are_recovered():
    logs = np.where(DEPTHS <= 18, 3 - 0.4 * DEPTHS, -2.4 - 0.1 * DEPTHS) + np.random.default_rng(0).normal(0, 0.05, 40)
    early, late = fit_two_regimes(DEPTHS, np.exp(logs))
    assert abs(early.last_depth - 18) <= 1
    assert (early.first_depth, late.first_depth, late.last_depth) == (1, early.last_depth + 1, 40)
    assert (early.rate, late.rate) == pytest.approx((0.4, 0.1), abs=0.01)


def test_one_regime_gives_equal_rates_and_few_depths_give_none():
    assert [regime.rate for regime in fit_two_regimes(DEPTHS, np.exp(-0.3 * DEPTHS))] == pytest.approx([0.3, 0.3])
    assert fit_two_regimes(DEPTHS[:5], np.ones(5)) == []


def test_lines_that_end_do_not_decide_the_law_of_branches():
    random = np.random.default_rng(1)
    ended = np.zeros(3000, int)
    laws = [[1], np.append(ended, random.geometric(0.5, 3000)), np.append(ended, random.zipf(3, 3000)), [1, 1, 2]]
    assert TreeStatistics.of(strata_with(laws)).depths.branch_law.tolist() == ["exponential", "power law", "undecided"]


@pytest.mark.parametrize(("ratios", "settled"), [([3, 1, 2, 1, 1], 4), ([3, 2], None), ([1, 1], 1), ([3, 0], None)])
def test_the_tree_settles_where_it_stops_spreading_for_good(ratios, settled):
    assert TreeStatistics.of(strata_with([[1], *([ratio] for ratio in ratios)])).settled_depth == settled


@pytest.mark.parametrize("moves", [["e4"], ["e4 e5", "d4"], ["e4 e5"] * 30, ["e4 e5", "e4 c5", "d4"] * 3])
def test_a_few_games_give_a_report_without_made_up_numbers(tmp_path, moves):
    result = cd.tree(make_dataset(tmp_path / "games", moves=moves))
    result.save(tmp_path / "out")
    assert result.summary["pooled"]["exponent"] is None
    assert "too narrow a range" in str(result)
    assert not any("nan" in section.finding.split() for section in result.sections)


def test_a_surplus_of_lone_lines_does_not_set_the_likelihood_exponent():
    popularity = Tally.of(np.random.default_rng(2).zipf(2.2, 1000)) + Tally(np.array([1]), np.array([200_000]))
    fits = TreeStatistics.of([Stratum(popularity, popularity, [])] * 2).pooled_fits
    assert fits["k_min"] > 1
    assert abs(fits["mle_exponent"] - 2.2) < 3 * fits["mle_error"]


def test_the_finding_counts_the_lines_that_take_half_of_the_games(tmp_path):
    popularity = {"e4": 6, "d4": 3, "c4": 3, "g3": 3, "b3": 3, "f4": 1, "a3": 1, "h3": 1}
    games = make_dataset(tmp_path, moves=np.repeat(list(popularity), list(popularity.values())))
    assert "At 1 ply, 3 of the 8 lines take half" in cd.tree(games).findings[1]


def test_the_command_writes_every_table_and_figure(small_dataset, tmp_path):
    run = CliRunner().invoke(
        build_app(), ["tree", str(small_dataset), "-o", str(tmp_path), "--max-depth", "12", "--json"]
    )
    summary, saved = json.loads(run.stdout), cd.Result.load(tmp_path)
    assert summary == saved.summary
    assert summary["parameters"] == {"max_depth": 12}
    assert len(saved.tables["lines"]) == summary["repeated_lines"]
    assert len(saved.plots) == 8
