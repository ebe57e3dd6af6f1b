"""Map and map-reduce on Dask, the same on threads and on a cluster."""

import os
import threading
import uuid
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import dask
import dask.bag

import chessdask
from chessdask.engine.progress import Meter, metered
from chessdask.engine.schedulers import active_client, worker_count
from chessdask.engine.workers import check_workers
from chessdask.errors import ChessdaskError

__all__ = ["fold", "run", "run_delayed", "run_metered", "worker_count"]

Item = TypeVar("Item")
Value = TypeVar("Value")

_MERGE_FAN_IN = 8


def run(function: Callable[[Item], Value], items: Iterable[Item], label: str) -> list[Value]:
    """Call `function` on each item, one task each, and give the results in order. `label` names the progress bar."""
    items = list(items)
    with metered(label, len(items)) as meter:
        return run_metered(function, items, meter, each=1)


def run_metered(function: Callable[[Item], Value], items: Sequence[Item], meter: Meter, each: int = 0) -> list[Value]:
    """`run` for long tasks that advance `meter` themselves."""
    return _compute(meter, _bag(function, items, meter, each))[0] if items else []


def fold(
    function: Callable[[Item], Value], items: Iterable[Item], merge: Callable[[Value, Value], Value], label: str
) -> Value:
    """Call `function` on each of one or more items, and merge neighbouring results until one is left.

    Merges keep the items' order. They must not change their arguments, since any task may run twice.
    """
    items = list(items)
    with metered(label, len(items)) as meter:
        return _compute(meter, _bag(function, items, meter, 1).fold(merge, split_every=_MERGE_FAN_IN))[0]


def run_delayed(tasks: Sequence[Any], label: str) -> list[Any]:
    """Compute `dask.delayed` objects, and give their values in order."""
    with metered(label, len(tasks)) as meter:
        return list(_compute(meter, *(dask.delayed(_counted, pure=False)(task, meter) for task in tasks)))


@dataclass(frozen=True)
class _Call:
    """A bag element that Dask treats as opaque: it would search a tuple for keys, and hash all of an array."""

    function: Callable[[Any], Any]
    item: Any
    meter: Meter
    work: int
    version: str

    def __dask_tokenize__(self) -> str:
        return uuid.uuid4().hex

    def make(self) -> Any:
        if self.version != chessdask.__version__:  # it joined after the workers were checked
            raise ChessdaskError(f"A new worker runs chessdask {chessdask.__version__}, not {self.version}.")
        return _counted(self.function(self.item), self.meter, self.work)


def _counted(value: Value, meter: Meter, work: int = 1) -> Value:
    meter.advance(work)
    return value


def _bag(function: Callable[[Item], Value], items: Sequence[Item], meter: Meter, work: int) -> dask.bag.Bag:
    calls = [_Call(function, item, meter, work, chessdask.__version__) for item in items]
    return dask.bag.from_sequence(calls, partition_size=1).map(_Call.make)


def _compute(meter: Meter, *collections: Any) -> tuple[Any, ...]:
    if active_client():
        return _compute_on_cluster(collections)
    if chosen := dask.config.get("scheduler", None):
        return dask.compute(*collections, scheduler=chosen)
    pool = _thread_pool(worker_count(), os.getpid(), threading.get_ident())
    try:
        return dask.compute(*collections, scheduler="threads", pool=pool)
    except BaseException:
        # No task may still be writing while its caller cleans up.
        meter.cancel()
        _thread_pool.cache_clear()
        pool.shutdown()
        raise


@lru_cache(maxsize=4)
def _thread_pool(threads: int, *_caller: int) -> ThreadPoolExecutor:
    """Kept between steps, since allocators hold memory by thread and a new one would fault it all in again."""
    return ThreadPoolExecutor(threads)


def _compute_on_cluster(collections: Sequence[Any]) -> tuple[Any, ...]:
    from distributed import KilledWorker

    check_workers()
    try:
        return dask.compute(*collections, scheduler=active_client().get)
    except KilledWorker as error:
        raise ChessdaskError(
            f"One task lost {error.allowed_failures + 1} workers, so Dask gave it up. The usual cause is a memory "
            "limit under 2 GB a thread."
        ) from None
