"""Ordinal time, line counts and timelines, which the analyses share, and getting games out of a dataset."""

from collections.abc import Callable
from functools import partial
from typing import Any

import chessdask as cd
from benchmarks.harness import Bench
from chessdask.analyses.timelines import Extras, player_timelines
from chessdask.store.line_counts import count_lines
from chessdask.store.ordinal import ordered_lines

_SHARED_WORK = {
    "ordinal time": ordered_lines,
    "ordinal time and line counts, depth 4": count_lines,
    "ordinal time and line counts, depth 20": partial(count_lines, depth=20),
    "timelines, with ordinal time": player_timelines,
    "the same without names or outcomes": partial(player_timelines, extras=Extras.NONE),
    "info": cd.Games.info,
    "players": cd.Games.players,
}


def run(bench: Bench) -> None:
    for job, work in _SHARED_WORK.items():
        _record(bench, job, work, bench.size(2_500_000))
    for kind in ("pgn", "csv", "parquet"):
        export = partial(cd.Games.export, path=bench.folder / f"export.{kind}", overwrite=True)
        _record(bench, f"export as {kind}", export, bench.size(250_000))


def _record(bench: Bench, job: str, work: Callable[[Any], object], count: int) -> None:
    bench.games(count)  # generated outside the timing
    seconds = bench.time(lambda: work(bench.games(count))).cpu
    bench.record(job, f"{seconds / count * 1e6:.2f} µs a game", f"{seconds:.2f} CPU s for {count:,} synthetic games")
