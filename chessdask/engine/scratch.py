"""Temporary folders that every worker can reach."""

import tempfile
import uuid
import weakref
from pathlib import Path
from typing import Any

import dask

from chessdask.engine.schedulers import active_client
from chessdask.engine.workers import check_workers
from chessdask.locations import Location


class Scratch:
    """A folder that lasts as long as the object that made it; the copies that tasks get do not own it.

    It lies under Dask's setting `chessdask.scratch` if there is one. Otherwise it is in the temporary folder when all
    workers are on this machine, and in `shared` (by default the working folder) when they may not be.
    """

    def __init__(self, shared: Location | None = None) -> None:
        self.location = _parent_folder(shared) / f"chessdask-scratch-{uuid.uuid4().hex[:12]}"
        if self.location.is_local:
            Path(self.url).mkdir(mode=0o700, parents=True)
        _owners[self.location] = self
        weakref.finalize(self, self.location.remove)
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


def _parent_folder(shared: Location | None) -> Location:
    if chosen := dask.config.get("chessdask.scratch", None):
        return Location.of(chosen)
    client = active_client()
    if client and not all("://127.0.0.1:" in address for address in client.nthreads() or [""]):
        return shared or Location.of(".")
    return Location.of(dask.config.get("temporary-directory", None) or tempfile.gettempdir())
