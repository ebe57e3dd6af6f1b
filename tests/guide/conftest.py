import re
import runpy
import sys
from pathlib import Path

import pytest

import chessdask as cd

ROOT = Path(__file__).parents[2]
# The busiest players are given the names that the manual uses.
NAMES = ["Carlsen, Magnus", "DrNykterstein", "DrDrunkenstein"]


@pytest.fixture(scope="session")
def dump(tmp_path_factory):
    """Generated games as PGN text, dated from May 2025, to stand in for any file that an example names."""
    folder = tmp_path_factory.mktemp("dump")
    games = cd.synthetic_games(folder / "games", games=8_000, players=24)
    games.export(folder / "games.pgn")
    text = (folder / "games.pgn").read_text().replace("Synthetic game", "Rated game")
    text = re.sub(r"2024\.(\d\d)", lambda date: f"2025.{int(date[1]) + 4:02}", text)
    text = re.sub(r'(?<=Elo ")\d+', lambda rating: str(2 * int(rating[0]) - 1500), text)  # to fill every band
    for player, name in zip(games.players(len(NAMES)).player, NAMES, strict=True):
        for side in ("White", "Black"):
            text = text.replace(f'[{side} "{player}"]', f'[{side} "{name}"]\n[{side}Title "GM"]')
    return text


@pytest.fixture(scope="module")
def dataset(dump, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    (folder / "games.pgn").write_text(dump)
    cd.ingest(folder / "games.pgn", folder / "games")
    return folder / "games"


@pytest.fixture
def run_pipeline(monkeypatch):
    """Run a script as `python pipelines/NAME ARGUMENTS` would, but in this process. Gives its exit code."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(ROOT / "pipelines" / name), run_name="__main__")
        return stop.value.code

    return run
