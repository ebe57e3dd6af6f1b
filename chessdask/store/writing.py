"""Changing a dataset: parts are staged outside it, and one write of the manifest commits them."""

import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from chessdask.engine.tasks import run
from chessdask.engine.workers import check_workers
from chessdask.errors import ChessdaskError
from chessdask.locations import Location
from chessdask.store.games import Games
from chessdask.store.lock import LOCK_NAME, Lock
from chessdask.store.manifest import MANIFEST_NAME, Manifest, Part, Source
from chessdask.store.parts import MAX_PART_ROWS, PartWriter, conform

_PART_FOLDERS = ("games", "duplicates", "rejected")
_OUR_PART = re.compile(r"(period=[^/]+/)?part-[0-9a-f]{16}(-\w+)*\.parquet")
_HARMLESS = re.compile(rf"{LOCK_NAME}|\..*\.draft|\.DS_Store")
_STAGING_MARKER = "staging/chessdask"


@dataclass(frozen=True)
class Change:
    """A change in the making. New parts lie under `staging`, at the paths that they will have in the dataset."""

    dataset: Location
    before: Manifest
    lock: Lock

    @property
    def staging(self) -> Location:
        return self.dataset / "staging"

    def commit(self, after: Manifest) -> Games:
        self.lock.check()
        for part in set(after.parts) - set(self.before.parts):
            (self.staging / part.path).move_to(self.dataset / part.path)
        self.lock.check()
        after.write(self.dataset)
        self.set_aside_unlisted(after)
        self.staging.remove()
        return Games(self.dataset, after)

    def set_aside_unlisted(self, manifest: Manifest) -> None:
        """Move to staging the parts that were replaced, or that a killed writer had not yet committed."""
        listed = {part.path for part in manifest.parts}
        for folder in _PART_FOLDERS:
            for name in (self.dataset / folder).files():
                path = f"{folder}/{name}"
                if path not in listed and _OUR_PART.fullmatch(name):
                    (self.dataset / path).move_to(self.staging / path)
                    self._remove_folder_if_empty(path)

    def _remove_folder_if_empty(self, path: str) -> None:
        if self.dataset.is_local:
            with suppress(OSError):
                Path(self.dataset.url, path).parent.rmdir()


@contextmanager
def changing(dataset: Location) -> Iterator[Change]:
    """Lock a dataset, or a new or empty folder. What an unfinished change staged stays for the next one to use."""
    is_new = not (dataset / MANIFEST_NAME).exists()
    if is_new:
        _refuse_if_occupied(dataset)
    with Lock(dataset) as lock:
        before = Manifest.read(dataset) if (dataset / MANIFEST_NAME).exists() else Manifest()
        marker = dataset / _STAGING_MARKER
        marker.write_bytes(b"")
        check_workers([marker])
        change = Change(dataset, before, lock)
        change.set_aside_unlisted(before)
        yield change


def _refuse_if_occupied(dataset: Location) -> None:
    if dataset.fs.isfile(dataset.path):
        raise ChessdaskError(f"{dataset} is a file. A dataset needs a folder.")
    if (dataset / _STAGING_MARKER).exists():
        return
    for _, _, names in dataset.fs.walk(dataset.path):
        if foreign := [name for name in names if not _HARMLESS.fullmatch(name)]:
            raise ChessdaskError(f"{dataset} holds {foreign[0]} and is not a dataset. Choose a new or empty folder.")


def write_dataset(
    make_table: Callable[[Any], pa.Table], items: Iterable[Any], url: Any, source_name: str, synthetic: bool = True
) -> Games:
    """Make a new dataset from tables of distinct games, one task an item. Columns that they lack are left null."""
    with changing(Location.of(url)) as change:
        if change.before.parts:
            raise ChessdaskError(f"{change.dataset} already holds games. Choose a new folder.")
        jobs = [(item, uuid.uuid4().hex[:16]) for item in items]
        written = run(partial(_write_table, make_table, change.staging), jobs, "Writing games")
        parts = tuple(part for group in written for part in group)
        source = Source(source_name, read=sum(part.rows for part in parts), synthetic=synthetic)
        return change.commit(replace(change.before, parts=parts, sources=(source,)))


def _write_table(make_table: Callable[[Any], pa.Table], staging: Location, job: tuple[Any, str]) -> list[Part]:
    item, name = job
    games = conform(make_table(item))
    with PartWriter(staging, name) as writer:
        for batch in games.to_batches(MAX_PART_ROWS):
            writer.write(pa.table(batch))
        return writer.finish()
