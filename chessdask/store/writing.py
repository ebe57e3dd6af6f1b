"""Changing a dataset: parts are staged outside it, and one write of the manifest commits them."""

import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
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
_DRAFT = re.compile(rf"\.({LOCK_NAME}|{MANIFEST_NAME})\.[0-9a-f]{{8}}\.draft")
_HARMLESS = re.compile(rf"{LOCK_NAME}|\..*\.draft|\.DS_Store")
_STAGED = re.compile(rf"{'|'.join(_PART_FOLDERS)}|receipts|range-bytes-.*|chessdask.*|{_HARMLESS.pattern}")
_STAGING_MARKER = "staging/chessdask"
_MOVES_AT_ONCE = 16  # on an object store a move is a copy, and mostly waiting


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
        old, new = ({part.path for part in manifest.parts} for manifest in (self.before, after))
        self.lock.check()
        _move(new - old, self.staging, self.dataset)
        for folder in _folders_of(new - old):
            (self.dataset / folder).sync_folder()
        self.lock.check()
        after.write(self.dataset)
        self.dataset.sync_folder()
        # Only what this change replaced: after a long pause here, any other part may be a later writer's.
        self._set_aside(old - new)
        self._clear_staging()
        return Games(self.dataset, after)

    def recover(self) -> None:
        """Move to staging the parts that a killed writer had replaced, or had not yet committed."""
        present = {
            f"{folder}/{name}"
            for folder in _PART_FOLDERS
            for name in (self.dataset / folder).files()
            if _OUR_PART.fullmatch(name)
        }
        self.lock.check()
        self._set_aside(present - {part.path for part in self.before.parts})
        for name in filter(_DRAFT.fullmatch, self.dataset.children()):
            (self.dataset / name).remove()

    def abandon(self) -> None:
        """Keep staging only if it holds games that the next run can take up."""
        with suppress(OSError, ChessdaskError):  # the error that brought us here matters more
            if not any(map(_OUR_PART.fullmatch, (self.staging / "games").files())):
                self._clear_staging()

    def _set_aside(self, paths: set[str]) -> None:
        _move(paths, self.dataset, self.staging)
        for folder in _folders_of(paths):
            (self.dataset / folder).remove_if_empty()

    def _clear_staging(self) -> None:
        with suppress(OSError):  # a second copy of some task may still be writing; the next change clears that
            if self.lock.is_mine():
                self.staging.remove()


def _move(paths: set[str], source: Location, target: Location) -> None:
    pool = ThreadPoolExecutor(_MOVES_AT_ONCE)
    try:
        list(pool.map(lambda path: (source / path).move_to(target / path), paths))
    finally:
        pool.shutdown(cancel_futures=True)


def _folders_of(paths: set[str]) -> list[str]:
    """Inner folders come before those that hold them."""
    return sorted({str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]}, reverse=True)


@contextmanager
def changing(dataset: Location) -> Iterator[Change]:
    """Lock a dataset, or a new or empty folder. What an unfinished change staged stays for the next one to use."""
    _refuse_if_occupied(dataset)
    with _leaving_no_empty_folders(dataset), Lock(dataset) as lock:
        before = Manifest.read(dataset) if (dataset / MANIFEST_NAME).exists() else Manifest()
        change, marker = Change(dataset, before, lock), dataset / _STAGING_MARKER
        try:
            marker.write_bytes(b"")
            change.recover()
            check_workers([marker])
            yield change
        except BaseException:
            change.abandon()
            raise


@contextmanager
def _leaving_no_empty_folders(dataset: Location) -> Iterator[None]:
    path = Path(dataset.url)
    missing = [folder for folder in (path, *path.parents) if dataset.is_local and not folder.exists()]
    try:
        yield
    finally:
        for folder in missing:
            Location(str(folder)).remove_if_empty()


def _refuse_if_occupied(dataset: Location) -> None:
    if dataset.is_web:
        raise ChessdaskError(f"Cannot write to {dataset}: a web address is read-only.")
    if not dataset.exists():
        return
    if dataset.fs.isfile(dataset.path):
        raise ChessdaskError(f"{dataset} is a file. A dataset needs a folder.")
    foreign = next(_foreign_files(dataset), None)
    # In this order, since a writer makes the marker before any other file, and the manifest before it drops the marker.
    if foreign and not any((dataset / name).exists() for name in (_STAGING_MARKER, MANIFEST_NAME)):
        raise ChessdaskError(f"{dataset} holds {foreign} and is not a dataset. Choose a new or empty folder.")
    for name in (dataset / "staging").children():
        if not _STAGED.fullmatch(name):
            raise ChessdaskError(f"{dataset}/staging/{name} is not chessdask's, and an ingest empties that folder.")


def _foreign_files(dataset: Location) -> Iterator[str]:
    for _, _, names in dataset.fs.walk(dataset.path):
        yield from (name for name in names if not _HARMLESS.fullmatch(name))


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
