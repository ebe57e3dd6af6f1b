"""Games as plain tables for other tools: moves, clocks and evaluations unpacked into lists."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from chessdask.errors import ChessdaskError
from chessdask.pgn.notation import san_lists
from chessdask.pgn.readings import clock_lists, eval_lists
from chessdask.pgn.schema import GAME_SCHEMA
from chessdask.store.chunks import Chunk
from chessdask.store.games import Games
from chessdask.store.parts import MAX_PART_ROWS

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

_LISTS = {
    "moves": pa.list_(pa.string()),  # SAN
    "clocks": pa.list_(pa.float64()),  # seconds left after each ply
    "evals": pa.list_(pa.float64()),  # pawns, for White
    "mates": pa.list_(pa.int16()),  # moves to mate, where the evaluation is one
}
_MADE_FROM = {
    "moves": ("moves", "fen"),
    "clocks": ("clocks", "plies"),
    "evals": ("evals", "plies"),
    "mates": ("evals", "plies"),
}
PLAIN_SCHEMA = pa.schema(
    {field.name: field.type for field in GAME_SCHEMA if field.name not in (*_LISTS, "twin_key")}
    | {"white_id": pa.uint64(), "black_id": pa.uint64()}
    | _LISTS
)
_PIECES_PER_FULL_PART = 4  # lists take 2 kB a game, so this makes partitions of about 200 MB


def plain_columns(columns: str | Iterable[str] | None) -> list[str]:
    """The columns that a user asked for, checked; by default all."""
    names = list(dict.fromkeys([columns] if isinstance(columns, str) else columns or PLAIN_SCHEMA.names))
    if unknown := [name for name in names if name not in PLAIN_SCHEMA.names]:
        raise ChessdaskError(f"There is no column {unknown[0]!r}. The columns are {', '.join(PLAIN_SCHEMA.names)}.")
    return names


def packed_columns(columns: Iterable[str]) -> list[str]:
    """What to read from a chunk for these plain columns."""
    return list(dict.fromkeys(packed for name in columns for packed in _MADE_FROM.get(name, [name])))


def plain_schema(columns: Iterable[str]) -> pa.Schema:
    return pa.schema(PLAIN_SCHEMA.field(name) for name in columns)


def unpacked(games: pa.Table, columns: Sequence[str]) -> pa.Table:
    """Some plain columns, from a table with their `packed_columns`."""
    lists = {}
    if "moves" in columns:
        lists["moves"] = san_lists(games["moves"], games["fen"])
    if "clocks" in columns:
        lists["clocks"] = clock_lists(games["clocks"], games["plies"])
    if "evals" in columns or "mates" in columns:
        lists["evals"], lists["mates"] = eval_lists(games["evals"], games["plies"])
    return pa.table({name: lists[name] if name in lists else games[name] for name in columns}).cast(
        plain_schema(columns)
    )


def to_dask(games: Games, columns: Sequence[str] | None = None) -> "dd.DataFrame":
    """The selected games in PLAIN_SCHEMA. Only the columns that a computation uses are read and unpacked."""
    import dask.dataframe as dd

    names = plain_columns(columns)
    pieces = 1 if _LISTS.keys().isdisjoint(names) else _PIECES_PER_FULL_PART
    partitions: list[_Partition] = []
    for chunk in single_parts(games):
        count = max(1, round(pieces * chunk.rows / MAX_PART_ROWS))
        partitions += [_Partition(chunk, index, count) for index in range(count)]
    return dd.from_map(_read_partition, partitions, meta=_as_pandas(plain_schema(names).empty_table()))


def to_pandas(games: Games, columns: Sequence[str] | None = None) -> "pd.DataFrame":
    """The selected games by start time. The key breaks ties, so that the order does not depend on the parts."""
    names, order = plain_columns(columns), ["time", "key"]
    frame = to_dask(games, [*names, *order]).compute()
    return frame.sort_values(order, ignore_index=True)[names]


def single_parts(games: Games) -> list[Chunk]:
    """One chunk for each part, for work that reads wide rows. They are in order of their first dates."""
    chunks = [replace(chunk, parts=(part,)) for chunk in games.chunks() for part in chunk.parts]
    return sorted(chunks, key=lambda chunk: (chunk.parts[0].first_time is None, chunk.parts[0].first_time))


@dataclass(frozen=True)
class _Partition:
    """The `index`th of `count` equal shares of a chunk's selected games."""

    chunk: Chunk
    index: int
    count: int


def _read_partition(partition: _Partition, columns: list[str]) -> "pd.DataFrame":
    names = columns or ["key"]  # the index alone needs no column
    games = partition.chunk.read(packed_columns(names))
    start, stop = (len(games) * index // partition.count for index in (partition.index, partition.index + 1))
    return _as_pandas(unpacked(games[start:stop], names))[columns]


def _as_pandas(table: pa.Table) -> "pd.DataFrame":
    """With types that hold nulls, so that all partitions agree and a missing rating does not make the rest floats."""
    import pandas as pd

    nullable = {pa.int16(): pd.Int16Dtype(), pa.int32(): pd.Int32Dtype(), pa.bool_(): pd.BooleanDtype()}

    def pandas_type(kind: pa.DataType) -> Any:
        return pd.ArrowDtype(kind) if pa.types.is_nested(kind) else nullable.get(kind)

    return table.to_pandas(types_mapper=pandas_type)
