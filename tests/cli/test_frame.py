"""What all commands share: help, option groups, output streams and failures."""

import errno
import json
import shlex
import subprocess
import sys
import warnings

import pytest
import typer
from typer.testing import CliRunner

import chessdask as cd
from chessdask.cli import build_app
from chessdask.cli.frame import analyse, as_command
from chessdask.cli.options import AnalysisOptions, Dataset, Out
from chessdask.engine.tasks import worker_count
from chessdask.report import Result, Section
from tests.datasets import make_dataset


@pytest.fixture
def run_with(tmp_path):
    """Run a command whose analysis is the given function, on three games."""
    make_dataset(tmp_path / "games", speed=["blitz", "bullet", "rapid"])

    def run(analysis, *arguments):
        def command(dataset: Dataset, out: Out, options: AnalysisOptions, depth: int = 4):
            analyse(analysis, dataset, out, options, depth=depth)

        app = typer.Typer()
        app.command()(as_command(command))
        return CliRunner().invoke(app, [str(tmp_path / "games"), "-o", str(tmp_path / "out"), *arguments])

    return run


def count(games, seed, depth):
    warnings.warn("few games", stacklevel=1)
    summary = {"games": len(games), "depth": depth, "workers": worker_count()}
    return Result("count", "Count", summary, sections=[Section("Games", f"There are {len(games)}.")], seed=seed)


def failing(error):
    def analysis(games, **_):
        raise error

    return analysis


def test_help_imports_nothing_heavy():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "chessdask", "-h"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "Example:" in run.stdout and "typer" in imported
    assert not imported & {"numpy", "rich", "dask", "pyarrow", "fsspec"}


def test_version():
    assert CliRunner().invoke(build_app(), ["--version"]).stdout == f"chessdask {cd.__version__}\n"


def test_findings_go_to_standard_output_and_warnings_to_standard_error(run_with, tmp_path):
    run = run_with(count)
    assert "- There are 3." in run.stdout and f"{tmp_path}/out/report.html" in run.stdout
    assert run.stderr == "warning: few games\n"


def test_options_reach_the_analysis_and_json_is_the_summary_alone(run_with, tmp_path):
    run = run_with(count, *shlex.split("--json --speed blitz --speed rapid --seed 7 --workers 3 --depth 2"))
    summary = json.loads(run.stdout)
    assert summary == json.loads((tmp_path / "out/summary.json").read_text())
    assert [summary[key] for key in ("games", "seed", "workers", "depth")] == [2, 7, 3, 2]


@pytest.mark.parametrize(
    ("error", "message", "code"),
    [
        (cd.ChessdaskError("No such line."), "error: No such line.", 1),
        (OSError(errno.ENOSPC, "No space left on device"), "error: No space left on device", 1),
        (PermissionError(errno.EACCES, "Permission denied", "out/x"), "error: Permission denied: out/x", 1),
        (
            FileNotFoundError("https://me:secret@example.org/a?key=1"),
            "error: FileNotFoundError: https://example.org/a",
            1,
        ),
        (KeyboardInterrupt(), "interrupted", 130),
    ],
)
def test_failures_are_one_line(run_with, error, message, code):
    run = run_with(failing(error))
    assert (run.exit_code, run.stdout, run.stderr) == (code, "", message + "\n")


def test_a_bug_keeps_its_traceback(run_with):
    assert isinstance(run_with(failing(KeyError("bug"))).exception, KeyError)


def test_an_occupied_folder_is_refused_before_the_work(run_with, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.html").write_text("mine")
    run = run_with(failing(AssertionError("the analysis ran")))
    assert run.exit_code == 1 and "report.html was not written by chessdask" in run.stderr


def test_a_bad_selection_is_named(run_with):
    run = run_with(count, "--rating", "strong")
    assert run.exit_code == 1 and "'strong' is not a rating band" in run.stderr
