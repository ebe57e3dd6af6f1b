"""Each long job on worker processes against threads on the same cores, and two workers against one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import chessdask as cd
from benchmarks.harness import Bench, Timing
from benchmarks.inputs import ingest_once, lichess_dump
from chessdask.analyses.study import ANALYSES

Job = Callable[[], Any]
_ROUNDS = 4


def run(bench: Bench) -> None:
    warm_ups, jobs = _jobs(bench, 250_000, 19, 250_000), _jobs(bench, 2_500_000, 9, 10_000_000)
    for warm_up, (name, job) in zip(warm_ups.values(), jobs.items(), strict=True):
        timed = (partial(_time, bench, warm_up, job, *place) for place in ((None, 1), (None, 2), ("local", 2)))
        one, two, cluster = bench.compare(*timed, rounds=_ROUNDS)
        detail = f"{one.wall:.1f} s and {two.wall:.1f} s, with {two.cpu / two.wall:.2f} cores busy"
        bench.record(f"{name}: two threads against one", f"{one.wall / two.wall:.2f}x", detail)
        bench.record("... cluster against threads", f"{cluster.wall / two.wall:.2f} times the time")


def _jobs(bench: Bench, dumped: int, level: int, generated: int) -> dict[str, Job]:
    dumped, generated = bench.size(dumped), bench.size(generated)
    bench.games(generated)
    ingest: Job = partial(ingest_once, bench.folder, lichess_dump(bench, dumped, level))
    analyses = {f"{name}, {generated:,} games": partial(_analyse, bench, name, generated) for name in ANALYSES}
    return {f"ingest, {dumped:,} games": ingest, **analyses}


def _analyse(bench: Bench, name: str, count: int) -> None:
    dict(getattr(cd, name)(bench.games(count)).tables)  # some tables are written only when first opened


def _time(bench: Bench, warm_up: Job, job: Job, address: str | None, workers: int) -> Timing:
    """One run, on workers that are up and have loaded their kernels."""
    with cd.scheduler(address, workers):
        warm_up()
        return bench.time(job, repeat=1, workers=workers)
