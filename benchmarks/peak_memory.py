"""The most memory that a job takes, in a process of its own."""

import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import chessdask as cd


def peak_megabytes(job: Callable[[], Any]) -> float:
    """Run a picklable job with one worker thread, on Linux, and give the process's peak resident memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(_run_and_read_peak, job).result()


def _run_and_read_peak(job: Callable[[], Any]) -> float:
    with cd.scheduler(workers=1), cd.show_progress(False):
        job()
    # getrusage would give the peak of the parent, which has run the peers.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
