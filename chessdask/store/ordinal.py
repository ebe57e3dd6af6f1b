"""The games' lines in ordinal time: game 0, game 1, and so on, among the games that have a line at some depth."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import numbers
from chessdask.engine.ordering import distinct_values, first_rows
from chessdask.errors import NotEnoughDataError
from chessdask.pgn.notation import san_lists
from chessdask.pgn.schema import SECOND
from chessdask.store.games import Games
from chessdask.store.line_ids import line_ids, moves_in_words
from chessdask.store.time_order import Cargo, TimeOrder, TimePiece, time_order, word_names

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

_FRAME_SCHEMA = pa.schema(
    {
        "ordinal": pa.int64(),
        "time": pa.timestamp("ms", "UTC"),
        "line": pa.uint64(),
        "moves": pa.string(),
        "white": pa.string(),
        "black": pa.string(),
        "rating": pa.float32(),
        "key": pa.uint64(),
    }
)


def _names_as_text(table: pa.Table) -> dict[str, pa.Array]:
    return {side: table[side].cast(pa.string()) for side in ("white", "black")}


_NAMES = Cargo(["white", "black"], _names_as_text)


@dataclass(frozen=True)
class LinePiece:
    """The games of ordinal times `start` to `start + rows`, never none. Small, picklable and readable many times."""

    source: TimePiece
    depth: int
    start: int

    @property
    def rows(self) -> int:
        """How many games it holds."""
        return int(self.source.reaching[self.depth])

    @property
    def first_time(self) -> int:
        """No game here starts earlier, in milliseconds since 1970."""
        return self.source.first_time

    @property
    def last_time(self) -> int:
        """No game here starts later."""
        return self.source.last_time

    def read(self, *names: str) -> dict[str, np.ndarray]:
        """Some columns, in ordinal time, as arrays that the caller owns.

        - `ordinal` (int64, from 0) and `line` (uint64; see `line_ids`)
        - `time` (int64 milliseconds since 1970) and `timed` (whether the time of day is known)
        - `white_id` and `black_id` (uint64; 0 if unknown) and `key` (uint64; the game's own)
        - `rating` (float32; the players' mean, NaN unless both are known), `white_rating` and `black_rating` (or 0)
        """
        made_from = {"ordinal": [], "line": word_names(self.depth), "rating": ["white_rating", "black_rating"]}
        made_from["time"] = ["second"]
        columns = self._read_stored([stored for name in names for stored in made_from.get(name, [name])])
        if "ordinal" in names:
            columns["ordinal"] = np.arange(self.start, self.start + self.rows)
        if "time" in names:
            columns["time"] = SECOND * columns["second"]
        if "line" in names:
            columns["line"] = line_ids([columns[word] for word in made_from["line"]], self.depth)
        if "rating" in names:
            columns["rating"] = _mean_rating(columns["white_rating"], columns["black_rating"])
        return {name: columns[name] for name in names}

    def moves(self, rows: np.ndarray) -> list[bytes]:
        """The lines of some of its games, as move codes. Rows count from the start of this piece."""
        return moves_in_words([word[rows] for word in self._read_stored(word_names(self.depth)).values()], self.depth)

    def _read_stored(self, names: list[str]) -> dict[str, np.ndarray]:
        if self.rows == self.source.reaching[0]:
            return self.source.games.read(names)
        columns = self.source.games.read([*names, "plies"])
        has_line = columns["plies"] >= self.depth
        return {name: columns[name][has_line] for name in names}


@dataclass(frozen=True)
class OrderedLines:
    """Every selected game that has a full date and a line at `depth`, in consecutive pieces."""

    depth: int
    games: int
    pieces: list[LinePiece]
    left_out: dict[str, int]  # the other selected games by reason; reasons with no games are absent


def ordered_lines(games: Games, depth: int = 4, seed: int = 0) -> OrderedLines:
    """Put the selected games in ordinal time. The sort is kept with `games`, and one serves all depths up to 16.

    Raises NotEnoughDataError if no game has a line and a full date.
    """
    return lines_in_order(time_order(games, depth, seed), depth)


def lines(games: Games, depth: int = 4, seed: int = 0) -> "dd.DataFrame":
    """One row for each game in ordinal time: `ordinal`, `time`, `line` (an id), `moves` (SAN), players and `rating`."""
    import dask.dataframe as dd

    order = games.cached(("named order", depth, seed), partial(time_order, games, depth, seed, cargo=_NAMES))
    ordered = lines_in_order(order, depth)
    divisions = (*(piece.start for piece in ordered.pieces), ordered.games - 1)
    meta = _FRAME_SCHEMA.empty_table().to_pandas()
    return dd.from_map(_frame, ordered.pieces, meta=meta, divisions=divisions, enforce_metadata=False)


def _frame(piece: LinePiece) -> "pd.DataFrame":
    columns = piece.read("ordinal", "time", "line", "rating", "key")
    _, indices = distinct_values(columns["line"])
    texts = pc.binary_join(san_lists(pa.array(piece.moves(first_rows(indices)), pa.binary())), " ")
    names = piece.source.games.table([*_NAMES.columns, "plies"])
    names = names.filter(numbers(names["plies"]) >= piece.depth)
    table = pa.table(columns | {"moves": texts.take(indices)} | {name: names[name] for name in _NAMES.columns})
    return table.select(_FRAME_SCHEMA.names).cast(_FRAME_SCHEMA).to_pandas().set_axis(columns["ordinal"])


def lines_in_order(order: TimeOrder, depth: int) -> OrderedLines:
    """The lines of games that are already sorted."""
    *starts, total = order.starts(depth)
    left_out = _left_out(order, depth)
    if not total:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.items()) or "no game is selected"
        raise NotEnoughDataError(f"No game has both a full date and a line of {depth} plies ({reasons}).")
    pieces = [LinePiece(piece, depth, start) for piece, start in zip(order.pieces, starts, strict=True)]
    return OrderedLines(depth, total, [piece for piece in pieces if piece.rows], left_out)


def _left_out(order: TimeOrder, depth: int) -> dict[str, int]:
    standard = sum(piece.standard for piece in order.pieces)
    counts = {
        "no full date": order.undated,
        "not standard chess from the usual start": order.starts(0)[-1] - standard,
        f"fewer than {depth} plies": standard - order.starts(depth)[-1],
    }
    return {reason: count for reason, count in counts.items() if count}


def _mean_rating(white: np.ndarray, black: np.ndarray) -> np.ndarray:
    return np.where((white > 0) & (black > 0), (white.astype(np.float32) + black) / 2, np.float32(np.nan))
