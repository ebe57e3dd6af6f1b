"""The whole product on synthetic games: it finds what was planted, and nothing where nothing was."""

import json

import pytest
from typer.testing import CliRunner

import chessdask as cd
from chessdask.cli import build_app


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run = CliRunner().invoke(build_app(), ["demo", "-o", str(folder)])
    assert run.exit_code == 0 and "(synthetic games)" in run.stdout
    return folder


@pytest.fixture(scope="module")
def summary(out):
    return json.loads((out / "summary.json").read_text())


def test_memory_is_recovered(summary):
    memory = summary["planted"]["memory"]
    assert memory["found"]
    assert memory["planted"] / 1.5 < memory["recovered"] < memory["planted"] * 1.5


def test_bursts_are_recovered(summary):
    bursts, analysis = summary["planted"]["bursts"], summary["bursts"]["players"]["own"]
    assert (bursts["tested"], bursts["recovered"]) == (analysis["players"], analysis["bursty"])
    assert bursts["rightly"] > 0.6 * bursts["planted"] > 20
    assert bursts["rightly"] > 0.85 * bursts["recovered"]


def test_the_winner_effect_is_recovered(summary):
    effect = summary["planted"]["winner_effect"]
    assert effect["found"]
    assert effect["recovered"] == pytest.approx(effect["planted"], abs=3 * summary["winner_loser"]["lag_contrast_se"])


def test_the_report_is_labelled_and_states_what_was_planted(out):
    page = (out / "report.html").read_text()
    assert "Synthetic games." in page
    assert all(title in page for title in ("Planted memory", "Planted bursts", "Planted winner effect"))


def test_a_second_run_reuses_the_first(out, summary):
    written = (out / "growth/summary.json").stat().st_mtime_ns
    assert cd.demo(out).summary == summary
    assert (out / "growth/summary.json").stat().st_mtime_ns == written


def test_other_games_are_never_replaced(out):
    with pytest.raises(cd.ChessdaskError, match="holds other games"):
        cd.demo(out, seed=1)


def test_with_turnover_alone_nothing_is_found(tmp_path):
    games = cd.synthetic_games(tmp_path, 60_000, memory=0, bursty_share=0, winner_effect=0)
    assert cd.memory(games).summary["own_memory"]["found"] is False
    assert cd.bursts(games).summary["players"]["own"]["bursty_share"] < 0.02
    assert not cd.winner_loser(games).summary["effect_found"]


@pytest.mark.slow
def test_worker_processes_give_the_same_demo(summary, tmp_path):
    with cd.scheduler("local", workers=2):
        on_cluster = cd.demo(tmp_path).summary
    for effect, comparison in summary["planted"].items():
        assert on_cluster["planted"][effect] == pytest.approx(comparison, rel=1e-6)
