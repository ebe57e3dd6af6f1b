"""Independent branches of an analysis, run side by side so that each fills the other's pauses.

Workers would otherwise idle at the end of every step, and while the caller prepares the next.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from dask.callbacks import Callback

from chessdask.engine.schedulers import worker_count

Branch = Callable[[], Any]

_INTERRUPTIONS = (KeyboardInterrupt, SystemExit)  # importing dask-jobqueue turns Ctrl-C into the second


@dataclass
class _Group:
    """What the branches of one call share."""

    caller: int = field(default_factory=threading.get_ident)
    results: dict[int, Any] = field(default_factory=dict)
    errors: list[BaseException] = field(default_factory=list)
    cancellations: list[Callable[[], None]] = field(default_factory=list)  # of the steps that are running
    is_helped: threading.Event = field(default_factory=threading.Event)

    def work(self, numbered: Iterable[tuple[int, Branch]]) -> None:
        _group.set(self)
        try:
            for number, branch in numbered:
                if not self.errors:
                    self.results[number] = branch()
        except BaseException as error:
            self.stop(error)

    def help(self, numbered: Iterable[tuple[int, Branch]]) -> None:
        try:
            self.work(numbered)
        finally:
            self.is_helped.set()  # Python 3.11 takes a thread for ended once a `join` of it has been interrupted

    def wait_for_helper(self) -> None:
        """Even after Ctrl-C, since no branch may still be writing as the caller cleans up."""
        try:
            self.is_helped.wait()
        except _INTERRUPTIONS as interruption:
            self.stop(interruption)
            self.is_helped.wait()

    def stop(self, error: BaseException) -> None:
        self.errors.insert(0 if isinstance(error, _INTERRUPTIONS) else len(self.errors), error)
        for cancel in list(self.cancellations):
            with suppress(Exception):  # as when the cluster is lost; the first error matters more
                cancel()


_group: ContextVar[_Group | None] = ContextVar("group", default=None)


def together(*branches: Branch) -> list[Any]:
    """Call functions that run steps on the workers, two at a time, and give their results in order.

    Put the longest first: it runs on the caller's own thread. A failure stops the others, and is raised. They run one
    by one inside another branch, on a single worker, and under Dask's callbacks, which follow one graph at a time.
    """
    if len(branches) < 2 or _group.get() or Callback.active or worker_count() == 1:
        return [branch() for branch in branches]
    group, untaken = _Group(), enumerate(branches[1:], 1)  # whichever thread is free takes the next
    threading.Thread(target=copy_context().run, args=[group.help, untaken], daemon=True).start()
    copy_context().run(group.work, chain([(0, branches[0])], untaken))
    group.wait_for_helper()
    try:
        if group.errors:
            raise group.errors[0]
        return [group.results[number] for number in range(len(branches))]
    finally:  # a traceback or a Dask client may keep the group, which must not keep scratch folders
        group.results.clear()
        group.errors.clear()


def calling_thread() -> int:
    """The thread on whose behalf a step runs. Its branches share its workers."""
    group = _group.get()
    return group.caller if group else threading.get_ident()


@contextmanager
def stopped_by(cancel: Callable[[], None]) -> Iterator[None]:
    """Run a step, which `cancel` is to end if another branch fails."""
    group = _group.get() or _Group()
    group.cancellations.append(cancel)
    try:
        if group.errors:
            raise CancelledError
        yield
    finally:
        group.cancellations.remove(cancel)
