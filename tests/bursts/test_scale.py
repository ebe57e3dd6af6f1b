"""The shapes of data that break a group-by, and a cluster."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import chessdask as cd
from benchmarks.peak_memory import peak_megabytes
from chessdask.hashing import salted
from chessdask.pgn.notation import parse_line
from chessdask.store.writing import write_dataset
from tests.bursts.populations import FAVOURITE, OTHERS

pytestmark = pytest.mark.slow
BATCH = 250_000


def games_against_strangers(start, white_of):
    """Black is new in every game. A fifth are on the favourite line, in spells."""
    numbers, rng = np.arange(start, start + BATCH), np.random.default_rng(start)
    names = {"white": white_of(numbers), "black": 2 * numbers + 1}
    columns = {f"{side}{end}": pa.array(names[side]).cast(pa.string()) for side in names for end in ("", "_key")}
    on_favourite = rng.random(BATCH) < np.where(numbers % 200 < 100, 0.35, 0.05)
    lines = pa.array(map(parse_line, [FAVOURITE, *OTHERS]))
    columns["moves"] = lines.take(np.where(on_favourite, 0, rng.integers(1, len(lines), BATCH)))
    same = {"time_precision": "second", "variant": "standard", "plies": 4}
    columns |= {name: pa.repeat(value, BATCH) for name, value in same.items()}
    return pa.table(columns | {"time": 1000 * numbers, "key": salted(numbers, 1)})


def analyse_and_save(folder):
    cd.bursts(cd.open_games(folder / "dataset")).save(folder / "out")


def analyse_in_a_gigabyte(folder, count, white_of):
    make_games = partial(games_against_strangers, white_of=white_of)
    write_dataset(make_games, range(0, count, BATCH), folder / "dataset", "extremes")
    megabytes = peak_megabytes(partial(analyse_and_save, folder))
    print(f"{megabytes:.0f} MB")
    assert megabytes < 1000
    return cd.Result.load(folder / "out").summary


def test_one_account_with_a_million_games(tmp_path):
    summary = analyse_in_a_gigabyte(tmp_path, 1_000_000, np.zeros_like)
    account = summary["busiest_player"]
    assert (summary["players"]["count"], account["games"], account["own_bursty"]) == (1, 1_000_000, True)
    assert account["own_burstiness"] == pytest.approx(summary["top_line"]["burstiness"])


def test_ten_million_accounts_with_one_game(tmp_path):
    summary = analyse_in_a_gigabyte(tmp_path, 5_000_000, lambda numbers: 2 * numbers)
    assert summary["players"] == {"count": 0}
    assert summary["top_line"]["share"] == pytest.approx(0.2, abs=0.001)


def test_a_cluster_gives_what_threads_do(small_dataset):
    on_threads = cd.bursts(cd.open_games(small_dataset))
    with cd.scheduler("local", workers=2):
        on_cluster = cd.bursts(cd.open_games(small_dataset))
        pd.testing.assert_frame_equal(on_cluster.tables["players"].compute(), on_threads.tables["players"].compute())
    assert on_cluster.summary == on_threads.summary
