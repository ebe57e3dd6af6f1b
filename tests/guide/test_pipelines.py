"""Each script in pipelines/, at a small size."""

import re

import pandas as pd
import pytest

import chessdask as cd
from tests.guide.conftest import ROOT

SCRIPTS = sorted((ROOT / "pipelines").glob("*.py"))


def figure_numbers(out):
    return {re.match(r"fig(A?\d)", file.name)[1] for file in out.glob("figures/fig*.pdf")}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_only_the_public_api_is_used(script):
    text = script.read_text()
    assert re.findall(r"^(?:from|import) chessdask.*", text, re.MULTILINE) == ["import chessdask as cd"]
    assert set(re.findall(r"\bcd\.(\w+)", text)) <= set(cd.__all__)


def test_the_memory_paper_has_seven_figures_and_table_1(run_pipeline, dataset, tmp_path):
    assert run_pipeline("memory_paper.py", dataset, "-o", tmp_path, "--replicates", 5) == 0
    assert figure_numbers(tmp_path) == set("1234567")
    table = pd.read_csv(tmp_path / "tables/table_1.csv").set_index(["data", "quantity"])
    assert len(table) == 20 and table[["published", "ours"]].notna().all(axis=None)
    assert table.drop("Player").eval("band_low <= band_high").all()
    lines = cd.open_games(dataset).lines().moves.compute()
    assert table.ours["Database", "p"] == pytest.approx(lines.nunique() / len(lines))
    assert table.ours["Yule-Simon, p = 0.1", "p"] == pytest.approx(0.1, abs=0.01)


def test_the_winner_loser_paper_accounts_for_four_cohorts_and_six_figures(run_pipeline, dataset, tmp_path):
    small = ["--permutations", 20, "--simulations", 2]
    assert run_pipeline("winner_loser_paper.py", dataset, "-o", tmp_path, *small) == 0
    assert figure_numbers(tmp_path) == {f"A{number}" for number in range(1, 7)}
    result = cd.Result.load(tmp_path)
    fitted = set(result.tables["effects"].cohort)
    not_fitted = {name.rpartition(", ")[2] for name in result.summary["not_fitted"]}
    assert fitted >= {"1700-1900", "GM"} and fitted | not_fitted == {"1700-1900", "2000-2200", "2300-2500", "GM"}
    published = result.tables["parameters"].dropna(subset="published")
    assert dict(zip(published.parameter, published.published, strict=True)) == {"gamma1": 0.091, "gamma2": 0.0038}


def test_months_are_compared_and_a_second_run_redoes_nothing(run_pipeline, dataset, tmp_path):
    games, out = cd.open_games(dataset), tmp_path / "out"
    for month in ("2025-05", "2025-06"):
        games.select(since=month, until=month).export(tmp_path / f"{month}.pgn")
    arguments = [
        "2025-05",
        "2025-06",
        "-o",
        out,
        "--dumps",
        tmp_path / "{month}.pgn",
        "--band",
        "0-",
        "--band",
        "3500-",
    ]

    def finished_work():
        assert run_pipeline("lichess_months.py", *arguments) == 0
        return {
            file: file.stat().st_mtime_ns for file in [*out.glob("*/0-/tree/summary.json"), *out.glob("*/games/*/*")]
        }

    assert finished_work() == finished_work() != {}
    table = pd.read_csv(out / "tables/months.csv").set_index("band")
    in_months = [len(games.select(speed="blitz", since=month, until=month)) for month in ("2025-05", "2025-06")]
    assert list(table.games["0-"]) == in_months
    assert table.hurst["0-"].between(0.3, 0.9).all() and table.hurst_games["0-"].nunique() == 1
    assert "3500-" not in table.index


def test_aggregation_ends_at_the_whole_database(run_pipeline, dataset, tmp_path):
    assert run_pipeline("player_aggregation.py", dataset.parent / "games.pgn", "-o", tmp_path, "--top", 3) == 0
    result = cd.Result.load(tmp_path)
    last = result.tables["ends"].groupby(["order", "clock"]).last()
    assert len(last) == 3 and list(last.burstiness) == pytest.approx([result.summary["top_line"]["burstiness"]] * 3)
    assert list(result.tables["busiest"].player) == list(cd.open_games(dataset).players(3).player)


def test_a_failure_is_one_line(run_pipeline, tmp_path, capsys):
    assert run_pipeline("memory_paper.py", tmp_path / "missing", "-o", tmp_path / "out") == 1
    assert re.fullmatch(r"error: .*missing.*\n", capsys.readouterr().err)
