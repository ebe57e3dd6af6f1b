"""Every command beside its API call, on two threads: wall time, and the command's peak memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import chessdask as cd
from benchmarks.harness import Bench
from benchmarks.inputs import lichess_dump, shared, tournament_file

ANALYSES = ("tree", "memory", "growth", "bursts", "winner-loser", "study")

# A fresh interpreter runs the command, since a child's peak memory starts from its parent's.
_REPORT_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run(bench: Bench) -> None:
    small, usual, large = shared("data/lichess/2013-01_head.pgn.zst"), bench.size(250_000), bench.size(2_500_000)
    inputs = {
        "5,297 real Lichess games": (small, None),
        "403,033 real tournament games": (tournament_file(bench), None),
        f"{usual:,} synthetic games": (lichess_dump(bench, usual), usual),
        f"{large:,} synthetic games": (lichess_dump(bench, large, level=9), large),
        "your games": (bench.dump, None),
    }
    for name, (source, generated) in inputs.items():
        if source:
            with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
                _time_all(bench, name, source, generated, Path(folder))


def _time_all(bench: Bench, name: str, source: Path, generated: int | None, folder: Path) -> None:
    """The stand-in dumps repeat their moves, so analyses run on a generated dataset of the same size instead."""
    _compare(bench, name, ["ingest", source, "-o", folder / "games"], partial(cd.ingest, source, folder / "again"))
    dataset = bench.games(generated).location.url if generated else folder / "games"
    for command, method in (("info", cd.Games.info), ("players", cd.Games.players)):
        _compare(bench, name, [command, dataset], lambda method=method: method(cd.open_games(dataset)))
    _compare(bench, name, ["duplicates", dataset], lambda: len(cd.open_games(dataset).duplicates()))
    export = partial(cd.open_games(dataset).export, folder / "again.pgn")
    _compare(bench, name, ["export", dataset, "-o", folder / "games.pgn"], export)
    for command in ANALYSES:
        call = partial(_analyse, command.replace("-", "_"), dataset, folder / f"{command}-again")
        _compare(bench, name, [command, dataset, "-o", folder / command], call)


def _analyse(name: str, dataset: Path | str, out: Path) -> None:
    getattr(cd, name)(cd.open_games(dataset)).save(out)


def _compare(bench: Bench, name: str, arguments: list[Any], call: Callable[[], object]) -> None:
    try:
        api = bench.time(call, repeat=1, workers=2).wall
    except cd.NotEnoughDataError:
        bench.record(f"{arguments[0]}, {name}", "not enough data")
        return
    command = [sys.executable, "-c", _REPORT_PEAK, sys.executable, "-m", "chessdask", *map(os.fspath, arguments)]
    peaks: list[bytes] = []
    wall = bench.time(lambda: peaks.append(subprocess.check_output(command, stderr=subprocess.DEVNULL)), repeat=1).wall
    bench.record(f"{arguments[0]}, {name}", f"{wall:.1f} s; API {api:.1f} s", f"{int(peaks[0]) / 1024:.0f} MB")
