"""The examples of README.md and docs/ run, on generated games that stand in for the files that they name.

A page's `python`, `sh` and `console` blocks run in order, in a folder that already has the dataset "games", with `cd`
and `games` defined. What needs another machine is only parsed, and other programs' commands are left alone.
"""

import inspect
import re
import shlex
import shutil
import socket

import pyarrow as pa
import pytest
import typer
from typer.testing import CliRunner

import chessdask as cd
from chessdask.cli import build_app
from tests.guide.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
BLOCK = re.compile(r"^```(python|sh|bash|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NEEDS_A_SERVER = re.compile(r"://|--scheduler|\b\w*(Client|Cluster)\(|scheduler\(\"|/(mnt|shared|data)/")
PGN_FILE = re.compile(r"(?<!-o )(?<!export\(\")(?<![\w./*-])[\w.-]+\.pgn(?:\.zst)?")
# Appended to the commands that would take long. Of two values for one option, the last counts.
SMALLER = {
    "demo": "--games 20000",
    "growth": "--length 2000 --replicates 3",
    "winner-loser": "--permutations 20 --simulations 2 --simulated-games 200",
}
APP = build_app()


@pytest.fixture
def offline(monkeypatch):
    """An example that slips past NEEDS_A_SERVER fails, and reaches no one."""

    def refuse(*arguments, **_):
        pytest.fail(f"An example tried to use the network: {arguments}")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)


def commands_in(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [line.removeprefix("$ ") for line in lines if re.match(r"(\$ )?chessdask ", line)]


def run_command(line):
    _, name, *arguments = shlex.split(line, comments=True)
    if NEEDS_A_SERVER.search(line):
        typer.main.get_command(APP).commands[name].make_context(name, arguments)
    else:
        outcome = CliRunner().invoke(APP, [name, *arguments, *SMALLER.get(name, "").split()], catch_exceptions=False)
        assert outcome.exit_code == 0, f"{line}\n{outcome.output}"


def write_stand_ins(code, dump, folder):
    for name in PGN_FILE.findall(code):
        if not (folder / name).exists():
            with pa.output_stream(folder / name) as file:  # compressed as its name says
                file.write(dump.encode())


@each_page
def test_the_examples_run(page, dump, dataset, tmp_path, monkeypatch, offline):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(dataset, "games")
    names = {"cd": cd, "games": cd.open_games("games")}
    for language, code in BLOCK.findall(page.read_text()):
        write_stand_ins(code, dump, tmp_path)
        if language == "python":
            program = compile(code, f"an example in {page.name}", "exec")
            if not NEEDS_A_SERVER.search(code):
                exec(program, names)
        else:
            for line in commands_in(code):
                run_command(line)


def test_a_broken_example_is_noticed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [(_, block)] = BLOCK.findall("Text\n```console\n$ chessdask tree \\\n  missing -o out\n```\n")
    [line] = commands_in(block)
    with pytest.raises(AssertionError, match="missing"):
        run_command(line)
    with pytest.raises(Exception, match="No such option"):
        run_command("chessdask tree games -o out --scheduler local --deep")


def test_the_reference_has_every_public_name_with_its_parameters():
    reference = (ROOT / "docs/api.md").read_text()
    assert set(re.findall(r"`cd\.(\w+)", reference)) == set(cd.__all__)
    for name, listed in re.findall(r"`cd\.(\w+)\((.*?)\)`", reference):
        parameters = inspect.signature(getattr(cd, name)).parameters
        for parameter, default in re.findall(r"(\w+)(?:=([\w.]+))?", listed):
            assert parameter in parameters and default in ("", str(parameters[parameter].default)), (name, parameter)
