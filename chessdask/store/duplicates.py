"""Finding duplicates across parts, with no process holding all ids.

The first round regroups 16 bytes a game, and for a dump with no duplicates it is the only one. Only the games that
share a group are then read in full and judged, and only the parts that lose a game are written again.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from chessdask.columns import numbers
from chessdask.engine.ordering import buckets_by_hash
from chessdask.engine.regroup import Bucket, regroup
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import run, worker_count
from chessdask.locations import Location
from chessdask.pgn.schema import DAY, GAME_SCHEMA
from chessdask.store.chunks import group_parts
from chessdask.store.copies import PLACE, TRAIT_COLUMNS, groups, kept_copies, traits
from chessdask.store.manifest import Manifest, Part
from chessdask.store.parts import compact, read_part, write_part
from chessdask.store.writing import Change

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

_KEYS_PER_BUCKET = 4_000_000
_GAMES_PER_BUCKET = 500_000
_SLACK_MS = 45 * DAY  # copies with one id may disagree on the date, but not by more than this
_LISTED = ("white", "black", "time", "game_id", *PLACE)


@dataclass(frozen=True)
class _Share:
    """One task's parts. A game is known by its `age`: the number of its share, then its row in the share."""

    number: int
    parts: tuple[Part, ...]
    files: tuple[Location, ...]

    def read(self, columns: Sequence[str]) -> pa.Table:
        return pa.concat_tables(read_part(file, columns) for file in self.files)


def drop_duplicates(change: Change, staged: list[Part]) -> list[Part]:
    """All parts of the dataset once `staged` are added and every duplicate is moved to duplicates/."""
    new = [part for part in staged if part.path.startswith("games/")]
    if not new:
        return [*change.before.parts, *staged]
    old = _may_share_games(_with_games(change.before), new)
    files = {part: change.dataset / part.path for part in old} | {part: change.staging / part.path for part in new}
    shares, scratch = _shares(files), Scratch(shared=change.staging)

    replaced: dict[Part, list[Part]] = {}
    if suspects := _suspects(shares, scratch, extra_columns=()):
        losers = regroup(_route_losers, suspects, len(shares), scratch, "Judging duplicates")
        jobs = [(share, bucket) for share, bucket in zip(shares, losers, strict=True) if bucket.rows]
        for changes in run(partial(_move_losers, change.staging), jobs, "Dropping duplicates"):
            replaced |= changes
    return [final for part in (*change.before.parts, *staged) for final in replaced.get(part, [part])]


def listing(dataset: Location, manifest: Manifest) -> "dd.DataFrame":
    """Each duplicate's players, time, id and place, and the same with the prefix `kept_` for the copy that was kept."""
    import dask.dataframe as dd

    parts = _with_games(manifest) if manifest.parts_in("duplicates") else []
    shares = _shares({part: dataset / part.path for part in parts})
    suspects = _suspects(shares, Scratch(shared=dataset / "scratch"), _LISTED) if shares else []
    nothing = GAME_SCHEMA.empty_table().select(_LISTED)
    meta = _side_by_side(nothing, nothing).to_pandas()
    if not suspects:
        return dd.from_pandas(meta, npartitions=1)
    return dd.from_map(_list_losers, suspects, meta=meta, enforce_metadata=False)


def _with_games(manifest: Manifest) -> list[Part]:
    return manifest.parts_in("games") + manifest.parts_in("duplicates")


def _may_share_games(old: list[Part], new: list[Part]) -> list[Part]:
    """The old parts that could hold a copy of a game in a new one."""
    if any(part.undated for part in new):
        return old
    any_without_id = any(part.without_id for part in new)
    starts, ends = np.array(sorted((part.first_time, part.last_time) for part in new)).T
    latest_ends = np.maximum.accumulate(ends)

    def is_near(part: Part) -> bool:
        started = np.searchsorted(starts, (part.last_time or 0) + _SLACK_MS, side="right")
        return bool(started and latest_ends[started - 1] >= (part.first_time or 0) - _SLACK_MS)

    return [part for part in old if part.undated or (part.without_id and any_without_id) or is_near(part)]


def _shares(files: dict[Part, Location]) -> list[_Share]:
    return [
        _Share(number, parts, tuple(map(files.__getitem__, parts)))
        for number, parts in enumerate(group_parts(list(files)))
    ]


def _bucket_count(rows: int, rows_per_bucket: int) -> int:
    return max(math.ceil(rows / rows_per_bucket), min(worker_count(), math.ceil(rows / 50_000)))


