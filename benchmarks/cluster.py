"""Each long job on worker processes against threads on the same cores, and two workers against one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

import chessdask as cd
from benchmarks.harness import Bench
from benchmarks.inputs import ingest_once, lichess_dump
from chessdask.analyses.study import ANALYSES

Jobs = dict[str, Callable[[], Any]]
_ROUNDS = 3


def run(bench: Bench) -> None:
    warm_up, jobs = _jobs(bench, 250_000, 19, 250_000), _jobs(bench, 2_500_000, 9, 10_000_000)
    places = ((None, 1), (None, 2), ("local", 2))
    rounds = [[_seconds(bench, warm_up, jobs, *place) for place in places] for _ in range(_ROUNDS)]
    one, two, cluster = (pd.DataFrame(timings).min() for timings in zip(*rounds, strict=True))
    for name in jobs:
        detail = f"{one[name]:.1f} s and {two[name]:.1f} s"
        bench.record(f"{name}: two threads against one", f"{one[name] / two[name]:.2f}x", detail)
        bench.record("... cluster against threads", f"{cluster[name] / two[name]:.2f} times the time")


def _jobs(bench: Bench, dumped: int, level: int, generated: int) -> Jobs:
    dumped, generated = bench.size(dumped), bench.size(generated)
    bench.games(generated)
    jobs: Jobs = {f"ingest, {dumped:,} games": partial(ingest_once, bench.folder, lichess_dump(bench, dumped, level))}
    return jobs | {f"{name}, {generated:,} games": partial(_analyse, bench, name, generated) for name in ANALYSES}


def _analyse(bench: Bench, name: str, count: int) -> None:
    dict(getattr(cd, name)(bench.games(count)).tables)  # some tables are written only when first opened


def _seconds(bench: Bench, warm_up: Jobs, jobs: Jobs, address: str | None, workers: int) -> dict[str, float]:
    """One run of each job, on workers that are up and have loaded their kernels."""
    with cd.scheduler(address, workers):
        for job in warm_up.values():
            job()
        return {name: bench.time(job, repeat=1, workers=workers).wall for name, job in jobs.items()}
