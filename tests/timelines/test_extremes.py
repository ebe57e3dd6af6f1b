"""The shapes of data that break a sort or a group-by, each in a process of its own so that its memory is known."""

import multiprocessing
import resource

import numpy as np
import pyarrow as pa
import pytest

import chessdask as cd
from chessdask.analyses.timelines import player_timelines
from chessdask.hashing import salted
from chessdask.store.writing import write_dataset

pytestmark = pytest.mark.slow
BATCH = 250_000


def games_on_one_date(start, white_of):
    numbers = np.arange(start, start + BATCH)
    names = {"white": white_of(numbers), "black": 2 * numbers + 1}
    columns = {
        name: pa.array(values).cast(pa.string()) for side, values in names.items() for name in (side, f"{side}_key")
    }
    same = {"time": 0, "time_precision": "day", "variant": "standard", "moves": b"abcd", "plies": 4}
    return pa.table(
        columns | {name: pa.repeat(value, BATCH) for name, value in same.items()} | {"key": salted(numbers, 1)}
    )


def build_and_measure(folder):
    with cd.scheduler(workers=1):
        timelines = player_timelines(cd.open_games(folder))
    return {
        "players": timelines.players,
        "longest": max(np.diff(bucket.players().starts).max() for bucket in timelines.buckets),
        "largest_piece": max(piece.rows for piece in timelines.lines.pieces),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


@pytest.mark.parametrize(
    ("count", "white_of", "players", "longest"),
    [(1_000_000, np.zeros_like, 1_000_001, 1_000_000), (5_000_000, lambda numbers: 2 * numbers, 10_000_000, 1)],
    ids=["one account with a million games", "ten million accounts with one game"],
)
def test_extreme_accounts_fit_in_a_gigabyte(tmp_path, count, white_of, players, longest):
    write_dataset(lambda start: games_on_one_date(start, white_of), range(0, count, BATCH), tmp_path, "extremes")
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        found = pool.apply(build_and_measure, [tmp_path])
    assert (found["players"], found["longest"]) == (players, longest)
    assert found["largest_piece"] < 500_000
    assert found["megabytes"] < 1000, found
    print(found)
