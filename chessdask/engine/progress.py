"""Progress of long work, reported from inside tasks and shown on standard error."""

import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta

import dask

from chessdask.engine.schedulers import active_client

_QUIET_SECONDS = 1.0  # shorter work shows nothing
_LOG_INTERVAL_SECONDS = 15.0


@contextmanager
def show_progress(show: bool = True) -> Iterator[None]:
    """Turn progress on or off inside the `with` block. Otherwise it shows in terminals and notebooks."""
    with dask.config.set({"chessdask.progress": show}):
        yield


@dataclass
class _Tally:
    label: str
    total: float | None
    unit: str
    started: float
    done: float = 0

    def add(self, amount: float) -> None:
        self.done += amount

    def status(self) -> str:
        rate = self.done / (time.monotonic() - self.started)
        if not (self.total and rate):
            return f"{self.done:,.0f} {self.unit}, {rate:,.1f} {self.unit}/s"
        left = timedelta(seconds=round(max(0, self.total - self.done) / rate))
        return f"{min(1, self.done / self.total):.0%}, {rate:,.1f} {self.unit}/s, {left} left"


_tallies: dict[str, _Tally] = {}
_terminal = threading.Lock()


@dataclass(frozen=True)
class Meter:
    """A task's handle on a progress bar, good in any thread and on any worker."""

    topic: str

    def advance(self, amount: float = 1) -> None:
        """Count some work as done. In a thread whose job has failed or was interrupted, this ends the task."""
        if tally := _tallies.get(self.topic):
            tally.add(amount)
        elif self.topic.startswith("cluster"):
            from distributed import get_worker

            get_worker().log_event(self.topic, amount)
        elif self.topic.startswith("threads"):
            raise CancelledError

    def cancel(self) -> None:
        _tallies.pop(self.topic, None)


@contextmanager
def metered(label: str, total: float | None, unit: str = "tasks") -> Iterator[Meter]:
    """Show a bar with rate and time left for as long as the block runs; in a log file, a line now and then."""
    client = active_client()
    in_threads = dask.config.get("scheduler", "threads") in ("threads", "sync", "synchronous")
    interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
    is_shown = dask.config.get("chessdask.progress", interactive)
    kind = ("cluster" if is_shown else "silent") if client else "threads" if in_threads else "silent"
    meter = Meter(f"{kind}-{uuid.uuid4().hex}")
    tally = _tallies[meter.topic] = _Tally(label, total, unit, time.monotonic())
    with ExitStack() as stack:
        stack.callback(meter.cancel)
        if is_shown:
            if client:
                client.subscribe_topic(meter.topic, lambda event: tally.add(event[1]))
                stack.callback(client.unsubscribe_topic, meter.topic)
            finished = threading.Event()
            display = threading.Thread(target=_draw_bar if interactive else _log_lines, args=(tally, finished.wait))
            display.start()
            stack.callback(display.join)
            stack.callback(finished.set)
        yield meter


def _draw_bar(tally: _Tally, finishes_within: Callable[[float], bool]) -> None:
    """Steps may run side by side, and their bars take turns."""
    while not finishes_within(_QUIET_SECONDS):
        if _terminal.acquire(blocking=False):
            try:
                _draw_until_finished(tally, finishes_within)
            finally:
                _terminal.release()


def _draw_until_finished(tally: _Tally, finishes_within: Callable[[float], bool]) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[status]}")
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task(tally.label, total=tally.total, status="")
        while not finishes_within(0.2):
            bars.update(bar, completed=tally.done, status=tally.status())


def _log_lines(tally: _Tally, finishes_within: Callable[[float], bool]) -> None:
    wait = 3 * _QUIET_SECONDS
    while not finishes_within(wait):
        print(f"{tally.label}: {tally.status()}", file=sys.stderr, flush=True)
        wait = _LOG_INTERVAL_SECONDS
