"""The game-line dataset: every line that was played at least twice, a Parquet file for each range of games."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from chessdask.analyses.tree.census import Line
from chessdask.analyses.tree.ranges import GameRange
from chessdask.analyses.tree.refinement import RangeTree
from chessdask.engine.tasks import run
from chessdask.locations import Location
from chessdask.pgn.line_names import NamedLines

COUNTS = ("games", "white_wins", "draws", "black_wins", "branches")
LINE_SCHEMA = pa.schema(
    pa.field(name, pa.string() if name in ("move", "san") else pa.int64(), nullable=False)
    for name in ("depth", "id", "parent", "move", "san", *COUNTS)
)
_DEPTHS_PER_PLACE = 256


class _Job(NamedTuple):
    games: GameRange
    shared: list[Line]  # the whole of each line that touches an end of the range
    file: Location


def node_id(start: np.ndarray, depth: np.ndarray | int) -> np.ndarray:
    """A line's id: unique over all depths, the same for any partitioning, and rising in depth-first order."""
    return start * _DEPTHS_PER_PLACE + depth


def write_lines(ranges: list[GameRange], borders: Iterable[Line], folder: Location) -> None:
    """Write the table. A line that spans several ranges is written by the first."""
    jobs = [_Job(games, [], folder / f"part-{number:05}.parquet") for number, games in enumerate(ranges)]
    offsets = [games.offset for games in ranges]
    for line in borders:
        for job in jobs[bisect_right(offsets, line.start) - 1 : bisect_left(offsets, line.start + line.games)]:
            job.shared.append(line)
    run(_write_range, jobs, "Listing lines")


def _write_range(job: _Job) -> None:
    tree = RangeTree.load(job.games)
    with job.file.writing() as file, _writer(file) as writer:
        for level in _level_tables(tree, job):
            if len(level):
                writer.write_table(level)  # a row group for each depth, which lets readers skip the others


def _writer(file: object) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        file,
        LINE_SCHEMA,
        compression="none",
        use_dictionary=["move"],
        column_encoding=dict.fromkeys(["depth", "id", "parent", *COUNTS], "DELTA_BINARY_PACKED")
        | {"san": "DELTA_BYTE_ARRAY"},  # sorted lines differ only in their last moves
        write_statistics=["depth", "games"],
        write_batch_size=16384,
    )


def _level_tables(tree: RangeTree, job: _Job) -> Iterator[pa.Table]:
    ids, named = np.zeros(1, np.int64), NamedLines.root()
    for depth, (starts, games, branches) in enumerate(tree.levels[1:], 1):
        parents = np.searchsorted(tree.levels[depth - 1].starts, starts, "right") - 1
        named = named.extended(parents, tree.ply(starts, depth - 1))
        moves, text = named.last_moves.as_arrow(), named.all_moves.as_arrow()
        counts = np.vstack([starts, games, tree.outcomes(starts, games), branches], dtype=np.int64)
        counts[0] += job.games.offset
        for line in job.shared:
            if len(line.moves) == depth:
                counts[:, 0 if line.start <= counts[0, 0] else -1] = line[1:]
        parent_ids, ids = ids[parents], node_id(counts[0], depth)
        table = pa.table([np.full(len(ids), depth), ids, parent_ids, moves, text, *counts[1:]], schema=LINE_SCHEMA)
        ours = np.flatnonzero((counts[0] >= job.games.offset) & (counts[1] > 1))  # all, but perhaps for the two ends
        yield table.slice(ours[0] if len(ours) else 0, len(ours))
