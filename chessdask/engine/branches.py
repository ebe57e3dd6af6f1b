"""Independent branches of an analysis, run side by side so that each fills the other's pauses.

Workers would otherwise idle at the end of every step, and while the caller prepares the next.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from chessdask.engine.progress import Meter
from chessdask.engine.schedulers import active_client, worker_count

_POLL_SECONDS = 0.1


@dataclass
class _Group:
    """What the steps of some branches share. A Dask client may keep it for long, so it holds none of their data."""

    caller: int
    meters: list[Meter] = field(default_factory=list)
    is_stopped: bool = False

    def stop(self) -> None:
        self.is_stopped = True
        for meter in list(self.meters):
            meter.cancel()


_group: ContextVar[_Group | None] = ContextVar("group", default=None)


def together(*branches: Callable[[], Any]) -> list[Any]:
    """Call functions that run steps on the workers, two at a time, and give their results in order.

    Put the longest first: it runs on the caller's own thread. A failure stops the others, and is raised.
    """
    if len(branches) < 2 or _group.get() or worker_count() == 1:
        return [branch() for branch in branches]
    group, waiting = _Group(threading.get_ident()), enumerate(branches[1:], 1)
    results: list[Any] = [None] * len(branches)
    errors: list[BaseException] = []

    def work(numbered: Iterable[tuple[int, Callable[[], Any]]], finished: threading.Event) -> None:
        _group.set(group)
        try:
            for number, branch in numbered:
                if not group.is_stopped:
                    results[number] = branch()
        except BaseException as error:
            errors.append(error)
            group.stop()
        finished.set()

    helped = threading.Event()
    threading.Thread(target=copy_context().run, args=[work, waiting, helped], daemon=True).start()
    copy_context().run(work, chain([(0, branches[0])], waiting), threading.Event())
    try:
        _wait_for(helped, group)
    except KeyboardInterrupt:
        group.stop()
        _wait_for(helped, group)
        raise
    if errors:
        raise errors[0]
    return results


def calling_thread() -> int:
    """The thread on whose behalf a step runs. Its branches share its workers."""
    group = _group.get()
    return group.caller if group else threading.get_ident()


def enlist(meter: Meter) -> None:
    """Let another branch's failure end the step that has this meter."""
    if group := _group.get():
        group.meters.append(meter)
        if group.is_stopped:
            raise CancelledError


def _wait_for(finished: threading.Event, group: _Group) -> None:
    """No thread may still be writing as the caller cleans up. A step on a cluster is left to end by itself."""
    while not (finished.wait(_POLL_SECONDS) or (group.is_stopped and active_client())):
        pass
