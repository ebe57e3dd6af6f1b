"""How often each key occurs in a long sequence, and where it first does, without gathering the keys in one process.

Each piece of the sequence sends its distinct keys to buckets by hash. A bucket adds them up and sends the totals back.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from chessdask.columns import numbers
from chessdask.engine.ordering import buckets_by_hash, distinct_values, first_rows, inverse_order
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import fold
from chessdask.stats.tally import Tally

TOP_KEPT = 1000
TOTALS = ("popularity", "first_seen")

KeysOf = Callable[[Any], tuple[int, np.ndarray]]  # a piece -> its position in the sequence, and its uint64 keys


@dataclass(frozen=True)
class Totals:
    """What the whole sequence says of the keys of one piece."""

    bucket: Bucket

    def of(self, keys: np.ndarray, names: Sequence[str] = TOTALS) -> dict[str, np.ndarray]:
        """For each of the piece's keys, in the order counted: its `popularity`, and its `first_seen` position."""
        _, indices = distinct_values(keys)
        table = self.bucket.read(["index", *names])
        row_of_index = inverse_order(numbers(table["index"]))
        return {name: numbers(table[name]).take(row_of_index).take(indices) for name in names}


class KeySummary(NamedTuple):
    """How many keys have each popularity, and the TOP_KEPT most popular. Ties go to the lower key."""

    histogram: Tally
    top_keys: np.ndarray
    top_counts: np.ndarray


def count_keys(
    keys_of: KeysOf, pieces: Sequence[Any], bucket_count: int, scratch: Scratch, what: str
) -> tuple[list[Totals], KeySummary]:
    """Count the keys of consecutive pieces, none of them empty. `what` names the keys in progress bars."""
    route = partial(_keys_of_piece, keys_of, bucket_count)
    by_key = regroup(route, enumerate(pieces), bucket_count, scratch, f"Counting {what}")
    by_key = [bucket for bucket in by_key if bucket.rows]
    by_piece = regroup(_totals_for_pieces, by_key, len(pieces), scratch, f"Adding up {what}")
    return list(map(Totals, by_piece)), fold(_summarise, by_key, _merge, f"Ranking {what}")


def _keys_of_piece(keys_of: KeysOf, bucket_count: int, numbered: tuple[int, Any]) -> tuple[pa.Table, np.ndarray]:
    number, piece = numbered
    start, keys = keys_of(piece)
    distinct, indices = distinct_values(keys)
    table = {
        "key": distinct,
        "count": np.bincount(indices).astype(np.int32),
        "first_seen": start + first_rows(indices),
        "piece": np.full(len(distinct), number, np.int32),
        "index": np.arange(len(distinct), dtype=np.int32),
    }
    return pa.table(table), buckets_by_hash(distinct, bucket_count)


def _add_up(table: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A bucket's distinct keys, the popularity of each, and each row's index among them."""
    keys, indices = distinct_values(numbers(table["key"]))
    return keys, np.bincount(indices, numbers(table["count"])).astype(np.int64), indices


def _totals_for_pieces(bucket: Bucket) -> tuple[pa.Table, np.ndarray]:
    table = bucket.read()
    _, popularity, indices = _add_up(table)
    first_seen = numbers(table["first_seen"])[first_rows(indices)]  # a bucket's rows are in the order of the pieces
    totals = {"index": table["index"], "popularity": popularity[indices], "first_seen": first_seen[indices]}
    return pa.table(totals), numbers(table["piece"])


def _summarise(bucket: Bucket) -> KeySummary:
    keys, popularity, _ = _add_up(bucket.read(["key", "count"]))
    return KeySummary(Tally.of(popularity), *_most_popular(keys, popularity))


def _merge(first: KeySummary, second: KeySummary) -> KeySummary:
    top = _most_popular(np.append(first.top_keys, second.top_keys), np.append(first.top_counts, second.top_counts))
    return KeySummary(first.histogram + second.histogram, *top)


def _most_popular(keys: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(keys) > TOP_KEPT:  # nearly all may tie at one occurrence, so select before the slow sort by two columns
        least = np.partition(counts, -TOP_KEPT)[-TOP_KEPT]
        above, tied = counts > least, np.sort(keys[counts == least])[:TOP_KEPT]
        keys, counts = np.append(keys[above], tied), np.append(counts[above], np.full(len(tied), least))
    best = np.lexsort((keys, -counts))[:TOP_KEPT]
    return keys[best], counts[best]
