"""How a study runs, skips and reuses its analyses. Most tests stand small ones in for the real five."""

import json
from importlib import import_module

import pytest
from typer.testing import CliRunner

import chessdask as cd
from chessdask.analyses.study import ANALYSES
from chessdask.cli import build_app
from chessdask.report import Plot, Result, Section
from tests.datasets import make_dataset


def pgn(*opponents):
    return "".join(f'[White "Ann"]\n[Black "{name}"]\n[Result "1-0"]\n\n1. e4 e5 2. Nf3 1-0\n\n' for name in opponents)


@pytest.fixture
def games(tmp_path):
    return make_dataset(tmp_path / "games", speed=["blitz", "blitz", "rapid"])


@pytest.fixture
def analyses(monkeypatch):
    """The stand-ins: `ran` lists their calls, and `errors` says which should fail."""

    class StandIns:
        def __init__(self):
            self.ran, self.errors, self.given = [], {}, set()

        def make(self, name):
            def analysis(games, seed, **settings):
                self.ran.append(name)
                self.given.add(games)
                games.chunks()
                if name in self.errors:
                    raise self.errors[name]
                plots = [Plot("dot", "A dot.", lambda ax: ax.plot(0, 0))] if name == "tree" else []
                section = Section("Games", f"{name} saw {len(games)}.", plots=plots)
                summary = {"games": len(games), **settings}
                return Result(name, name, summary, sections=[section], seed=seed, provenance=games.provenance)

            return analysis

    stand_ins = StandIns()
    for name in ANALYSES:
        monkeypatch.setattr(import_module(f"chessdask.analyses.{name}"), name, stand_ins.make(name))
    return stand_ins


def test_all_analyses_share_one_selection(analyses, games):
    result = cd.study(games, speed="blitz")
    assert [(part.name, part.summary["games"]) for part in result.parts] == [(name, 2) for name in ANALYSES]
    assert len(analyses.given) == 1


def test_one_that_lacks_data_says_why_and_the_rest_run(analyses, games, tmp_path):
    analyses.errors["memory"] = cd.NotEnoughDataError("No game has a date.")
    result = cd.study(games, tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert [part.name for part in result.parts if part.skipped] == ["memory"]
    assert "No game has a date." in page and "growth saw 3." in page


def test_a_second_run_reuses_everything_and_writes_the_same_report(analyses, games, tmp_path):
    analyses.errors["memory"] = cd.NotEnoughDataError("No game has a date.")
    first = cd.study(games, tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    again = cd.study(tmp_path / "games", tmp_path / "out")
    assert sorted(analyses.ran) == sorted(ANALYSES)
    assert (again.summary, (tmp_path / "out/report.html").read_text()) == (first.summary, page)


def test_an_interrupted_study_resumes(analyses, games, tmp_path):
    analyses.errors["growth"] = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        cd.study(games, tmp_path / "out")
    assert len(analyses.ran) > 1
    analyses.errors.clear()
    cd.study(games, tmp_path / "out")
    assert sorted(analyses.ran) == sorted([*ANALYSES, "growth"])


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"seed": 1}, ANALYSES),
        ({"speed": "blitz"}, ANALYSES),
        ({"aliases": {"Ann": "Anna"}}, ANALYSES),
        ({"settings": {"growth": {"depth": 2}}}, ["growth"]),
        ({"figure_formats": ["png"]}, ["tree"]),
    ],
)
def test_what_changes_is_run_again(analyses, games, tmp_path, change, redone):
    cd.study(games, tmp_path / "out")
    analyses.ran.clear()
    cd.study(tmp_path / "games", tmp_path / "out", **change)
    assert sorted(analyses.ran) == sorted(redone)


def test_results_that_are_stale_damaged_or_not_a_studys_are_not_reused(analyses, games, tmp_path):
    out = tmp_path / "out"
    cd.study(games, out)
    (out / "tree/figures/dot.svg").unlink()
    summary = json.loads((out / "memory/summary.json").read_text())
    (out / "memory/summary.json").write_text(json.dumps(summary | {"version": "0.0.1"}))
    analyses.make("growth")(games, seed=0, depth=9).save(out / "growth")
    analyses.ran.clear()
    cd.study(games, out)
    assert analyses.ran == ["tree", "memory", "growth"]


def test_sources_are_ingested_once_and_a_new_one_is_added_with_a_warning(analyses, tmp_path):
    (tmp_path / "a.pgn").write_text(pgn("Bob", "Cy"))
    (tmp_path / "b.pgn").write_text(pgn("Di"))
    for _ in range(2):
        result = cd.study(tmp_path / "a.pgn", tmp_path / "out", player="Bob")
    assert len(analyses.ran) == len(ANALYSES)
    assert result.summary["tree"]["games"] == 1 and len(cd.open_games(tmp_path / "out/dataset")) == 2
    with pytest.warns(UserWarning, match="already held 2 games"):
        assert cd.study([tmp_path / "b.pgn"], tmp_path / "out").summary["tree"]["games"] == 3


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (["games"], {"speed": "bullet"}, "None of the 3 games"),
        (["games"], {"settings": {"trees": {}}}, "no analysis 'trees'"),
        (["games"], {"date_order": "dmy"}, "is for reading PGN"),
        (["games", "a.pgn"], {}, "one dataset, or PGN sources"),
        (["a.pgn"], {"rating": "strong"}, "not a rating band"),
    ],
)
def test_mistakes_are_named_and_leave_nothing_behind(analyses, games, tmp_path, data, options, message):
    (tmp_path / "a.pgn").write_text(pgn("Bob"))
    with pytest.raises(cd.ChessdaskError, match=message):
        cd.study([tmp_path / name for name in data], tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_real_analyses_on_one_undated_game(tmp_path):
    (tmp_path / "a.pgn").write_text(pgn("Bob"))
    run = CliRunner().invoke(build_app(), ["study", str(tmp_path / "a.pgn"), "-o", str(tmp_path / "out"), "--json"])
    summary = json.loads(run.stdout)
    assert [name for name in ANALYSES if "skipped" not in summary[name]] == ["tree"]
    assert (tmp_path / "out/report.html").exists()
