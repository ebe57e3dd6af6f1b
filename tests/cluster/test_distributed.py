"""On a scheduler with two worker processes."""

import gc
import gzip
import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

import dask
import psutil
import pytest
from distributed import Client, WorkerPlugin

import chessdask as cd
from chessdask.analyses.study import ANALYSES
from chessdask.engine.branches import together
from chessdask.engine.schedulers import _local_cluster
from chessdask.engine.tasks import run
from chessdask.locations import Location
from tests.cluster.results import assert_same
from tests.store.pgn_files import stored


@pytest.fixture(scope="module")
def cluster():
    with ExitStack() as stack:
        yield _local_cluster(2, stack)


@pytest.fixture
def client(cluster):
    with cd.scheduler(cluster.scheduler_address) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture(scope="module")
def threaded(small_dataset):
    return cd.study(small_dataset)


class Killer(WorkerPlugin):
    """Kills a worker during each of the given tasks, counted over the whole cluster by files in `folder`."""

    name = "killer"

    def __init__(self, folder, fatal):
        self.folder, self.fatal = folder, fatal

    def transition(self, key, start, finish, **_):
        if finish == "executing" and (number := self._count()) in self.fatal:
            threading.Timer(random.Random(number).uniform(0, 0.005), os.kill, [os.getpid(), signal.SIGKILL]).start()

    def _count(self):
        while True:
            with suppress(FileExistsError):
                number = len(list(self.folder.iterdir()))
                (self.folder / str(number)).touch(exist_ok=False)
                return number


