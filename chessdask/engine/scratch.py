"""Temporary folders that every worker can reach."""

import os
import re
import tempfile
import threading
import uuid
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import dask

from chessdask.engine.processes import has_ended, machine
from chessdask.engine.schedulers import active_client, are_workers_here
from chessdask.engine.workers import check_workers
from chessdask.errors import ChessdaskError
from chessdask.locations import Location

_MOST_BYTES_AWAITED = 64 << 20
_NAME = re.compile(r"chessdask-scratch-(?P<machine>[0-9a-f]{8})-(?P<pid>\d{1,9})-[0-9a-f]{12}")


class Scratch:
    """A folder that lasts as long as the object that made it; the copies that tasks get do not own it.

    It lies under Dask's setting `chessdask.scratch` if there is one. Otherwise it is in the temporary folder when all
    workers are on this machine, and in `shared` (by default the working folder) when they may not be.
    """

    def __init__(self, shared: Location | None = None) -> None:
        parent = _parent_folder(shared)
        self.location = parent / f"chessdask-scratch-{machine()}-{os.getpid()}-{uuid.uuid4().hex[:12]}"
        _owners[self.location] = self
        weakref.finalize(self, _release, self.location)
        try:
            _discard_abandoned(parent)
            self._create()
        except (OSError, ChessdaskError) as error:
            advice = "To put scratch space elsewhere, set DASK_CHESSDASK__SCRATCH to a folder or URL."
            raise ChessdaskError(f"{str(error).rstrip('.')}. {advice}") from None

    def _create(self) -> None:
        if self.location.is_local:
            Path(self.url).mkdir(mode=0o700, parents=True)
        if active_client():
            marker = self.location / "marker"
            marker.write_bytes(b"")
            check_workers([marker])

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (self.location,)

    @property
    def url(self) -> str:
        return self.location.url

    @property
    def fs(self) -> Any:
        return self.location.fs

    def path(self, name: str) -> str:
        """The name by which `fs` knows a file in this folder."""
        return (self.location / name).path


_owners: weakref.WeakValueDictionary[Location, Scratch] = weakref.WeakValueDictionary()


def _arrive(location: Location) -> Scratch:
    """A copy that comes home inside a task's result is the owner again, and so keeps the folder alive."""
    scratch = _owners.get(location) or object.__new__(Scratch)
    scratch.location = location
    return scratch


def _release(location: Location) -> None:
    """Deleting gigabytes is mostly waiting for the disk, so the caller goes on. Python waits for it before it exits."""
    if threading.main_thread().is_alive() and location.is_local and _is_large(location):
        with suppress(RuntimeError):  # no more threads are allowed
            return threading.Thread(target=_discard, args=[location], daemon=False).start()
    return _discard(location)


def _is_large(location: Location) -> bool:
    with suppress(OSError):
        return location.fs.du(location.path) > _MOST_BYTES_AWAITED
    return False


def _discard(location: Location) -> None:
    with suppress(OSError, ChessdaskError):  # another user's, or still being written by a cancelled task
        location.remove()


@cache
def _discard_abandoned(parent: Location) -> None:
    """Delete, once in each process, the folders of this machine's processes that were killed."""
    with suppress(OSError):
        for owner in filter(None, map(_NAME.fullmatch, parent.children())):
            if has_ended(owner["machine"], int(owner["pid"])):
                _discard(parent / owner.string)


def _parent_folder(shared: Location | None) -> Location:
    if chosen := dask.config.get("chessdask.scratch", None):
        return Location.of(chosen)
    if not are_workers_here():
        return shared or Location.of(".")
    return Location.of(dask.config.get("temporary-directory", None) or tempfile.gettempdir())
