"""The gaps of lines in ordinal time: of one line in full, and of all lines as a table."""

import math
import operator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from chessdask.analyses.bursts.large_tables import SHOWN, Written, leading, line_texts, write_with_moves
from chessdask.columns import numbers, whole
from chessdask.engine.ordering import buckets_by_hash, distinct_values, group_order
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import fold
from chessdask.stats.gaps import (
    MIN_EVENTS,
    GapLists,
    Gaps,
    GapSums,
    gap_statistics,
    join_lists,
    join_sums,
    list_gaps,
    poisson_time,
    shuffled_burstiness,
    sum_gaps,
)
from chessdask.stats.weibull import Weibull, fit_weibull, fit_weibulls
from chessdask.store.line_counts import CountedPiece, LineCounts
from chessdask.store.line_ids import line_id
from chessdask.store.ordinal import LinePiece


@dataclass(frozen=True)
class Line:
    """One line, on the clock of its own depth."""

    gaps: Gaps
    summary: dict[str, Any]


def measure_line(counts: LineCounts, moves: bytes, paper: bool) -> Line:
    gaps = fold(partial(_gaps_in, line=line_id(moves)), counts.lines.pieces, operator.add, "Timing a line")
    games, p = counts.lines.games, counts.distinct / counts.lines.games
    expected = _expectations(np.array([gaps.events if gaps.events >= MIN_EVENTS else np.nan]), games, p)
    summary = {"moves": line_texts([moves])[0].as_py(), "depth": len(moves), "share": gaps.events / games, "p": p}
    return Line(gaps, summary | describe_gaps(gaps, paper) | {name: expected[name].item() for name in expected})


def describe_gaps(gaps: Gaps, paper: bool) -> dict[str, float]:
    """The moments and the Weibull fit, all NaN with too few events."""
    if gaps.events < MIN_EVENTS:
        return dict.fromkeys([*gaps.statistics(), *Weibull._fields], math.nan) | {"events": gaps.events}
    return gaps.statistics() | fit_weibull(gaps.tally, paper)._asdict()


def tabulate_lines(counts: LineCounts, paper: bool, scratch: Scratch) -> Written:
    """A row for each line with enough events, of which there must be one. The most played are its notable rows.

    Each piece of ordinal time sums up its own part of each line, so even the top line costs its bucket little.
    """
    games, bucket_count = counts.lines.games, len(counts.pieces)
    route = partial(_parts_of_lines, bucket_count=bucket_count)
    buckets = regroup(route, counts.pieces, bucket_count, scratch, "Timing all lines")
    describe = partial(_join_parts, games=games, p=counts.distinct / games, paper=paper)
    filled = [bucket for bucket in buckets if bucket.rows]
    return write_with_moves(describe, filled, counts.lines, _most_played, (scratch, "lines"))


def _gaps_in(piece: LinePiece, line: int) -> Gaps:
    return Gaps.of(piece.start + np.flatnonzero(piece.read("line")["line"] == line))


def _expectations(events: np.ndarray, games: int, p: float) -> dict[str, np.ndarray]:
    null, null_sd = shuffled_burstiness(events, games)
    return {"null_burstiness": null, "null_sd": null_sd, "poisson_time": poisson_time(games, events, p)}


def _parts_of_lines(piece: CountedPiece, bucket_count: int) -> tuple[pa.Table, np.ndarray]:
    lines, numbered = distinct_values(piece.read("line")["line"])
    frequent = piece.totals.of(lines, ["popularity"])["popularity"] >= MIN_EVENTS
    groups = np.where(frequent, np.cumsum(frequent, dtype=np.int32) - 1, -1)
    rows, offsets = group_order(groups.take(numbered), int(frequent.sum()))
    times = rows + np.int64(piece.start)
    gaps = list_gaps(times, offsets)
    lists = {name: pa.LargeListArray.from_arrays(gaps.offsets, getattr(gaps, name)) for name in ("values", "counts")}
    table = pa.table({"line": lines[frequent], **sum_gaps(times, offsets)._asdict(), **lists})
    return table, buckets_by_hash(lines[frequent], bucket_count)


def _join_parts(bucket: Bucket, games: int, p: float, paper: bool) -> pa.Table:
    parts = bucket.read()
    lines, numbered = distinct_values(numbers(parts["line"]))
    rows, offsets = group_order(numbered, len(lines))  # stable, so each line's parts stay in time order
    parts = parts.take(rows)
    part_sums = GapSums(*(numbers(parts[name]) for name in GapSums._fields))
    values, counts = whole(parts["values"]), whole(parts["counts"])
    part_lists = GapLists(numbers(values.values), numbers(counts.values), numbers(values.offsets))
    sums = join_sums(part_sums, offsets)
    columns = {"line": lines, "example": sums.first_time.astype(np.int64), "share": sums.events / games}
    columns |= gap_statistics(sums) | fit_weibulls(join_lists(part_lists, part_sums, offsets), paper)
    return pa.table(columns | _expectations(sums.events, games, p))


def _most_played(lines: pa.Table) -> np.ndarray:
    return leading(lines, "events", SHOWN)
