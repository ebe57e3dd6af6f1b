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
_MORE_GAMES = {"tree": 25_000_000, "growth": 50_000_000}  # at 10 million, these two take under ten seconds


def run(bench: Bench) -> None:
    dumps = (lichess_dump(bench, bench.size(250_000)), lichess_dump(bench, bench.size(2_500_000), level=9))
    _compare(bench, "ingest", 2_500_000, *(partial(ingest_once, bench.folder, dump) for dump in dumps))
    for name in ANALYSES:
        _compare_analysis(bench, name, 10_000_000)
    for name, count in _MORE_GAMES.items():
        _compare_analysis(bench, name, count)


def _compare_analysis(bench: Bench, name: str, count: int) -> None:
    bench.games(bench.size(count))  # generated outside the timing
    _compare(bench, name, count, *(partial(_analyse, bench, name, bench.size(each)) for each in (250_000, count)))


def _compare(bench: Bench, name: str, count: int, warm_up: Job, job: Job) -> None:
    timed = (partial(_time, bench, warm_up, job, *place) for place in ((None, 1), (None, 2), ("local", 2)))
    one, two, cluster = (timing.wall for timing in bench.compare(*timed, rounds=_ROUNDS))
    title = f"{name}, {bench.size(count):,} games: two threads against one"
    bench.record(title, f"{one / two:.2f}x", f"{one:.1f} s and {two:.1f} s")
    bench.record("... cluster against threads", f"{cluster / two:.2f} times the time")


def _analyse(bench: Bench, name: str, count: int) -> None:
    dict(getattr(cd, name)(bench.games(count)).tables)  # some tables are written only when first opened


def _time(bench: Bench, warm_up: Job, job: Job, address: str | None, workers: int) -> Timing:
    """One run, on workers that are up and have loaded their kernels."""
    with cd.scheduler(address, workers):
        warm_up()
        return bench.time(job, repeat=1, workers=workers)
