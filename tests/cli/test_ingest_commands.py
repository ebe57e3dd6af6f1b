"""`ingest` and `duplicates`, as a user runs them."""

import json
import subprocess
import sys

from typer.testing import CliRunner

from chessdask.cli import build_app


def game(black, date="2020.01.02"):
    return f'[Date "{date}"]\n[White "Ann"]\n[Black "{black}"]\n[Result "1-0"]\n\n1. e4 e5 2. Nf3 1-0\n\n'


def chessdask(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)))


def test_every_record_is_accounted_for_and_copies_are_listed(tmp_path):
    (tmp_path / "a.pgn").write_text(game("Bob") + game("Cy") + game("Bob") + game("Di", "2019.01.01"))
    summary = json.loads(
        chessdask("ingest", tmp_path / "a.pgn", "-o", tmp_path / "games", "--since", "2020", "--json").stdout
    )
    assert [summary[name] for name in ("read", "stored", "duplicates", "filtered")] == [4, 2, 1, 1]
    listing = chessdask("duplicates", tmp_path / "games").stdout
    assert "Bob" in listing and "Cy" not in listing and "1 of 1 dropped copies" in listing
    assert len(json.loads(chessdask("duplicates", tmp_path / "games", "--json").stdout)["listed"]) == 1


def test_standard_input(tmp_path):
    command = [sys.executable, "-m", "chessdask", "ingest", "-", "-o", tmp_path, "--json"]
    run = subprocess.run(command, input=game("Bob") + game("Cy"), capture_output=True, text=True, check=True)
    assert json.loads(run.stdout)["stored"] == 2
    assert chessdask("duplicates", tmp_path).stdout == "No duplicates.\n"


def test_a_missing_source_is_named(tmp_path):
    run = chessdask("ingest", tmp_path / "absent.pgn", "-o", tmp_path / "games")
    assert run.exit_code == 1 and "absent.pgn" in run.stderr and not run.stdout
