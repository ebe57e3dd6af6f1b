"""chessdask as a user installs it: in a new environment, away from the checkout."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import chessdask as cd
from chessdask.analyses.study import ANALYSES

CHECKOUT = Path(__file__).parent.parent


def run(*command, folder):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def imported_modules():
    for path in (CHECKOUT / "chessdask").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_every_imported_package_is_declared():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in project["dependencies"]}
    outside = {module.split(".")[0] for module in imported_modules()} - sys.stdlib_module_names - {"chessdask"}
    distributions = packages_distributions()
    assert {distributions.get(module, [module])[0].lower() for module in outside} <= declared


def built_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", CHECKOUT, folder=folder)
    (wheel,) = folder.glob("chessdask-*.whl")
    sources = [path for path in (CHECKOUT / "chessdask").rglob("*.*") if "__pycache__" not in path.parts]
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {path.relative_to(CHECKOUT).as_posix() for path in sources}
    return wheel


def git_url(folder):
    """This installs the last commit, without any edits made since."""
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_install_runs_a_study(source, small_dataset, tmp_path):
    requirement = source(tmp_path)
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    run(tmp_path / "venv/bin/pip", "install", "--no-compile", requirement, folder=tmp_path)
    cd.open_games(small_dataset).export(tmp_path / "games.pgn")

    run(tmp_path / "venv/bin/chessdask", "study", "games.pgn", "-o", "out", folder=tmp_path)
    assert "<svg" in (tmp_path / "out/report.html").read_text()
    for name in ANALYSES:
        assert json.loads((tmp_path / "out" / name / "summary.json").read_text())["version"] == cd.__version__
