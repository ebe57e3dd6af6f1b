"""Checks that a cluster's workers can do the job, made before any of it starts."""

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from chessdask import __version__
from chessdask.engine.schedulers import active_client
from chessdask.errors import ChessdaskError, redact
from chessdask.locations import Location

_passed: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # each client's workers at its last check


def check_new_workers(client: Any) -> None:
    """`check_workers`, unless every address has passed it. A busy worker is slow to answer, and steps are many."""
    workers = client.nthreads().keys()
    if not (workers and workers <= _passed.get(client, set())):
        check_workers()


def check_workers(locations: Iterable[Location] = ()) -> None:
    """Raise unless every worker runs this version of chessdask and can see every location. Threads always can."""
    client = active_client()
    if client is None:
        return

    # Nested, so that it travels by value to a worker that cannot import this module.
    def complaint(version: str, urls: list[str]) -> str | None:
        try:
            import chessdask
        except ImportError:
            return "does not have chessdask installed"
        if chessdask.__version__ != version:
            return f"runs chessdask {chessdask.__version__}, not {version}; install the same version everywhere"
        from chessdask.locations import Location

        try:
            unseen = next((url for url in urls if not Location(url).exists()), None)
        except (OSError, ValueError) as error:
            return f"cannot use the storage: {str(error).rstrip('.')}"
        return unseen and f"cannot see {Location(unseen)}; use storage that all workers share, under the same name"

    async def off_the_event_loop(version: str, urls: list[str]) -> str | None:
        import asyncio

        return await asyncio.to_thread(complaint, version, urls)

    _passed.pop(client, None)
    arguments = (__version__, [location.url for location in locations])
    complaints = client.run(off_the_event_loop, *arguments, on_error="ignore")
    if not complaints:  # an adaptive cluster starts its first worker only for a task
        complaints = {"that started first": client.submit(complaint, *arguments, pure=False).result()}
    for worker, text in complaints.items():
        if text:
            raise ChessdaskError(redact(f"The worker {worker} {text}."))
    _passed[client] = set(complaints)
