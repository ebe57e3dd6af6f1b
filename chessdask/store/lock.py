"""One writer at a time, on any storage. The lock is a lease, so that a killed writer does not hold it for ever."""

import json
import os
import socket
import threading
import time
import uuid
from contextlib import suppress
from typing import Any, Self

from chessdask.engine.processes import has_ended, machine
from chessdask.errors import ChessdaskError
from chessdask.locations import Location

LOCK_NAME = "ingest.lock"
_RENEW_SECONDS = 10
_LEASE_SECONDS = 60
_SIGNING_SECONDS = 2.0


class Lock:
    """Held for a `with` block. A lease is void once it is stale, or at once if its process ran here and has ended."""

    def __init__(self, dataset: Location) -> None:
        self._dataset, self._file = dataset, dataset / LOCK_NAME
        self._token = uuid.uuid4().hex
        self._released = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Self:
        if not self._take():
            self._clear_if_void()
            if not self._take():
                raise ChessdaskError(f"Another ingest has just started on {self._dataset}. Let it finish.")
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._renewer.join()
        with suppress(OSError, ChessdaskError):  # the lease will run out, and an error on its way matters more
            if self.is_mine():
                self._file.remove()

    def is_mine(self) -> bool:
        return (self._holder() or {}).get("token") == self._token

    def check(self) -> None:
        """Raise if another writer has taken over, as one may while this machine sleeps."""
        if not self.is_mine():
            raise ChessdaskError(f"Another ingest took over {self._dataset}. Run this one again after it.")

    def _take(self) -> bool:
        try:
            self._file.create(self._lease())
        except FileExistsError:
            return False
        return True

    def _lease(self) -> bytes:
        process = {"host": socket.gethostname(), "machine": machine(), "pid": os.getpid()}
        return json.dumps({"token": self._token, "renewed": time.time(), **process}).encode()

    def _holder(self) -> dict[str, Any] | None:
        """The lease; empty if the file is not signed, and None if there is no file."""
        try:
            return json.loads(self._file.read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            return {}

    def _clear_if_void(self) -> None:
        holder = self._holder()
        if holder == {}:  # its writer is about to sign, or was killed first
            time.sleep(_SIGNING_SECONDS)
            holder = self._holder()
        if holder and _is_valid(holder):
            raise ChessdaskError(
                f"Another ingest is writing to {self._dataset} (process {holder['pid']} on {holder['host']}). "
                f"Let it finish; if it was killed, try again in {_LEASE_SECONDS} seconds."
            )
        # Should two clear it at once, and one of them the other's new lease, `check` stops that other.
        if holder is not None and holder == self._holder():
            self._file.remove()

    def _keep_renewing(self) -> None:
        while not self._released.wait(_RENEW_SECONDS):
            with suppress(OSError, ChessdaskError):  # a lease outlasts several missed renewals
                if self.is_mine():
                    self._file.write_bytes(self._lease())


def _is_valid(lease: dict[str, Any]) -> bool:
    return time.time() - lease["renewed"] < _LEASE_SECONDS and not has_ended(lease.get("machine", ""), lease["pid"])
