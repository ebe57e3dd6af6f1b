import errno
import json
import os
import resource
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

import dask
import pytest

import chessdask as cd
from chessdask.engine import scratch, tasks
from chessdask.engine.progress import Meter
from chessdask.locations import Location
from chessdask.report import LargeTable
from chessdask.store.lock import LOCK_NAME, Lock
from chessdask.store.parsing import Parser
from tests.cluster.kills import files, state
from tests.store.pgn_files import online, stored

ROOT = Path(__file__).parents[2]


def python(*arguments, **options):
    options = {"cwd": ROOT, "check": True, "stdout": subprocess.PIPE, "text": True} | options
    return subprocess.run([sys.executable, *map(str, arguments)], **options).stdout


@pytest.fixture
def addition(tmp_path):
    """A dataset, and a source with better copies of some of its games."""
    (tmp_path / "old.pgn").write_text("".join(map(online, range(30))))
    (tmp_path / "new.pgn").write_text("".join(online(number, "e4 {[%clk 0:03:00]} e5") for number in range(20, 50)))
    cd.ingest(tmp_path / "old.pgn", tmp_path / "games")
    return tmp_path / "new.pgn", tmp_path / "games"


def undisturbed(source, dataset):
    copy = shutil.copytree(dataset, dataset.with_name("undisturbed"))
    cd.ingest(source, copy)
    return copy


@pytest.mark.parametrize("kills", [4, pytest.param(50, marks=pytest.mark.slow)])
def test_kills_at_random_moments(tmp_path, kills):
    stages = json.loads(python("-m", "tests.cluster.kills", tmp_path, kills))
    print(stages)
    assert sum(stages.values()) == kills
    assert kills < 50 or stages["with finished ranges"] >= 5


@pytest.mark.slow
def test_a_failure_at_every_rename(addition, monkeypatch):
    """Random kills seldom land in the commit, which takes milliseconds."""
    source, start = addition
    wanted, rename = undisturbed(source, start), Path.replace
    for allowed in count():
        dataset, renames = shutil.copytree(start, start.with_name(f"try-{allowed}")), count()

        def failing(path, target, renames=renames, allowed=allowed):
            if "scratch" not in str(path) and next(renames) >= allowed:
                raise KeyboardInterrupt
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", failing)
            try:
                cd.ingest(source, dataset)
                break
            except KeyboardInterrupt:
                assert state(dataset) in (state(start), state(wanted))
        cd.ingest(source, dataset)
        assert (state(dataset), files(dataset)) == (state(wanted), files(wanted))
    assert allowed > 15


