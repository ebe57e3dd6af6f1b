import os
import subprocess
import sys

import pytest

from tests.pgn.fuzz import fuzz


def test_damaged_text_reads_the_same_however_it_is_cut():
    cases, records = fuzz(seed=0, keep_going=lambda cases: cases < 80)
    assert records > cases


def run_bounds_checked(*arguments):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


def test_bounds_checking_covers_the_wide_loads():
    script = "import numba, numpy; from chessdask.pgn.bits import equal_to\n"
    script += "search = numba.njit(lambda text, index: equal_to(text, index, 0))\n"
    script += "print(search(numpy.zeros(33, 'u1'), 1)); search(numpy.zeros(33, 'u1'), 2)"
    finished = run_bounds_checked("-c", script)
    assert int(finished.stdout) == 2**32 - 1 and "IndexError" in finished.stderr


@pytest.mark.slow
def test_two_minutes_with_bounds_checking():
    finished = run_bounds_checked("-m", "tests.pgn.fuzz", "120")
    assert finished.returncode == 0, finished.stderr
