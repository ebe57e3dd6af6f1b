"""Kills ingests at random moments: `python -m tests.cluster.kills FOLDER KILLS`.

Each ingest is a fork of this process, which has loaded the kernels, so a kill lands in the work and not in imports.
"""

import json
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import dask

import chessdask as cd
from tests.store.pgn_files import like_pzstd, line, online, stored


def state(dataset):
    """What chessdask sees."""
    if not (dataset / "manifest.json").exists():
        return None
    games = cd.open_games(dataset)
    return games.manifest, stored(games, places=True)


def files(dataset):
    """What other tools see."""
    return sorted(str(path.relative_to(dataset)) for path in dataset.rglob("*") if path.is_file())


def ingest_in_a_fork(source, dataset, kill_after=None):
    """Whether it was killed."""
    if not (pid := os.fork()):
        try:
            cd.ingest(source, dataset)
        except BaseException as error:
            print(repr(error), file=sys.stderr, flush=True)
            os._exit(1)
        os._exit(0)
    if kill_after is not None:
        time.sleep(kill_after)
        os.kill(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


def stage(dataset, before):
    if state(dataset) != before:
        return "committed"
    return "with finished ranges" if any(dataset.glob("staging/receipts/*.json")) else "before any range"


def kill_ingests(source, start, folder, kills, rng):
    """Add `source` to copies of `start`, killing each ingest up to twice; count the stages at which they died."""
    dataset, stages = folder / "dataset", Counter()

    def reset():
        shutil.rmtree(dataset, ignore_errors=True)
        shutil.copytree(start, dataset)

    reset()
    started = time.monotonic()
    ingest_in_a_fork(source, dataset)
    seconds = time.monotonic() - started
    before, after, final_files = state(start), state(dataset), files(dataset)
    while stages.total() < kills:
        reset()
        for _ in range(min(rng.randint(1, 2), kills - stages.total())):
            if ingest_in_a_fork(source, dataset, rng.uniform(0, seconds)):
                assert state(dataset) in (before, after)
                stages[stage(dataset, before)] += 1
        ingest_in_a_fork(source, dataset)
        assert state(dataset) == after
        assert files(dataset) == final_files
    return stages


def main(folder, kills):
    (folder / "tmp").mkdir()
    (folder / "empty").mkdir()
    dask.config.set({"chessdask.range-bytes": "60kB", "temporary-directory": str(folder / "tmp"), "num_workers": 2})
    # The second source has better copies of half of the first, so adding it rewrites parts that are already stored.
    plain = "".join(online(number, line(number % 7)) for number in range(400))
    clocked = "".join(online(number, line(number % 7) + " { [%clk 0:01:00] }") for number in range(200, 700))
    first, second = folder / "first.pgn.zst", folder / "second.pgn"
    first.write_bytes(like_pzstd(plain.encode(), 20_000))
    second.write_text(clocked)
    cd.ingest(first, folder / "one")
    assert cd.ingest([first, second], folder / "both").summary["duplicates"] == 200

    rng = random.Random(0)
    stages = kill_ingests([first, second], folder / "empty", folder, kills // 2, rng)
    stages += kill_ingests(second, folder / "one", folder, kills - kills // 2, rng)
    print(json.dumps(stages))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