def with_kills(client, folder, job):
    """Run a job once to count its tasks, and then with a worker killed a quarter and three quarters of the way."""

    def counted(name, fatal):
        (folder / name).mkdir()
        client.register_plugin(Killer(folder / name, fatal))
        try:
            return job(name), len(list((folder / name).iterdir()))
        finally:
            client.wait_for_workers(2)
            client.unregister_worker_plugin(Killer.name)

    _, tasks = counted("calm", ())
    pids = set(client.run(os.getpid).values())
    result, _ = counted("killed", (tasks // 4, tasks * 3 // 4))
    assert not all(map(psutil.pid_exists, pids))
    return result


def test_nothing_listens_beyond_loopback(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    assert client.scheduler_info()["services"]["dashboard"] in {each.laddr.port for each in sockets}


def test_threads_open_no_port(dump_file, tmp_path):
    script = (
        "import sys, psutil, chessdask as cd; cd.ingest(*sys.argv[1:]); "
        "sys.exit(len(psutil.Process().net_connections()))"
    )
    subprocess.run([sys.executable, "-c", script, dump_file, tmp_path], check=True)


@pytest.mark.usefixtures("four_ranges")
def test_an_ingest_from_the_web(web, dump, expected, client, tmp_path):
    web.files["/dump.pgn.zst"] = dump
    assert stored(cd.ingest(f"{web.url}/dump.pgn.zst", tmp_path)) == expected


def test_a_worker_with_another_version(client, dump_file, tmp_path):
    def pretend(version):
        cd.__version__ = version

    workers = list(client.nthreads())[:1]
    client.run(pretend, "0.0.1", workers=workers)
    try:
        with pytest.raises(cd.ChessdaskError, match=rf"{workers[0]} runs chessdask 0\.0\.1"):
            cd.ingest(dump_file, tmp_path / "games")
    finally:
        client.run(pretend, cd.__version__)
    assert not any(tmp_path.iterdir())


def test_steps_check_each_worker_once(client, monkeypatch):
    run(abs, [1], "first")
    checks, check = [], client.run
    monkeypatch.setattr(client, "run", lambda *call, **options: checks.append(call) or check(*call, **options))
    run(abs, [1], "second")
    assert not checks
    client.restart_workers(list(client.nthreads())[:1])
    client.wait_for_workers(2)
    run(abs, [1], "after a new worker has joined")
    assert len(checks) == 1


def test_places_that_workers_cannot_see(client, dump, dump_file, small_dataset, tmp_path):
    """fsspec's memory:// is private to a process, as a laptop's disk is to the laptop."""
    private = Location.of(f"memory://{tmp_path.name}")
    (private / "dump.pgn.zst").write_bytes(dump)
    with pytest.raises(cd.ChessdaskError, match=r"cannot see memory://.*dump\.pgn\.zst"):
        cd.ingest(f"{private}/dump.pgn.zst", tmp_path)
    with pytest.raises(cd.ChessdaskError, match=r"cannot see memory://.*games"):
        cd.ingest(dump_file, f"{private}/games")
    assert private.files() == ["dump.pgn.zst"]
    with dask.config.set({"chessdask.scratch": private.url}), pytest.raises(cd.ChessdaskError, match="__SCRATCH"):
        cd.open_games(small_dataset).scratch()


@pytest.mark.slow
def test_a_study_equals_the_threaded_one(threaded, client, small_dataset, tmp_path):
    assert not any(part.skipped for part in threaded.parts)
    assert_same(cd.study(small_dataset, tmp_path), threaded)


@pytest.mark.slow
@pytest.mark.parametrize("name", ANALYSES)
def test_workers_killed_during_an_analysis(threaded, client, small_dataset, tmp_path, name):
    def analyse(label):
        result = getattr(cd, name)(cd.open_games(small_dataset))
        result.save(tmp_path / f"out-{label}", page=False)  # some large tables are written only now
        result.summary |= {"seed": 0, "study_settings": {}}
        return result

    assert_same(with_kills(client, tmp_path, analyse), threaded[name])


@pytest.mark.slow
@pytest.mark.usefixtures("four_ranges")
def test_workers_killed_during_an_ingest(expected, client, text, dump_file, tmp_path):
    (tmp_path / "copies.pgn.gz").write_bytes(gzip.compress(text))
    games = with_kills(
        client, tmp_path, lambda name: cd.ingest([dump_file, tmp_path / "copies.pgn.gz"], tmp_path / f"out-{name}")
    )
    assert stored(games) == expected
    assert games.summary["duplicates"] == len(expected)


@pytest.mark.slow
def test_a_task_that_kills_every_worker(client):
    with pytest.raises(cd.ChessdaskError, match="lost 4 workers"):
        run(os._exit, [1], "Dying")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("options", [[], pytest.param(["--scheduler", "local"], marks=pytest.mark.slow)])
def test_an_interrupted_command_says_so_and_cleans_up(web, tmp_path, options, stop):
    web.files["/slow.pgn"] = b'[White "Ann"]\n\n1. e4 1-0\n\n' * 500_000
    reading, interrupted = threading.Event(), threading.Event()

    def stall(request):
        if not request.headers["Range"] and len(web.downloads) > 1:
            reading.set()
            interrupted.wait(60)

    web.refusal = stall
    command = [sys.executable, "-m", "chessdask", "ingest", f"{web.url}/slow.pgn", "-o", tmp_path / "games", *options]
    with subprocess.Popen(
        [*command, "--workers", "2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env=os.environ | {"DASK_CHESSDASK__RANGE_BYTES": "12MB"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        assert reading.wait(120)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, stop)  # as a terminal or a batch system does
        time.sleep(0.3)
        interrupted.set()
        lines = process.communicate(timeout=120)[1].splitlines()
    assert [line for line in lines if not line.startswith(("Dashboard: http://127.0.0.1:", "Reading"))] == [
        "interrupted"
    ]
    assert process.returncode == 130
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=3)[1])
    assert not any((tmp_path / "games" / name).exists() for name in ("ingest.lock", "manifest.json"))


def test_a_program_can_start_a_second_local_cluster():
    program = "import chessdask as cd\nfor _ in range(2):\n    with cd.scheduler('local', 1): pass"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_failed_branch_cancels_the_others_step(cluster, tmp_path):
    def slow(number):
        (tmp_path / str(number)).touch()
        time.sleep(0.05)

    def failing():
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)
        raise cd.ChessdaskError("the cause")

    with Client(cluster), pytest.raises(cd.ChessdaskError, match="the cause"):
        together(lambda: run(slow, range(2000), "slow"), failing)
    assert len(list(tmp_path.iterdir())) < 2000


def test_a_dropped_result_frees_its_scratch_space(cluster, tmp_path):
    dataset = cd.synthetic_games(tmp_path / "games", games=2000).location
    with Client(cluster), dask.config.set({"chessdask.scratch": str(tmp_path / "scratch")}):
        result = cd.memory(cd.open_games(dataset))
        assert any((tmp_path / "scratch").iterdir())
        del result
        deadline = time.monotonic() + 10  # the scheduler forgets tasks a moment after they end
        while any((tmp_path / "scratch").iterdir()):
            assert time.monotonic() < deadline
            gc.collect()
            time.sleep(0.1)
