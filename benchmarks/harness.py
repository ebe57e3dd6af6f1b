"""What every benchmark shares: inputs, timers and the table of results.

A benchmark is a module in this folder with `def run(bench: Bench) -> None`. Run one with
`python -m benchmarks NAME [--scale 0.01]`. Figures are ratios of timings from one run, since machines drift.
"""

import importlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import chessdask as cd


class Timing(NamedTuple):
    cpu: float
    wall: float


def _best(timings: Iterable[Timing]) -> Timing:
    return Timing(*map(min, zip(*timings, strict=True)))


@dataclass
class Bench:
    folder: Path  # keeps generated inputs between runs
    scale: float = 1.0
    seed: int = 0
    dump: Path | None = None  # the user's own file

    def run(self, name: str) -> None:
        importlib.import_module(f"benchmarks.{name}").run(self)

    def size(self, full: int) -> int:
        """An input's size under --scale."""
        return max(1, round(full * self.scale))

    def time(self, job: Callable[[], Any], repeat: int = 3, workers: int = 1) -> Timing:
        """The best of several runs. With more than one, the first also loads or compiles the kernels."""
        timings = []
        with cd.scheduler(workers=workers), cd.show_progress(False):
            for _ in range(repeat):
                cpu, wall = time.process_time(), time.perf_counter()
                job()
                timings.append(Timing(time.process_time() - cpu, time.perf_counter() - wall))
        return _best(timings)

    def compare(self, *jobs: Callable[[], Timing], rounds: int) -> list[Timing]:
        """The best timing of each job. They take turns, so that a slow spell of the machine falls on all alike."""
        timings = [[job() for job in jobs] for _ in range(rounds)]
        return [_best(each) for each in zip(*timings, strict=True)]

    def once(self, job: Callable[[], Any], workers: int = 1) -> Callable[[], Timing]:
        """A job for `compare`."""
        return partial(self.time, job, 1, workers)

    def games(self, count: int) -> Any:
        """A generated dataset, newly opened so that nothing is cached in it."""
        path = self.folder / f"games-{count}-{self.seed}"
        if not (path / "manifest.json").exists():
            cd.synthetic_games(path, games=count, seed=self.seed)
        return cd.open_games(path)

    def peer(self, module: str) -> ModuleType | None:
        """Import an outside tool, or note that it is missing."""
        try:
            return importlib.import_module(module)
        except ImportError:
            self.record(module, "not installed")
            return None

    def record(self, job: str, figure: str, detail: str = "") -> None:
        """Add a row to the results, such as ("tree against DuckDB", "9.1x", "0.62 s and 5.6 s")."""
        print(f"| {job} | {figure} | {detail} |", flush=True)
