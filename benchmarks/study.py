"""The command's start-up, the generator, and whole studies."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import chessdask as cd
from benchmarks.harness import Bench
from benchmarks.inputs import ingest_once, lichess_dump, shared
from chessdask.analyses.demo import FEWEST_GAMES


def run(bench: Bench) -> None:
    bench.record("chessdask --help", f"{bench.time(lambda: _command('--help'), repeat=10).wall:.2f} s")
    _generator(bench)
    _analyses(bench)
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        source = bench.dump or shared("data/lichess/2013-01_head.pgn.zst") or _small_source(bench, Path(folder))
        _cold_and_warm(bench, f"study of {source.name}", "study", source)
    _cold_and_warm(bench, "demo", "demo", "--games", max(FEWEST_GAMES, bench.size(100_000)))


def _generator(bench: Bench) -> None:
    count, sizes = bench.size(2_000_000), []

    def generate() -> None:
        with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
            cd.synthetic_games(folder, count, seed=bench.seed)
            sizes.append(sum(file.stat().st_size for file in Path(folder).rglob("*.parquet")))

    cpu = bench.time(generate, repeat=2).cpu
    bench.record("generating games", f"{cpu / count * 1e6:.1f} µs a game", f"{sizes[-1] / count:.0f} bytes a game")


def _analyses(bench: Bench) -> None:
    count = bench.size(2_500_000)
    cd.study(bench.games(FEWEST_GAMES))  # loads the kernels
    bench.games(count)
    dump = lichess_dump(bench, count, level=9)
    alone, paired, ingesting = bench.compare(
        *(bench.once(lambda: cd.study(bench.games(count)), workers) for workers in (1, 2)),
        bench.once(partial(ingest_once, bench.folder, dump)),
        rounds=4,
    )
    detail = f"{alone.cpu / count * 1e6:.1f} µs a game for {count:,} synthetic games"
    bench.record("a study's analyses, in CPU time of ingest", f"{alone.cpu / ingesting.cpu:.2f}", detail)
    bench.record("a study's analyses, two workers against one", f"{alone.wall / paired.wall:.2f}x")


def _small_source(bench: Bench, folder: Path) -> Path:
    source = folder / "5000-synthetic-games.pgn"
    bench.games(5000).export(source)
    return source


def _cold_and_warm(bench: Bench, job: str, *arguments: object) -> None:
    """Time a whole command twice with a kernel cache of its own: first empty, then filled."""
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        cache = {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
        cold = bench.time(lambda: _command(*arguments, "-o", f"{folder}/cold", **cache), repeat=1)
        warm = bench.time(lambda: _command(*arguments, "-o", f"{folder}/warm", **cache), repeat=1)
    bench.record(job, f"{warm.wall:.1f} s", f"{cold.wall:.0f} s on a first run, with compilation")


def _command(*arguments: object, **environment: str) -> None:
    command = [sys.executable, "-m", "chessdask", *map(str, arguments)]
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
