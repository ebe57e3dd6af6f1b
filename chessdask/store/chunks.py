"""Reading a dataset one task's share at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from chessdask.columns import codes, numbers
from chessdask.engine.schedulers import worker_count
from chessdask.locations import Location
from chessdask.pgn.schema import RESULTS
from chessdask.store.identity import Identities
from chessdask.store.manifest import Part
from chessdask.store.parts import read_part
from chessdask.store.selection import Selection

MAX_CHUNK_ROWS = 1_000_000
_MIN_CHUNK_ROWS = 50_000  # fewer cost more to schedule than to read


@dataclass(frozen=True)
class Chunk:
    """Some parts of a dataset, and how to read them. Small enough to send to any worker."""

    dataset: Location
    parts: tuple[Part, ...]
    selection: Selection
    identities: Identities

    @property
    def rows(self) -> int:
        """How many games it holds before selection."""
        return sum(part.rows for part in self.parts)

    def read(self, columns: Sequence[str], selected_only: bool = True) -> pa.Table:
        """Read columns, each in one piece, with text dictionary-encoded.

        Besides the stored columns there are `white_id` and `black_id` (see `Identities`), `standard` (standard chess
        from the usual start), `played` (finished, really played, and not against oneself) and `selected`.
        """
        stored = stored_columns([*columns, *self.selection.columns()])
        pieces = []
        for part in self.parts:
            games = with_derived(read_part(self.dataset / part.path, stored), columns, self.selection, self.identities)
            wanted = games.select(list(columns))
            pieces.append(wanted.filter(games["selected"]) if selected_only and self.selection else wanted)
        return pa.concat_tables(pieces).combine_chunks()


def group_parts(parts: Sequence[Part], most_rows: int = MAX_CHUNK_ROWS) -> list[tuple[Part, ...]]:
    """Share parts among tasks, in order: enough tasks for every worker, and none too large."""
    share = sum(part.rows for part in parts) // (2 * worker_count())
    target = min(most_rows, max(_MIN_CHUNK_ROWS, share))
    groups: list[list[Part]] = []
    rows = 0
    for part in parts:
        if not groups or rows + part.rows > target:
            groups.append([])
            rows = 0
        groups[-1].append(part)
        rows += part.rows
    return list(map(tuple, groups))


def stored_columns(columns: Iterable[str]) -> list[str]:
    """The stored columns from which these can be had."""
    stored: set[str] = set()
    for name in set(columns) - {"selected"}:
        stored.update(stored_columns(_DERIVED[name][0]) if name in _DERIVED else [name])
    return sorted(stored)


def with_derived(games: pa.Table, columns: Iterable[str], selection: Selection, identities: Identities) -> pa.Table:
    """Add `selected`, and the derived columns that it and `columns` need."""
    for name in (*columns, *selection.columns()):
        games = _with_column(games, name, identities)
    return games.append_column("selected", pa.array(selection.matches(games, identities)))


def _with_column(games: pa.Table, name: str, identities: Identities) -> pa.Table:
    # Not a closure: a recursive one is a reference cycle, which would keep every table until a garbage collection.
    if name not in _DERIVED or name in games.column_names:
        return games
    inputs, derive = _DERIVED[name]
    for needed in inputs:
        games = _with_column(games, needed, identities)
    return games.append_column(name, pa.array(derive(games, identities)))


def _player_id(side: str) -> tuple[tuple[str, ...], Callable[[pa.Table, Identities], np.ndarray]]:
    key, fide_id = f"{side}_key", f"{side}_fide_id"
    return (key, fide_id), lambda games, identities: identities.of(games[key], games[fide_id])


def _standard(games: pa.Table, _: Identities) -> np.ndarray:
    return (codes(games["variant"], ["standard"]) == 0) & numbers(games["fen"].is_null())


def _played(games: pa.Table, _: Identities) -> np.ndarray:
    white, black = numbers(games["white_id"]), numbers(games["black_id"])
    finished = codes(games["result"], RESULTS[:3]) >= 0
    both_moved = numbers(games["plies"]) >= 2  # forfeits and no-shows have results too
    return finished & both_moved & ((white != black) | (white == 0))


_DERIVED: dict[str, tuple[tuple[str, ...], Callable[[pa.Table, Identities], Any]]] = {
    "white_id": _player_id("white"),
    "black_id": _player_id("black"),
    "standard": (("variant", "fen"), _standard),
    "played": (("result", "plies", "white_id", "black_id"), _played),
}
