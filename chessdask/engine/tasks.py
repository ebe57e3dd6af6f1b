"""Map and map-reduce on Dask, the same on threads and on a cluster."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import chain
from typing import Any, TypeVar

import dask
import dask.bag
import dask.local
import numpy as np
from dask.base import get_scheduler
from dask.task_spec import Task
from dask.utils import funcname

import chessdask
from chessdask.engine.branches import calling_thread, stopped_by
from chessdask.engine.progress import Meter, metered
from chessdask.engine.schedulers import active_client, are_workers_here, forget_sent_tasks, worker_count
from chessdask.engine.workers import check_new_workers
from chessdask.errors import ChessdaskError

__all__ = ["fold", "run", "run_delayed", "run_metered", "worker_count"]

Item = TypeVar("Item")
Value = TypeVar("Value")

_GROUP_SIZE = 8  # results merged at once
_LARGEST_REUSED_BYTES = 31 << 20


def run(function: Callable[[Item], Value], items: Iterable[Item], label: str) -> list[Value]:
    """Call `function` on each item, in parallel, and give the results in order. `label` names the progress bar."""
    items = list(items)
    with metered(label, len(items)) as meter, _calls(function, items, meter, 1) as calls:
        tasks = list(chain.from_iterable(_grouped_tasks(calls)))
        return list(chain.from_iterable(_values(meter, tasks, tasks)))


def run_metered(function: Callable[[Item], Value], items: Sequence[Item], meter: Meter, each: int = 0) -> list[Value]:
    """`run` as a bag, for long tasks that advance `meter` themselves."""
    with _calls(function, items, meter, each) as calls, _scheduler(meter) as get:
        return _bag(calls).compute(scheduler=get) if calls else []


def fold(
    function: Callable[[Item], Value], items: Iterable[Item], merge: Callable[[Value, Value], Value], label: str
) -> Value:
    """Call `function` on each of one or more items, and merge neighbouring results until one is left.

    Merges keep the items' order. They must not change their arguments, since any task may run twice.
    """
    items = list(items)
    with metered(label, len(items)) as meter, _calls(function, items, meter, 1) as calls:
        tasks: list[Task] = []
        groups = _grouped_tasks(calls)
        while len(groups) > 1:
            merges = [Task(_new_key("merge"), _merged, merge, *(task.ref() for task in group)) for group in groups]
            tasks += chain.from_iterable(groups)
            groups = [merges[first : first + _GROUP_SIZE] for first in range(0, len(merges), _GROUP_SIZE)]
        return _merged(merge, *_values(meter, tasks + groups[0], groups[0]))[0]


def run_delayed(tasks: Sequence[Any], label: str) -> list[Any]:
    """Compute `dask.delayed` objects, and give their values in order."""
    with metered(label, len(tasks)) as meter, _scheduler(meter) as get:
        return list(dask.compute(*(dask.delayed(_counted, pure=False)(task, meter) for task in tasks), scheduler=get))


@dataclass
class _Call:
    """An item that Dask treats as opaque: it would search a tuple for keys, and hash all of an array."""

    key: str
    work: Callable[[], Any]
    meter: Meter
    progress: int
    version: str

    def __dask_tokenize__(self) -> str:
        return self.key

    def make(self) -> Any:
        if self.version != chessdask.__version__:  # it joined after the workers were checked
            raise ChessdaskError(f"A new worker runs chessdask {chessdask.__version__}, not {self.version}.")
        return _counted(self.work(), self.meter, self.progress)


@contextmanager
def _calls(function: Callable[[Item], Any], items: Sequence[Item], meter: Meter, each: int) -> Iterator[list[_Call]]:
    name = _new_key(funcname(function).lstrip("_"))  # for the dashboard
    keys = (f"{name}-{left:07}" for left in range(len(items), 0, -1))  # Dask starts with the highest
    calls = [_Call(next(keys), partial(function, item), meter, each, chessdask.__version__) for item in items]
    yield calls
    for call in calls:  # a finished graph lingers until a garbage collection, and must not keep scratch folders alive
        del call.work


def _grouped_tasks(calls: list[_Call]) -> list[list[Task]]:
    """Tasks that give lists of results, in the same groups of calls on any scheduler, so that merges round alike.

    A cluster on this machine spends 2 ms of the workers' own cores on each task. So there a task takes several calls:
    fewer toward the end, for the workers to finish together.
    """
    shares_of_rest = 2 * worker_count() if active_client() and are_workers_here() else len(calls)
    groups: list[list[Task]] = [[] for _ in range(0, len(calls), _GROUP_SIZE)]
    done = 0
    while done < len(calls):
        group, place = divmod(done, _GROUP_SIZE)
        size = min(_GROUP_SIZE - place, max(1, (len(calls) - done) // shares_of_rest))
        groups[group].append(Task(calls[done].key, partial(_make_all, calls[done : done + size])))
        done += size
    return groups


def _make_all(calls: list[_Call]) -> list[Any]:
    return [call.make() for call in calls]


def _new_key(name: str) -> str:
    return f"{name}-{uuid.uuid4().hex}"


def _counted(value: Value, meter: Meter, work: int = 1) -> Value:
    meter.advance(work)
    return value


def _merged(merge: Callable[[Value, Value], Value], *lists: list[Value]) -> list[Value]:
    return [reduce(merge, chain.from_iterable(lists))]


def _bag(calls: list[_Call]) -> dask.bag.Bag:
    return dask.bag.from_sequence(calls, partition_size=1).map(_Call.make)


def _values(meter: Meter, tasks: list[Task], wanted: list[Task]) -> list[Any]:
    """A bare graph, since on a cluster a collection's further tasks and optimisers cost several times as much."""
    with _scheduler(meter) as get:
        return list(get({task.key: task for task in tasks}, [task.key for task in wanted])) if tasks else []


