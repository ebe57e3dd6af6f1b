import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import chessdask as cd
from chessdask.analyses.bursts.aggregation import choose_step
from chessdask.cli import build_app
from chessdask.report.values import numbered
from chessdask.stats.tally import Tally
from chessdask.stats.weibull import regress_weibull
from tests.bursts.populations import FAVOURITE, OTHERS, bursty_player, dataset_of, poisson_player
from tests.datasets import make_dataset

NAME = "<b>Bursty</b> $x$"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    rng = np.random.default_rng(0)
    return dataset_of(tmp_path_factory.mktemp("pair"), [bursty_player(NAME, rng), poisson_player("Calm", rng, 700)])


def test_the_command_writes_a_report_with_the_chosen_player(pair, tmp_path):
    arguments = ["bursts", str(pair.location), "-o", str(tmp_path), "--player", NAME, "--line", "1. e4", "--json"]
    summary = json.loads(CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout)
    assert (summary["top_line"]["moves"], summary["named_lines"][0]["moves"]) == (FAVOURITE, "e4")
    assert [(player["player"], player["own_bursty"]) for player in summary["chosen_players"]] == [(NAME, True)]
    assert len(pd.read_parquet(tmp_path / "tables/player_series.parquet")) == 600
    assert pd.read_parquet(tmp_path / "tables/players.parquet")["player"].tolist() == [NAME]
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;Bursty" in page
    assert "<b>Bursty" not in page


def test_without_a_chosen_player_the_busiest_is_shown_with_the_papers_figures(pair):
    result = cd.bursts(pair)
    assert result.summary["busiest_player"]["player"] == "Calm"
    assert {"top_line", "player_1_gaps", "aggregation_burstiness", "players_plane"} <= set(result.plots)
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in result.plot().axes if axes.has_data())


def test_paper_fits_by_regression_and_ranks_on_the_databases_clock(pair):
    result = cd.bursts(pair, paper=True)
    gaps, series = result.tables["gaps"], result.tables["player_series"]
    expected = regress_weibull(Tally(gaps["gap"].to_numpy(), gaps["count"].to_numpy())).beta
    assert result.summary["top_line"]["beta"] == pytest.approx(expected)
    assert result.tables["lines"].compute().set_index("moves")["beta"][FAVOURITE] == pytest.approx(expected)
    expected = regress_weibull(Tally.of(series["database_gap"].dropna().to_numpy(np.int64))).beta
    assert result.summary["busiest_player"]["database_beta"] == pytest.approx(expected)
    assert result.summary["players"]["ranked_on"] == "database"


def test_one_accounts_export_opens_with_that_account(tmp_path):
    games = bursty_player("Solo", np.random.default_rng(0))
    opponents = pd.Series([f"Rival {number % 10}" for number in range(len(games))])
    result = cd.bursts(dataset_of(tmp_path, [games.fillna({"white": opponents, "black": opponents})]))
    assert result.summary["players"]["count"] == 11
    assert result.findings[1].startswith(f"Solo played {numbered(FAVOURITE)}")


def test_dates_too_coarse_for_the_gaps_give_no_real_time_statistics(tmp_path):
    days = np.random.default_rng(0).integers(0, 20, 200)  # a Poisson process, whose B would read 0.5
    games = make_dataset(tmp_path, time=86_400 * days, time_precision="day", moves=FAVOURITE)
    player = cd.bursts(games).summary["busiest_player"]
    assert (player["real_events"], player["real_burstiness"], player["real_beta"]) == (200, None, None)


def test_min_games_counts_selected_games(tmp_path):
    games = make_dataset(
        tmp_path, white=["Ann", "Cy"] * 50, speed=["blitz"] * 60 + ["rapid", "blitz"] * 20, moves=FAVOURITE
    )
    players = cd.bursts(games.select(speed="blitz"), min_games=40).tables["players"].compute()
    assert dict(zip(players["player"], players["games"], strict=True)) == {"Bob": 80, "Cy": 50}


def test_min_games_leaves_players_out(pair):
    assert cd.bursts(pair, min_games=601).tables["players"].compute()["player"].tolist() == ["Calm"]
    nobody = cd.bursts(pair, min_games=701)
    assert nobody.summary["players"] == {"count": 0}
    assert "No player has 701" in nobody.html()


def test_a_line_that_nobody_played_gets_no_numbers(pair):
    result = cd.bursts(pair, lines="1. h4 h5")
    assert (result.summary["named_lines"][0]["events"], result.summary["named_lines"][0]["burstiness"]) == (0, None)
    assert any("h4 h5 has 0 fully dated games" in finding for finding in result.findings)


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"white": None, "black": None, "moves": [FAVOURITE, *OTHERS[:2]] * 40}, "names a player"),
        ({"moves": OTHERS * 3}, "measuring bursts needs 30"),
        ({"moves": [FAVOURITE] * 60}, "no sign of bursts"),
        ({"moves": [FAVOURITE] * 60, "time": "2020-01-01", "time_precision": "day"}, "no sign of bursts"),
        ({"moves": [FAVOURITE] * 30 + ["e4"] * 90, "white": ["Ann"] * 30 + ["Cy"] * 90}, "no growth to follow"),
    ],
)
def test_degenerate_games_still_give_a_page_that_says_why(tmp_path, columns, said):
    page = cd.bursts(make_dataset(tmp_path, **columns)).html()
    assert said in page
    assert " nan" not in page


def test_too_few_games_are_refused(tmp_path):
    with pytest.raises(cd.NotEnoughDataError, match="No line of 4 plies has 30"):
        cd.bursts(make_dataset(tmp_path, moves=[FAVOURITE] * 29))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lines": ["1. e5"]}, "e5"),
        ({"lines": [""]}, "no moves"),
        ({"depth": 0}, "depth"),
        ({"min_games": 0}, "min_games"),
        ({"step": 2.5}, "step"),
        ({"step": 1}, "too small"),
        ({"fdr": 5}, "false discovery rate"),
    ],
)
def test_bad_options_name_their_cause(pair, options, cause):
    with pytest.raises(cd.ChessdaskError, match=cause):
        cd.bursts(pair, **options)


def test_an_unknown_player_has_no_series(pair):
    with pytest.raises(cd.ChessdaskError, match="'Nobody'"):
        cd.player_series(pair, "Nobody")


def test_the_default_step_for_the_papers_database_is_the_papers():
    assert choose_step(None, games=1_400_000, events=109_000) == 50_000
