"""Where tasks run: on this process's threads unless a `distributed.Client` is active."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask
from dask.system import CPU_COUNT

from chessdask.errors import ChessdaskError, redact

_ON_THIS_MACHINE = re.compile(r"inproc://|\w+://127\.0\.0\.1:")

# Ctrl-C reaches every process of the terminal. The client closes its workers, which would each print a traceback.
_IGNORE_INTERRUPTS = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
# Imports and kernels make hundreds of thousands of lasting objects, and a full collection stops a worker for 0.2 s.
_COLLECT_SELDOM = "import gc; gc.set_threshold(200_000, 50, 50)"

# Dask's default makes glibc return every freed array to the system, so each task would fault its memory in afresh.
_KEEP_FREED_MEMORY = {
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 128 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 << 20,
}
# At Dask's usual rates, its health checks and its profiler take several percent of the cores that the workers need.
_WATCH_SELDOM = {"distributed.admin.tick.interval": "250ms", "distributed.worker.profile.interval": "100ms"}


@contextmanager
def scheduler(address: str | None = None, workers: int | None = None) -> Iterator[Any]:
    """Choose where chessdask runs inside the `with` block, and give the Dask client if there is one.

    `address` is None for threads, "local" for worker processes and a dashboard on this machine's loopback, or the
    address of a running scheduler, for which TLS comes from Dask's own configuration. `workers` is the number of
    threads or processes, by default one for each core.
    """
    if workers is not None and workers < 1:
        raise ChessdaskError(f"The number of workers must be at least 1, not {workers}.")
    with ExitStack() as stack:
        if address is None:
            stack.enter_context(dask.config.set({"num_workers": workers} if workers else {}))
            yield active_client()
        elif address == "local":
            yield _connect(_local_cluster(workers or CPU_COUNT, stack), stack)
        else:
            yield _connect(address, stack)


def active_client() -> Any:
    """The current `distributed.Client`, or None. Importing `distributed` is slow, so this never does."""
    if "distributed" in sys.modules:
        with suppress(ValueError):
            return sys.modules["distributed"].default_client()
    return None


def worker_count() -> int:
    """How many tasks can run at once."""
    if client := active_client():
        return max(1, sum(client.nthreads().values()))
    return dask.config.get("num_workers", None) or CPU_COUNT


def are_workers_here() -> bool:
    """Whether every task will run on this machine. A cluster with no workers yet may start them anywhere."""
    client = active_client()
    return not client or all(map(_ON_THIS_MACHINE.match, client.nthreads() or [""]))


def forget_sent_tasks(client: Any) -> None:
    """A scheduler in this process logs its last thousand messages, whose tasks would keep scratch folders alive."""
    to_workers = getattr(getattr(client.cluster, "scheduler", None), "stream_comms", None)
    if isinstance(to_workers, dict):  # for a scheduler elsewhere, any attribute is a remote call
        for stream in list(to_workers.values()):
            stream.recent_message_log.clear()


def _local_cluster(workers: int, stack: ExitStack) -> Any:
    from distributed import LocalCluster

    # After the import, or undoing these settings would take all of distributed's defaults away with them.
    stack.enter_context(dask.config.set(_KEEP_FREED_MEMORY | _WATCH_SELDOM))
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # it listens on every interface unless it is given its own address
        preload=[*dask.config.get("distributed.worker.preload"), _IGNORE_INTERRUPTS, _COLLECT_SELDOM],
        silence_logs=logging.CRITICAL,  # a task's error reaches the caller, and need not be logged as well
    )
    return stack.enter_context(cluster)


def _connect(target: Any, stack: ExitStack) -> Any:
    from distributed import Client

    logging.getLogger("asyncio").addFilter(_is_news)
    try:
        return stack.enter_context(Client(target))
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise ChessdaskError(redact(f"Cannot use the Dask scheduler at {target}: {error}")) from None


def _is_news(record: logging.LogRecord) -> bool:
    """After Ctrl-C, a client logs a traceback for the results that it has stopped waiting for."""
    return not (record.exc_info and type(record.exc_info[1]).__name__ == "AllExit")
