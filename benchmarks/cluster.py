"""Each long job on worker processes against threads on the same cores, and two workers against one."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import chessdask as cd
from benchmarks.harness import Bench
from benchmarks.inputs import lichess_dump
from chessdask.analyses.study import ANALYSES

Jobs = dict[str, Callable[[], Any]]


def run(bench: Bench) -> None:
    count = bench.size(2_500_000)
    bench.games(count)
    jobs: Jobs = {"ingest": partial(_ingest, bench, lichess_dump(bench, count, level=9))}
    jobs |= {name: partial(_analyse, bench, name, count) for name in ANALYSES}
    threads = {workers: _seconds(bench, jobs, None, workers) for workers in (1, 2)}
    cluster = {workers: _seconds(bench, jobs, "local", workers) for workers in (1, 2)}
    for name in jobs:
        bench.record(
            f"{name}, {count:,} games: cluster against threads",
            f"{cluster[2][name] / threads[2][name]:.2f} times the time",
            f"{cluster[2][name]:.2f} s and {threads[2][name]:.2f} s",
        )
        for kind, seconds in (("threads", threads), ("processes", cluster)):
            bench.record(f"... two {kind} against one", f"{seconds[1][name] / seconds[2][name]:.2f}x")


def _ingest(bench: Bench, dump: Path) -> None:
    with tempfile.TemporaryDirectory(dir=bench.folder) as dataset:
        cd.ingest(dump, dataset)


def _analyse(bench: Bench, name: str, count: int) -> None:
    getattr(cd, name)(bench.games(count))


def _seconds(bench: Bench, jobs: Jobs, address: str | None, workers: int) -> dict[str, float]:
    """The best of three runs on workers that are already up. The first run also loads their kernels."""
    with cd.scheduler(address, workers):
        return {name: bench.time(job, workers=workers).wall for name, job in jobs.items()}
