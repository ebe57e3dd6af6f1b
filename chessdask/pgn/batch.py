"""The buffers that the scanner fills. They become Arrow columns without being copied.

Kernels do not test each write. They ask `has_room` before a record, and the limits on one record do the rest.
"""

from typing import NamedTuple

import numpy as np

from chessdask.columns import pooled
from chessdask.jit import hot_step
from chessdask.pgn.limits import MAX_PLIES, MAX_RECORD_BYTES, MAX_TAGS
from chessdask.pgn.readings import MAX_BYTES_PER_READING
from chessdask.pgn.replay import Workbench, new_workbench
from chessdask.pgn.searching import LOOKAHEAD
from chessdask.pgn.tag_names import TYPED_TAGS
from chessdask.pgn.words import WordCache, new_word_cache

GAMES_PER_BATCH = 100_000  # not a power of two, or the rows of `typed_tags` would compete for the same cache lines
TAG_CACHE_BITS = 16
TAG_HEADER_BYTES = 8
_TAG_BYTES_PER_RECORD = MAX_RECORD_BYTES + TAG_HEADER_BYTES * MAX_TAGS + 4 * LOOKAHEAD
_READING_BYTES_PER_RECORD = MAX_PLIES * MAX_BYTES_PER_READING + 1


def _fields(kind: type, *names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names]


# One for each record. Moves, clocks, evals and other tags start where the previous record's end.
RECORD = np.dtype(  # 64 bytes, since reading one field of every record costs as much as reading them whole
    _fields(np.int64, "offset", "unreplayed_hash")
    + _fields(np.int32, "moves_end", "clocks_end", "evals_end", "others_end", "plies", "flags")
    + _fields(np.int32, "white_first_clock", "black_first_clock", "white_last_clock", "black_last_clock")
    + _fields(np.int8, "rejection", "result", "has_tags", "is_replayed", "is_set_up"),
    align=True,
)
# One for each stored tag. Its name and value are the strings 2 i and 2 i + 1 of `strings`.
TAG = np.dtype(_fields(np.int8, "slot", "is_malformed"))
USED = np.dtype(_fields(np.int64, "records", "tags", "raw"), align=True)
_ONLY_BLANKS = (1, 1, TAG_HEADER_BYTES)


class TagStore(NamedTuple):
    cache: np.ndarray  # places in `raw`, two to a hash; a tag that loses its slot is only stored twice
    tags: np.ndarray
    raw: np.ndarray  # well-formed tags as written, each after its number, length and slot; the first is a blank
    strings: np.ndarray
    string_ends: np.ndarray


class Workspace(NamedTuple):
    """For the game being read."""

    words: WordCache
    meanings: np.ndarray  # by ply, as are the next two
    clocks: np.ndarray
    evals: np.ndarray
    bench: Workbench


class Batch(NamedTuple):
    used: np.ndarray
    records: np.ndarray  # record 0 is a blank, so that every real one has a predecessor
    typed_tags: np.ndarray  # [slot, record] -> tag number; tag 0 is a blank too, and means "absent"
    other_tags: np.ndarray
    moves: np.ndarray
    clocks: np.ndarray
    evals: np.ndarray
    store: TagStore
    workspace: Workspace


def new_batch() -> Batch:
    capacity = GAMES_PER_BATCH
    tags = 6 * capacity + MAX_TAGS + 2
    tag_bytes = 128 * capacity + _TAG_BYTES_PER_RECORD + 1
    store = TagStore(
        np.zeros(1 << TAG_CACHE_BITS, np.int32),
        pooled(tags, TAG),
        pooled(tag_bytes),
        pooled(tag_bytes),
        pooled(2 * tags + 1, np.int32),
    )
    store.tags[0] = store.raw[:TAG_HEADER_BYTES] = store.string_ends[:3] = 0
    meanings, clocks, evals = np.empty((3, MAX_PLIES), np.int64)
    workspace = Workspace(new_word_cache(), meanings, clocks, evals, new_workbench())
    batch = Batch(
        np.array([_ONLY_BLANKS], USED),
        pooled(capacity + 1, RECORD),
        pooled(len(TYPED_TAGS) * (capacity + 1), np.int32).reshape(len(TYPED_TAGS), -1),
        pooled(16 * capacity + MAX_TAGS + 1, np.int32),
        pooled(128 * capacity + MAX_PLIES + 1),
        pooled(256 * capacity + _READING_BYTES_PER_RECORD + 1),
        pooled(128 * capacity + _READING_BYTES_PER_RECORD + 1),
        store,
        workspace,
    )
    batch.records[0] = 0
    return batch


def clear(batch: Batch) -> None:
    """Make room for the next games, in the same memory."""
    batch.used[0] = _ONLY_BLANKS
    batch.store.cache.fill(0)


@hot_step
def has_room(batch: Batch) -> bool:
    """Whether the largest record that the limits allow would fit."""
    used = batch.used[0]
    last = batch.records[used.records - 1]
    return (
        used.records < len(batch.records)
        and used.tags + MAX_TAGS < len(batch.store.tags)
        and used.raw + _TAG_BYTES_PER_RECORD < len(batch.store.raw)
        and batch.store.string_ends[2 * used.tags] + _TAG_BYTES_PER_RECORD < len(batch.store.strings)
        and last.others_end + MAX_TAGS < len(batch.other_tags)
        and last.moves_end + MAX_PLIES < len(batch.moves)
        and last.clocks_end + _READING_BYTES_PER_RECORD < len(batch.clocks)
        and last.evals_end + _READING_BYTES_PER_RECORD < len(batch.evals)
    )