def _suspects(shares: list[_Share], scratch: Scratch, extra_columns: Sequence[str]) -> list[Bucket]:
    """The traits of every game that shares its group with another, with each group in one bucket."""
    count = _bucket_count(sum(part.rows for share in shares for part in share.parts), _KEYS_PER_BUCKET)
    keys = regroup(partial(_route_keys, count), shares, count, scratch, "Collecting game keys")
    repeats = regroup(_route_repeats, keys, len(shares), scratch, "Looking for duplicates")
    jobs = [(share, bucket) for share, bucket in zip(shares, repeats, strict=True) if bucket.rows]
    if not jobs:
        return []
    count = _bucket_count(sum(bucket.rows for bucket in repeats), _GAMES_PER_BUCKET)
    return regroup(partial(_route_traits, count, extra_columns), jobs, count, scratch, "Reading possible duplicates")


def _route_keys(count: int, share: _Share) -> tuple[pa.Table, np.ndarray]:
    place = PLACE if any(part.without_id for part in share.parts) else ()
    group = groups(share.read(["key", "twin_key", *place]))
    ages = np.arange(len(group)) + (share.number << 32)
    return pa.table({"group": group, "age": ages}), buckets_by_hash(group, count)


def _to_their_shares(ages: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    return pa.table({"row": ages & 0xFFFFFFFF}), ages >> 32


def _route_repeats(keys: Bucket) -> tuple[pa.Table, np.ndarray]:
    table = keys.read()
    group = numbers(table["group"])
    ordered = np.sort(group)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return _to_their_shares(numbers(table["age"].filter(pc.is_in(table["group"], pa.array(repeated)))))


def _route_traits(count: int, extra_columns: Sequence[str], job: tuple[_Share, Bucket]) -> tuple[pa.Table, np.ndarray]:
    share, repeats = job
    rows = np.sort(numbers(repeats.read()["row"]))
    games = compact(share.read(sorted({*TRAIT_COLUMNS, *extra_columns})).take(rows))
    columns = traits(games) | {"age": rows + (share.number << 32)}
    listed = {f"listed_{name}": games[name].cast(GAME_SCHEMA.field(name).type) for name in extra_columns}
    return pa.table(columns | listed), buckets_by_hash(columns["group"], count)


def _losers(suspects: Bucket) -> tuple[pa.Table, np.ndarray, np.ndarray]:
    """A bucket's games, the rows of its duplicates, and the rows of the copies kept for them."""
    games = suspects.read()
    kept = kept_copies(games)
    losers = np.flatnonzero(kept != np.arange(len(kept)))
    return games, losers, kept[losers]


def _route_losers(suspects: Bucket) -> tuple[pa.Table, np.ndarray]:
    games, losers, _ = _losers(suspects)
    return _to_their_shares(numbers(games["age"])[losers])


def _list_losers(suspects: Bucket) -> "pd.DataFrame":
    games, losers, kept = _losers(suspects)
    listed = games.select([f"listed_{name}" for name in _LISTED])
    return _side_by_side(listed.take(losers), listed.take(kept)).to_pandas()


def _side_by_side(dropped: pa.Table, kept: pa.Table) -> pa.Table:
    return pa.table(dropped.columns + kept.columns, names=[*_LISTED, *(f"kept_{name}" for name in _LISTED)])


def _move_losers(staging: Location, job: tuple[_Share, Bucket]) -> dict[Part, list[Part]]:
    """Stage what replaces each part that loses a game."""
    share, losers = job
    sizes = [part.rows for part in share.parts]
    is_loser = np.zeros(sum(sizes), bool)
    is_loser[numbers(losers.read()["row"])] = True
    replaced = {}
    for part, file, lost in zip(share.parts, share.files, np.split(is_loser, np.cumsum(sizes)[:-1]), strict=True):
        if lost.any() and part.path.startswith("games/"):
            # Named after what it holds, so that a resumed ingest ends in the very same dataset.
            digest = hashlib.sha256(part.path.encode() + lost.tobytes()).hexdigest()
            games, name = read_part(file), f"part-{digest[:16]}.parquet"
            halves = {f"{part.path.rpartition('/')[0]}/{name}": ~lost, f"duplicates/{name}": lost}
            replaced[part] = [
                write_part(staging, path, games.filter(rows)) for path, rows in halves.items() if rows.any()
            ]
    return replaced
