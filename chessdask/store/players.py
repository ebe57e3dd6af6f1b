"""Players' names: every spelling of each, the one to display, and the list of the busiest."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import numbers, whole
from chessdask.engine.ordering import buckets_by_hash, distinct_values, first_rows, stable_order
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.tasks import fold
from chessdask.errors import ChessdaskError
from chessdask.hashing import hash_bytes, hash_columns
from chessdask.pgn.names import folded
from chessdask.store.chunks import Chunk
from chessdask.store.games import Games
from chessdask.store.identity import SIDES
from chessdask.store.parts import MAX_PART_ROWS

if TYPE_CHECKING:
    import pandas as pd

_RANKING = [("games", "descending"), ("id", "ascending")]
_LISTED = pa.schema(
    {
        "player": pa.string(),
        "site": pa.string(),
        "fide_id": pa.int32(),
        "games": pa.int64(),
        "spellings": pa.list_(pa.string()),
        "id": pa.uint64(),
    }
)


def busiest(games: Games, top: int = 20, search: str | None = None) -> "pd.DataFrame":
    """The players with the most selected games: `player`, `site`, `fide_id`, `games` and all their `spellings`.

    `search` keeps those with a spelling that contains each of its words, ignoring case and punctuation.
    """
    import pandas as pd

    if top < 1:
        raise ChessdaskError(f"The number of players to list must be at least 1, not {top}.")
    words = folded(pa.array((search or "").split(), pa.string())).to_pylist()
    buckets = spellings_by_player(games, -(-len(games) // MAX_PART_ROWS), identified=True)
    table = fold(partial(_busiest_of, top=top, words=words), buckets, partial(_merge, top=top), "Ranking players")
    return table.drop_columns("id").to_pandas(types_mapper={pa.int32(): pd.Int32Dtype()}.get)


def spellings_by_player(games: Games, bucket_count: int, identified: bool = False) -> list[Bucket]:
    """Rows of a player's `id`, a `name` and its `games`, in the buckets that `buckets_by_hash` gives the ids.

    One `spelling` (a hash) can have several rows. With `identified`, rows have `site` and `fide_id` too.
    """
    route = partial(_spellings_in, bucket_count=bucket_count, identified=identified)
    return regroup(route, games.chunks(MAX_PART_ROWS), bucket_count, games.scratch(), "Reading names")


def display_names(spellings: Bucket, ids: np.ndarray) -> pa.Array:
    """The spelling that most games use, for each of some players of a bucket."""
    ranked = _most_used_first(spellings.read(["id", "spelling", "name", "games"]))
    return whole(ranked["name"].take(pc.index_in(pa.array(ids, pa.uint64()), value_set=whole(ranked["id"]))))


def _spellings_in(chunk: Chunk, bucket_count: int, identified: bool) -> tuple[pa.Table, np.ndarray]:
    details = ["site", "white_fide_id", "black_fide_id"] if identified else []
    games = chunk.read([*SIDES, "white_id", "black_id", *details])
    table = pa.concat_tables(_spellings_of_side(games, side, identified) for side in SIDES)
    ids = numbers(table["id"])
    counted = (ids != 0) & (numbers(table["games"]) > 0)
    return table, np.where(counted, buckets_by_hash(ids, bucket_count), -1)


def _spellings_of_side(games: pa.Table, side: str, identified: bool) -> pa.Table:
    ids = numbers(games[f"{side}_id"])
    spelling = ids + hash_bytes(games[side])
    if identified:
        spelling = hash_columns(spelling, hash_bytes(games["site"]), numbers(games[f"{side}_fide_id"]))
    spellings, indices = distinct_values(spelling)
    rows = first_rows(indices)
    counted = indices if side == "white" else indices[ids != numbers(games["white_id"])]  # self-play counts once
    table = {
        "id": ids[rows],
        "spelling": spellings,
        "name": games[side].take(rows).cast(pa.string()),
        "games": np.bincount(counted, minlength=len(rows)),
    }
    if identified:
        table |= {"site": games["site"].take(rows).cast(pa.string()), "fide_id": games[f"{side}_fide_id"].take(rows)}
    return pa.table(table)


def _most_used_first(table: pa.Table) -> pa.Table:
    """One row for each spelling, with all its games. Ties are in the order of the hash."""
    spellings, indices = distinct_values(numbers(table["spelling"]))
    games = np.bincount(indices, numbers(table["games"]), len(spellings)).astype(np.int64)
    by_hash = np.argsort(spellings)
    order = by_hash[stable_order(-games[by_hash])]
    return table.drop_columns("games").take(first_rows(indices)[order]).append_column("games", pa.array(games[order]))


def _busiest_of(bucket: Bucket, top: int, words: Sequence[str]) -> pa.Table:
    spellings = _most_used_first(bucket.read())
    if words:
        names = folded(whole(spellings["name"]))
        found = np.logical_and.reduce([numbers(pc.match_substring(names, word)) for word in words])
        spellings = spellings.filter(np.isin(numbers(spellings["id"]), numbers(spellings["id"])[found]))
    totals = spellings.group_by("id", use_threads=False).aggregate([("games", "sum")])
    leaders = totals.rename_columns({"games_sum": "games"}).sort_by(_RANKING).slice(0, top)
    summaries = [("name", "first"), ("site", "min"), ("fide_id", "min"), ("games", "sum"), ("name", "distinct")]
    chosen = spellings.filter(pc.is_in(spellings["id"], value_set=whole(leaders["id"])))
    players = chosen.group_by("id", use_threads=False).aggregate(summaries)
    columns = [players[f"{column}_{summary}"] for column, summary in summaries]
    return pa.table([*columns, players["id"]], schema=_LISTED).sort_by(_RANKING)


def _merge(first: pa.Table, second: pa.Table, top: int) -> pa.Table:
    return pa.concat_tables([first, second]).sort_by(_RANKING).slice(0, top)