def test_parts_reach_the_disk_before_the_manifest_names_them(dump_file, tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    parts = [tmp_path / part.path for part in cd.ingest(dump_file, tmp_path).manifest.parts]
    needed = {path.stat().st_ino for part in parts for path in (part, *part.parents[:3])}
    assert synced[-2:] == [(tmp_path / "manifest.json").stat().st_ino, tmp_path.stat().st_ino]
    assert needed - {tmp_path.stat().st_ino} <= set(synced[:-2])


def test_every_task_twice_and_again_after_the_commit(addition, monkeypatch):
    source, dataset = addition
    wanted, make, calls = undisturbed(source, dataset), tasks._Call.make, []

    def twice(call):
        calls.append(call.work)
        first = make(call)
        make(call)
        return first

    with monkeypatch.context() as patch:
        patch.setattr(tasks._Call, "make", twice)
        cd.ingest(source, dataset)
    for straggler in calls:
        with suppress(cd.ChessdaskError, FileNotFoundError):  # its inputs may be gone
            straggler()
    assert any((dataset / "staging").rglob("*.parquet"))
    assert state(dataset) == state(wanted)
    cd.ingest(source, dataset)
    assert files(dataset) == files(wanted)


def test_a_worker_that_joins_late_with_another_version(monkeypatch):
    call = tasks._Call(abs, 1, Meter("topic"), 0, cd.__version__)
    monkeypatch.setattr(cd, "__version__", "0.0.1")
    with pytest.raises(cd.ChessdaskError, match=r"new worker runs chessdask 0\.0\.1"):
        call.make()


def test_what_a_killed_worker_half_wrote_is_not_saved(tmp_path):
    (tmp_path / "lines").mkdir()
    for name in ("0.parquet", ".0.parquet.0123abcd.draft"):
        (tmp_path / "lines" / name).touch()
    cd.Result("tree", "Tree", tables={"lines": LargeTable(str(tmp_path / "lines"))}).save(tmp_path / "out", page=False)
    assert files(tmp_path / "out/tables") == ["lines.parquet/0.parquet"]


@contextmanager
def files_limited_to(size):
    """The system refuses the write, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("size", [0, 3000])
def test_no_room(addition, size):
    source, dataset = addition
    wanted, before, files_before = undisturbed(source, dataset), state(dataset), files(dataset)
    with pytest.raises(cd.ChessdaskError, match=r"Cannot write .*games.*Make room"), files_limited_to(size):
        cd.ingest(source, dataset)
    assert (state(dataset), files(dataset)) == (before, files_before)
    cd.ingest(source, dataset)
    assert state(dataset) == state(wanted)


def test_a_full_disk_that_shows_only_when_the_file_is_flushed(dump_file, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(cd.ChessdaskError, match="No space left on device"):
        cd.ingest(dump_file, tmp_path / "games")


@pytest.mark.parametrize("content", [b"Dear diary", b"\x28\xb5\x2f\xfd and then nonsense"])
def test_an_ingest_that_staged_nothing_leaves_nothing(tmp_path, content):
    (tmp_path / "bad.pgn").write_bytes(content)
    with pytest.raises(cd.ChessdaskError):
        cd.ingest(tmp_path / "bad.pgn", tmp_path / "new/folder/games")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.pgn"]


def test_a_source_that_changed_between_runs_is_read_anew(tmp_path):
    source, counts = tmp_path / "month.pgn", tmp_path / "counts.txt"
    source.write_text("".join(map(online, range(9))))
    counts.write_text("month.pgn 10")
    with pytest.raises(cd.ChessdaskError, match="should hold"):
        cd.ingest(source, tmp_path / "games", counts=counts)
    source.write_text("".join(map(online, range(100, 109))))  # of the same size
    assert min(game["game_id"] for game in stored(cd.ingest(source, tmp_path / "games"))) == "00000100"


def test_a_source_that_shrinks_while_it_is_read(text, tmp_path, monkeypatch):
    source, parse_job = tmp_path / "month.pgn", Parser._parse_job
    source.write_bytes(text)

    def then_shrink(*arguments):
        receipt = parse_job(*arguments)
        os.truncate(source, 1000)
        return receipt

    monkeypatch.setattr(Parser, "_parse_job", then_shrink)
    with dask.config.set({"chessdask.range-bytes": "50kB"}), pytest.raises(cd.ChessdaskError, match="changed while"):
        cd.ingest(source, tmp_path / "games")


def test_files_that_are_not_ours_stay(addition):
    source, dataset = addition
    notes = [dataset / "games/notes.parquet", dataset / "staging/notes.txt"]
    for path in notes:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    with pytest.raises(cd.ChessdaskError, match=r"staging/notes\.txt is not chessdask's"):
        cd.ingest(source, dataset)
    notes.pop().unlink()
    cd.ingest(source, dataset)
    assert notes[0].read_text() == "mine"


def test_of_ingests_that_start_together_each_finishes_or_says_why_not(tmp_path):
    def ingest(dataset, start, number):
        start.wait()
        try:
            cd.ingest(tmp_path / f"{number}.pgn", dataset)
        except cd.ChessdaskError as error:
            assert "Another ingest" in str(error)
            return None
        return f"{number:08}"

    for number in range(4):
        (tmp_path / f"{number}.pgn").write_text(online(number))
    for attempt in range(15):
        dataset = tmp_path / f"games-{attempt}"
        with ThreadPoolExecutor(4) as pool:
            added = list(filter(None, pool.map(partial(ingest, dataset, threading.Barrier(4)), range(4))))
        assert sorted(game["game_id"] for game in stored(cd.open_games(dataset))) == added


def test_a_lock_is_respected_before_it_is_signed(tmp_path):
    location = Location.of(tmp_path)
    (tmp_path / LOCK_NAME).touch()
    threading.Timer(0.2, (tmp_path / LOCK_NAME).write_bytes, [Lock(location)._lease()]).start()
    with pytest.raises(cd.ChessdaskError, match="Another ingest is writing"), Lock(location):
        pass


def test_a_lease_from_another_machine_holds_until_it_runs_out(addition):
    source, dataset = addition
    lease = {"token": "theirs", "host": "node7", "machine": "elsewhere", "pid": 2**22 + 1}
    (dataset / LOCK_NAME).write_text(json.dumps(lease | {"renewed": time.time()}))
    with pytest.raises(cd.ChessdaskError, match="on node7"):
        cd.ingest(source, dataset)
    (dataset / LOCK_NAME).write_text(json.dumps(lease | {"renewed": time.time() - 61}))
    assert len(cd.ingest(source, dataset)) == 50


def test_a_writer_that_was_taken_over_commits_nothing(addition, monkeypatch):
    source, dataset = addition
    before, parse = state(dataset), Parser.parse

    def while_taken_over(*arguments):
        (dataset / LOCK_NAME).write_bytes(Lock(Location.of(dataset))._lease())
        return parse(*arguments)

    monkeypatch.setattr(Parser, "parse", while_taken_over)
    with pytest.raises(cd.ChessdaskError, match="took over"):
        cd.ingest(source, dataset)
    assert state(dataset) == before
    assert (dataset / LOCK_NAME).exists()


def test_scratch_space_of_a_killed_process_is_cleared_by_the_next(tmp_path):
    killed = "import os; from chessdask.engine.scratch import Scratch; folder = Scratch(); os.kill(os.getpid(), 9)"
    with dask.config.set({"chessdask.scratch": str(tmp_path)}):
        alive = scratch.Scratch()
        python("-c", killed, env=os.environ | {"DASK_CHESSDASK__SCRATCH": str(tmp_path)}, check=False)
        elsewhere = tmp_path / f"chessdask-scratch-00000000-{2**22 + 1}-{'0' * 12}"
        elsewhere.mkdir()
        assert len(list(tmp_path.iterdir())) == 3
        scratch._discard_abandoned.cache_clear()
        scratch.Scratch()
    assert set(tmp_path.iterdir()) == {Path(alive.url), elsewhere}


@pytest.mark.slow
def test_a_study_runs_with_nowhere_to_keep_compiled_kernels(dump_file, tmp_path):
    """Files stand where the cache folders would go, since permissions do not stop root."""
    package = shutil.copytree(ROOT / "chessdask", tmp_path / "chessdask", ignore=shutil.ignore_patterns("__pycache__"))
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR"], str(dump_file / "folder"))
    python("-m", "chessdask", "study", dump_file, "-o", "out", cwd=tmp_path, env=os.environ | nowhere)
    assert (tmp_path / "out/tree/summary.json").exists()
    assert not any(tmp_path.rglob("*.nbi"))
