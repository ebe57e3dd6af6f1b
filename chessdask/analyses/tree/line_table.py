"""The game-line dataset: every line that was played at least twice, a Parquet file for each range of games."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from chessdask.analyses.tree.census import Line
from chessdask.analyses.tree.ranges import GameRange
from chessdask.analyses.tree.refinement import RangeTree, refine
from chessdask.columns import from_spans, numbers
from chessdask.engine.tasks import run
from chessdask.locations import Location
from chessdask.pgn.notation import san_lists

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


def write_lines(ranges: list[GameRange], borders: Iterable[Line], max_depth: int, folder: Location) -> None:
    """Write the table. A line that spans several ranges is written by the first."""
    jobs = [_Job(games, [], folder / f"part-{number:05}.parquet") for number, games in enumerate(ranges)]
    offsets = [games.offset for games in ranges]
    for line in borders:
        for job in jobs[bisect_right(offsets, line.start) - 1 : bisect_left(offsets, line.start + line.games)]:
            job.shared.append(line)
    run(partial(_write_range, max_depth=max_depth), jobs, "Listing lines")


def _write_range(job: _Job, max_depth: int) -> None:
    tree = refine(job.games.read(), max_depth)
    with job.file.writing() as file, _writer(file) as writer:
        for level in _level_tables(tree, job):
            if len(level):
                writer.write_table(level)  # a row group for each depth, which lets readers skip the others


def _writer(file: object) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        file,
        LINE_SCHEMA,
        compression={name: "zstd" if name == "san" else "none" for name in LINE_SCHEMA.names},
        use_dictionary=["move"],
        column_encoding=dict.fromkeys(["depth", "id", "parent", *COUNTS], "DELTA_BINARY_PACKED"),
        write_statistics=["depth", "games"],
    )


def _level_tables(tree: RangeTree, job: _Job) -> Iterator[pa.Table]:
    sans, first_san = _name_moves(tree)
    ids, text = np.zeros(1, np.int64), None
    for depth, (starts, games, branches) in enumerate(tree.levels[1:], 1):
        parents = np.searchsorted(tree.levels[depth - 1].starts, starts, "right") - 1
        moves = sans.take(first_san[starts] + depth - 1)
        text = moves if text is None else pc.binary_join_element_wise(text.take(parents), moves, " ")
        counts = np.vstack([starts, games, tree.outcomes(starts, games), branches], dtype=np.int64)
        counts[0] += job.games.offset
        for line in job.shared:
            if len(line.moves) == depth:
                counts[:, 0 if line.start <= counts[0, 0] else -1] = line[1:]
        parent_ids, ids = ids[parents], node_id(counts[0], depth)
        table = pa.table([np.full(len(ids), depth), ids, parent_ids, moves, text, *counts[1:]], schema=LINE_SCHEMA)
        ours = np.flatnonzero((counts[0] >= job.games.offset) & (counts[1] > 1))  # all, but perhaps for the two ends
        yield table.slice(ours[0] if len(ours) else 0, len(ours))


def _name_moves(tree: RangeTree) -> tuple[pa.Array, np.ndarray]:
    """The SAN of every line's moves: ply p of the lines that start at a place is `sans[first_san[place] + p]`.

    Lines that start at one place all begin the game that is there, so that game is replayed once for them all.
    """
    needed = np.zeros(len(tree.order), np.int32)
    for depth, level in enumerate(tree.levels):
        needed[level.starts] = depth
    places = np.flatnonzero(needed)
    plies = tree.plies(places)
    data = plies[np.arange(plies.shape[1], dtype=np.int32) < needed[places, None]]
    sans = san_lists(from_spans(data, np.append(0, np.cumsum(needed[places])), pa.binary()))
    first_san = np.zeros(len(needed), np.int64)
    first_san[places] = numbers(sans.offsets)[:-1]
    return sans.values, first_san
