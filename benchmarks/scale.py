"""Every analysis at 5 and at 50 million games, on two worker processes limited to 2 GB each."""

import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import dask
import psutil
from distributed import Client, LocalCluster

import chessdask as cd
from benchmarks.harness import Bench

ANALYSES = ("tree", "memory", "growth", "bursts", "winner_loser")


def run(bench: Bench) -> None:
    small, large = bench.size(5_000_000), bench.size(50_000_000)
    for count in (20_000, small, large):
        bench.games(count)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory(dir=bench.folder) as scratch,
        dask.config.set({"chessdask.scratch": scratch}),
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="2GB", **loopback) as cluster,
        Client(cluster),
    ):
        cd.study(bench.games(20_000))  # loads the kernels
        for name in ANALYSES:
            (before, *_), (seconds, memory, disk) = (
                _watch(partial(_analyse, name, bench.games, count), Path(scratch)) for count in (small, large)
            )
            detail = f"{before:.0f} s and {seconds:.0f} s; {memory / 1e9:.2f} GB a process; scratch {disk / 1e9:.1f} GB"
            bench.record(f"{name}, {large:,} against {small:,} games", f"{seconds / before:.1f}x the time", detail)


def _analyse(name: str, open_games: Callable[[int], Any], count: int) -> None:
    dict(getattr(cd, name)(open_games(count)).tables)  # some tables are written only when first opened


def _watch(job: Callable[[], None], scratch: Path) -> tuple[float, int, int]:
    """Seconds, and the most bytes seen in any one process and in scratch space."""
    memory = disk = 0
    finished = threading.Event()

    def sample() -> None:
        nonlocal memory, disk
        while not finished.wait(0.5):
            with suppress(psutil.Error, OSError):  # processes and files come and go
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                memory = max(memory, *(process.memory_info().rss for process in family))
                disk = max(disk, sum(file.stat().st_size for file in scratch.rglob("*")))

    sampler = threading.Thread(target=sample)
    sampler.start()
    start = time.perf_counter()
    try:
        job()
        return time.perf_counter() - start, memory, disk
    finally:
        finished.set()
        sampler.join()
