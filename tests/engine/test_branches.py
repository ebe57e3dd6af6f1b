import signal
import threading
import time
from functools import partial

import pytest
from dask.callbacks import Callback

import chessdask as cd
from chessdask.engine.branches import together
from chessdask.engine.scratch import Scratch
from chessdask.engine.tasks import run
from tests.datasets import make_dataset

PATIENCE = 30  # seconds after which a test that would hang fails


@pytest.fixture(autouse=True)
def two_workers():
    with cd.scheduler(workers=2):
        yield


class LongStep:
    """A branch with far more tasks than a test should wait for."""

    def __init__(self):
        self.has_begun, self.begun, self.ended = threading.Event(), [], []

    def __call__(self):
        for _ in range(3):
            run(self.task, range(500), "long")

    def task(self, number):
        self.begun.append(number)
        self.has_begun.set()
        time.sleep(0.02)
        self.ended.append(number)

    def assert_stopped(self):
        assert len(self.begun) == len(self.ended) < 500


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_results_keep_the_order_of_the_branches(workers):
    def branch(count):
        return together(partial(run, str, range(count), "inner"), lambda: count)

    with cd.scheduler(workers=workers):
        results = together(*(partial(branch, count) for count in range(7)))
    assert results == [[list(map(str, range(count))), count] for count in range(7)]


def test_branches_overlap_on_no_more_than_the_workers():
    meeting = threading.Barrier(2, timeout=PATIENCE)

    def branch():
        meeting.wait()
        return run(lambda _: time.sleep(0.002) or threading.get_ident(), range(20), "test")

    first, second = together(branch, branch)
    assert len({*first, *second}) <= 2


@pytest.mark.parametrize("failing_first", [True, False])
def test_a_failure_stops_the_other_branches_and_is_the_one_raised(failing_first):
    long, unbegun = LongStep(), []

    def failing():
        long.has_begun.wait(PATIENCE)
        run(int, ["no number"], "failing")

    with pytest.raises(ValueError, match="no number"):
        together(*([failing, long] if failing_first else [long, failing]), partial(unbegun.append, True))
    long.assert_stopped()
    assert not unbegun
    assert run(abs, [-1], "afterwards") == [1]


@pytest.fixture(params=[KeyboardInterrupt, SystemExit])
def interruption(request):
    def interrupt(*_):
        raise request.param

    previous = signal.signal(signal.SIGINT, interrupt)
    yield request.param
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_stops_a_branch_that_the_caller_is_waiting_for(interruption):
    long, caller = LongStep(), threading.current_thread()

    def branch():
        if threading.current_thread() is not caller:
            long()
        long.has_begun.wait(PATIENCE)
        threading.Timer(0.1, signal.pthread_kill, [caller.ident, signal.SIGINT]).start()

    with pytest.raises(interruption):
        together(branch, branch)
    long.assert_stopped()


def test_a_failure_frees_what_the_other_branches_made():
    made, has_made = [], threading.Event()

    def make():
        scratch = Scratch()
        made.append(scratch.location)
        has_made.set()
        return scratch

    with pytest.raises(ZeroDivisionError):
        together(lambda: has_made.wait(PATIENCE) / 0, make)
    assert not made[0].exists()


def test_dask_callbacks_see_every_step():
    graphs = []
    with Callback(start=graphs.append):
        together(*[partial(run, time.sleep, [0.01] * 4, "test")] * 3)
        run(abs, [1], "afterwards")
    assert len(graphs) == 4


def test_what_two_branches_need_is_built_once(tmp_path):
    games, builds = make_dataset(tmp_path, moves=["e4"]), []

    def build():
        time.sleep(0.05)
        builds.append(object())
        return builds[-1]

    assert together(*[partial(games.cached, "key", build)] * 2) == builds * 2
