"""Writing the tables of all lines and of all players, and keeping the few rows of them that a report shows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from chessdask.columns import numbers, per_distinct
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import fold
from chessdask.locations import Location
from chessdask.pgn.notation import san_lists
from chessdask.report import LargeTable
from chessdask.store.ordinal import LinePiece, OrderedLines

SHOWN = 10  # rows of a table on the page

Notable = Callable[[pa.Table], np.ndarray]  # a table -> the few row numbers worth keeping


class Written(NamedTuple):
    table: LargeTable
    rows: int
    notable: pa.Table


def line_texts(moves: pa.Array | list[bytes]) -> pa.Array:
    """Lines of move codes as text, such as "e4 e5 Nf3"."""
    return pc.binary_join(san_lists(pa.array(moves, pa.binary())), " ")


def leading(table: pa.Table, column: str, count: int) -> np.ndarray:
    """The rows with the highest values, highest first and without nulls. Ties go to the lower id, the first column."""
    values = numbers(table[column].cast(pa.float64()), missing=np.nan)
    known = np.flatnonzero(~np.isnan(values))
    return known[np.lexsort((numbers(table[0])[known], -values[known]))[:count]]


def write_with_moves(
    make_table: Callable[[Any], pa.Table],
    items: Sequence[Any],
    lines: OrderedLines,
    notable: Notable,
    place: tuple[Scratch, str],
) -> Written:
    """Write the items' tables, which hold at least one row in all, as one folder of Parquet files.

    Their column `example` is the ordinal time of a game, or -1, and becomes that game's `moves`. The id of a deep line
    is only a hash, so each row travels to the piece of time that holds its example.
    """
    scratch, name = place
    route = partial(_route, make_table, np.array([piece.start for piece in lines.pieces]))
    buckets = regroup(route, items, len(lines.pieces), scratch, f"Tabulating {name}")
    filled = [(piece, bucket) for piece, bucket in zip(lines.pieces, buckets, strict=True) if bucket.rows]
    folder = scratch.location / name
    kept = fold(partial(_write, folder, notable), filled, partial(_merge, notable), f"Writing {name}")
    return Written(LargeTable(folder.url, scratch), sum(bucket.rows for bucket in buckets), kept)


def _route(make_table: Callable[[Any], pa.Table], starts: np.ndarray, item: Any) -> tuple[pa.Table, np.ndarray]:
    table = make_table(item)
    return table, np.searchsorted(starts[1:], numbers(table["example"]), side="right")


def _write(folder: Location, notable: Notable, item: tuple[LinePiece, Bucket]) -> pa.Table:
    piece, bucket = item
    table = bucket.read()
    moves = _texts_of(piece, numbers(table["example"]))
    table = table.set_column(table.column_names.index("example"), "moves", moves).sort_by(table.column_names[0])
    with (folder / f"part-{piece.start:012}.parquet").writing() as file:
        pq.write_table(table, file, use_dictionary=["moves"])
    return table.take(notable(table))


def _texts_of(piece: LinePiece, ordinals: np.ndarray) -> pa.Array:
    """The lines of some of a piece's games in SAN; null for an ordinal time of -1."""
    moves = pa.array(piece.moves(np.maximum(ordinals - piece.start, 0)), pa.binary(), mask=ordinals < 0)
    return per_distinct(moves, line_texts)


def _merge(notable: Notable, first: pa.Table, second: pa.Table) -> pa.Table:
    both = pa.concat_tables([first, second])
    return both.take(notable(both))
