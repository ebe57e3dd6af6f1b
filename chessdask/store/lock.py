"""One writer at a time, on any storage. The lock is a lease, so that a killed writer does not hold it for ever."""

import json
import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from typing import Any, Self

import psutil

from chessdask.errors import ChessdaskError
from chessdask.locations import Location

LOCK_NAME = "ingest.lock"
_RENEW_SECONDS = 10
_LEASE_SECONDS = 60


class Lock:
    """Held for a `with` block. A lease is void once it is stale, or at once if its process ran here and has ended."""

    def __init__(self, dataset: Location) -> None:
        self._dataset, self._file = dataset, dataset / LOCK_NAME
        self._token = uuid.uuid4().hex
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Self:
        if self._file.exists():
            self._refuse_if_held()
            self._file.remove()
        try:
            self._file.fs.pipe_file(self._file.path, self._lease(), mode="create")
        except FileExistsError:
            raise ChessdaskError(f"Another ingest has just started on {self._dataset}. Let it finish.") from None
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._renewer.join()
        if self._is_mine():
            self._file.remove()

    def check(self) -> None:
        """Raise if another writer has taken over, as one may while this machine sleeps."""
        if not self._is_mine():
            raise ChessdaskError(f"Another ingest took over {self._dataset}. Run this one again after it.")

    def _lease(self) -> bytes:
        holder = {"token": self._token, "host": socket.gethostname(), "pid": os.getpid(), "renewed": time.time()}
        return json.dumps(holder).encode()

    def _holder(self) -> dict[str, Any] | None:
        try:
            return json.loads(self._file.read_bytes())
        except (FileNotFoundError, ValueError):  # released, or its writer was killed before it could sign
            return None

    def _is_mine(self) -> bool:
        return (self._holder() or {}).get("token") == self._token

    def _refuse_if_held(self) -> None:
        holder = self._holder()
        if holder is None or time.time() - holder["renewed"] > _LEASE_SECONDS:
            return
        if holder["host"] != socket.gethostname() or _is_running(holder["pid"]):
            raise ChessdaskError(
                f"Another ingest is writing to {self._dataset} (process {holder['pid']} on {holder['host']}). "
                f"Let it finish; if it was killed, try again in {_LEASE_SECONDS} seconds."
            )

    def _keep_renewing(self) -> None:
        while not self._released.wait(_RENEW_SECONDS):
            with suppress(OSError):  # a lease outlasts several missed renewals
                if self._is_mine():
                    self._file.write_bytes(self._lease())


def _is_running(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
