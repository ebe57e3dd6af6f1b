"""A user's pandas or Dask frame, checked and regrouped into stored blocks of players."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd
import pyarrow as pa

from chessdask.columns import whole
from chessdask.engine.ordering import buckets_by_hash, distinct_values, first_rows, stable_order
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.sorted_buckets import SavedArrays
from chessdask.engine.tasks import run, run_delayed, worker_count
from chessdask.errors import ChessdaskError, NotEnoughDataError
from chessdask.hashing import hash_bytes
from chessdask.models.winner_loser import PlayerGames

COLUMNS = ("player", "win", "white", "rating_diff", "history")

_BLOCK_GAMES = 500_000
_FEWEST_GAMES_A_WORKER = 100_000
_LARGEST_VALUE = 1e6
_MEANING_OF_ONE = {"win": "a win (leave draws out)", "white": "white"}


@dataclass(frozen=True)
class FrameBlock:
    """`outcomes` holds `id`, `win`, `history` and then the covariates; `players` the frame's label for each player."""

    outcomes: SavedArrays
    players: SavedArrays

    def read(self) -> PlayerGames:
        player, win, history, *covariates = self.outcomes.load().values()
        return PlayerGames.from_rows(player, win, history, covariates)

    def names(self) -> pa.Array:
        return whole(self.players.table()["player"])


def frame_blocks(frame: Any, covariates: Sequence[str], scratch: Scratch) -> list[FrameBlock]:
    """Read the frame once. The blocks' covariates are `white`, `rating_diff` and then `covariates`."""
    partitions = _partitions(frame, [*COLUMNS, *covariates])
    staging = Scratch()
    stage = dask.delayed(_stage, pure=False)
    tasks = [stage(partition, staging, f"rows-{number}") for number, partition in enumerate(partitions)]
    staged, sizes, unrated = zip(*run_delayed(tasks, "Reading the frame"), strict=True)
    games = sum(sizes)
    if not games:
        raise NotEnoughDataError("The frame has no rows.")
    if 0 < sum(unrated) < games:
        raise ChessdaskError(
            f"Column 'rating_diff' is missing in {sum(unrated):,} of {games:,} rows; drop or fill them."
        )
    count = max(math.ceil(games / _BLOCK_GAMES), min(worker_count(), games // _FEWEST_GAMES_A_WORKER))
    filled = [rows for rows, size in zip(staged, sizes, strict=True) if size]
    buckets = regroup(partial(_route, count), filled, count, staging, "Grouping games by player")
    jobs = [(f"block-{number}", bucket) for number, bucket in enumerate(buckets) if bucket.rows]
    return run(partial(_sort, scratch), jobs, "Sorting games by player")


def _partitions(frame: Any, columns: list[str]) -> list[Any]:
    """The wanted columns as delayed pandas frames."""
    if not isinstance(frame, pd.DataFrame) and not (dask.is_dask_collection(frame) and hasattr(frame, "columns")):
        raise ChessdaskError(f"Expected a pandas or Dask DataFrame, not {type(frame).__name__}.")
    present = list(frame.columns)
    if missing := [name for name in columns if name not in present]:
        hint = " Without ratings, set rating_diff to 0." if "rating_diff" in missing else ""
        raise ChessdaskError(f"The frame has no column {', '.join(map(repr, missing))}.{hint}")
    if repeated := [name for name in columns if present.count(name) > 1 or columns.count(name) > 1]:
        raise ChessdaskError(f"Column {repeated[0]!r} is given twice.")
    frame = frame[columns]
    if not isinstance(frame, pd.DataFrame):
        return frame.to_delayed()
    starts = range(0, max(1, len(frame)), _BLOCK_GAMES)
    return [dask.delayed(frame.iloc[start : start + _BLOCK_GAMES], pure=False, traverse=False) for start in starts]


def _stage(frame: pd.DataFrame, scratch: Scratch, name: str) -> tuple[SavedArrays, int, int]:
    """Check and save one partition; give its number of rows, and of rows with no rating."""
    unrated = frame["rating_diff"].isna()
    players = _players(frame["player"])
    ids = hash_bytes(players.cast(pa.string()).dictionary_encode())
    values = [
        _numbers(frame[column]) for column in ("win", "history", "white", "rating_diff", *frame.columns[len(COLUMNS) :])
    ]
    numbered = {f"column{number}": column for number, column in enumerate(values)}
    return SavedArrays.save(scratch, name, player=players, id=ids, **numbered), len(frame), int(unrated.sum())


def _players(column: pd.Series) -> pa.Array:
    """Whole numbers stay numbers, and any other label becomes text."""
    if column.isna().any():
        raise ChessdaskError("Column 'player' has missing values.")
    kind = column.dtype.categories.dtype if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype
    if pd.api.types.is_integer_dtype(kind):
        return pa.array(column.to_numpy(np.uint64 if pd.api.types.is_unsigned_integer_dtype(kind) else np.int64))
    return whole(pa.array(column.astype("string[pyarrow]"))).cast(pa.string())


def _numbers(column: pd.Series) -> np.ndarray:
    name = str(column.name)
    try:
        if column.dtype.kind in "mMc":  # times and complex numbers, which would convert without complaint
            raise TypeError
        values = column.to_numpy(np.float64, na_value=0.0)
    except (TypeError, ValueError):
        raise ChessdaskError(f"Column {name!r} must hold numbers, not {column.dtype} values.") from None
    if name != "rating_diff" and column.isna().any():
        hint = " Use 0 for the first game of a session." if name == "history" else ""
        raise ChessdaskError(f"Column {name!r} has missing values.{hint}")
    if name in _MEANING_OF_ONE:
        if len(wrong := values[(values != 0) & (values != 1)]):
            raise ChessdaskError(
                f"Column {name!r} must be 1 for {_MEANING_OF_ONE[name]} or else 0; found {wrong[0]:g}."
            )
        return values.astype(np.int8)
    if len(wrong := values[~(np.abs(values) <= _LARGEST_VALUE)]):
        raise ChessdaskError(f"Column {name!r} must stay within ±{_LARGEST_VALUE:,.0f}; found {wrong[0]:g}.")
    return values


def _route(bucket_count: int, rows: SavedArrays) -> tuple[pa.Table, np.ndarray]:
    table = rows.table()
    return table, buckets_by_hash(table["id"].to_numpy(), bucket_count)


def _sort(scratch: Scratch, job: tuple[str, Bucket]) -> FrameBlock:
    name, bucket = job
    table = bucket.read()
    _, player = distinct_values(table["id"].to_numpy())
    rows = table.drop_columns("player").take(stable_order(player))
    return FrameBlock(
        SavedArrays.save(scratch, name, **dict(zip(rows.column_names, rows.columns, strict=True))),
        SavedArrays.save(scratch, f"{name}-players", player=table["player"].take(first_rows(player))),
    )
