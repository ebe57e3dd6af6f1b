"""The games' lines in equal blocks of ordinal time, or grouped by player, and the way back from any order to blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from chessdask.columns import numbers, whole
from chessdask.engine.ordering import buckets_by_hash, inverse_order
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.sorted_buckets import gather_column
from chessdask.hashing import salted
from chessdask.store.games import Games
from chessdask.store.line_counts import CountedPiece, count_lines
from chessdask.store.time_order import planned_piece_rows

Placed = tuple[np.ndarray, dict[str, Any]]  # the ordinal time that each row is to have, and the rows' columns


@dataclass(frozen=True)
class Block:
    """The rows of ordinal times `start` to `start + rows`. Small, picklable and readable many times."""

    start: int
    bucket: Bucket

    @property
    def rows(self) -> int:
        return self.bucket.rows

    def read(self, *names: str) -> dict[str, np.ndarray]:
        """Some columns in ordinal time, as arrays that the caller owns."""
        table = self.bucket.read_narrow(["row", *names])
        stored_at = inverse_order(numbers(table["row"]))
        return {name: _in_order(table, name, stored_at) for name in names}


def to_blocks(
    games: Games, starts: range, place: Callable[[Any], Placed], items: Sequence[Any], label: str
) -> list[Block]:
    """Collect what `place` makes of each item, which together give every ordinal time one row.

    `starts` is from `block_starts`, and may be cut short to leave out the later blocks.
    """
    buckets = regroup(partial(_route_by_time, place, starts), items, len(starts), games.scratch(), label)
    return list(map(Block, starts, buckets))


def block_starts(total: int) -> range:
    return range(0, total, planned_piece_rows(total))


def game_count(blocks: Sequence[Block]) -> int:
    """The length of the sequence that these blocks make up."""
    return blocks[-1].start + blocks[-1].rows


def line_blocks(games: Games, depth: int, seed: int) -> list[Block]:
    """The games as played: `line`, `popularity`, `new` (its line's first), `time`, `rating` and players' ids."""

    def build() -> list[Block]:
        counts = count_lines(games, depth, seed)
        return to_blocks(games, block_starts(counts.lines.games), _as_played, counts.pieces, "Laying out lines")

    return games.cached(("line blocks", depth, seed), build)


def lines_by_player(games: Games, side: str, depth: int, seed: int) -> list[Bucket]:
    """`ordinal`, `player`, `line` and `popularity` in time order, with all of a player's games as `side` in one bucket.

    An unknown player counts as a new one in every game.
    """

    def build() -> list[Bucket]:
        blocks = line_blocks(games, depth, seed)
        route = partial(_route_by_player, side, len(blocks))
        buckets = regroup(route, blocks, len(blocks), games.scratch(), f"Grouping lines by {side.title()}")
        return [bucket for bucket in buckets if bucket.rows]

    return games.cached(("lines by player", side, depth, seed), build)


def _in_order(table: pa.Table, name: str, order: np.ndarray) -> np.ndarray:
    column = table[name]
    if pa.types.is_fixed_size_list(column.type):
        return numbers(whole(column).flatten()).reshape(len(column), -1).take(order, axis=0)
    return gather_column(table, name, order)


def _as_played(piece: CountedPiece) -> Placed:
    columns = piece.read("ordinal", "first_seen", "line", "popularity", "time", "rating", "white_id", "black_id")
    ordinal = columns.pop("ordinal")
    columns["new"] = columns.pop("first_seen") == ordinal
    return ordinal, columns


def _route_by_time(place: Callable[[Any], Placed], starts: range, item: Any) -> tuple[pa.Table, np.ndarray]:
    ordinal, columns = place(item)
    block = ordinal // starts.step
    rows = pa.table({"row": (ordinal - block * starts.step).astype(np.int32), **columns})
    return rows, np.where(block < len(starts), block, -1)


def _route_by_player(side: str, bucket_count: int, block: Block) -> tuple[pa.Table, np.ndarray]:
    columns = block.read(f"{side}_id", "line", "popularity")
    ordinal, player = np.arange(block.start, block.start + block.rows), columns.pop(f"{side}_id")
    unknown = np.flatnonzero(player == 0)
    player[unknown] = salted(ordinal[unknown], 0)
    return pa.table({"ordinal": ordinal, "player": player, **columns}), buckets_by_hash(player, bucket_count)