@contextmanager
def _scheduler(meter: Meter) -> Iterator[Callable[..., Any]]:
    if client := active_client():
        with _explaining_lost_workers():
            check_new_workers(client)
            yield partial(_get_from_cluster, client)
        forget_sent_tasks(client)
    elif chosen := dask.config.get("scheduler", None):
        yield get_scheduler(scheduler=chosen)
    else:
        with stopped_by(meter.cancel), _on_threads(meter) as get:
            yield get


def _get_from_cluster(client: Any, graph: Any, keys: Any, **options: Any) -> Any:
    from distributed import futures_of

    results = client.get(graph, keys, sync=False, **options)
    futures = futures_of(results)
    try:
        with stopped_by(partial(client.cancel, futures)):
            return client.gather(results)
    finally:
        for future in futures:
            future.release()


@contextmanager
def _on_threads(meter: Meter) -> Iterator[Callable[..., Any]]:
    threads = worker_count()
    pool, unfinished = _thread_pool(threads, os.getpid(), calling_thread()), set()

    def submit(*call: Any) -> Future[Any]:
        future = pool.submit(*call)
        unfinished.add(future)
        future.add_done_callback(unfinished.discard)
        return future

    try:
        # With tasks waiting in the pool, a thread goes on to its next without waiting for this one to wake.
        yield partial(dask.local.get_async, submit, 2 * threads)
    except BaseException:
        # No task may still be writing while its caller cleans up.
        meter.cancel()
        wait([future for future in unfinished.copy() if not future.cancel()])
        raise


@lru_cache(maxsize=4)
def _thread_pool(threads: int, *_caller: int) -> ThreadPoolExecutor:
    """Kept between steps, since allocators hold memory by thread and a new one would fault it all in again."""
    # glibc keeps up to twice the largest block that it has freed, and would give smaller arrays back after each use.
    np.empty(_LARGEST_REUSED_BYTES, np.uint8)
    return ThreadPoolExecutor(threads)


@contextmanager
def _explaining_lost_workers() -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker as error:
        raise ChessdaskError(
            f"One task lost {error.allowed_failures + 1} workers, so Dask gave it up. The usual cause is a memory "
            "limit under 2 GB a thread."
        ) from None
