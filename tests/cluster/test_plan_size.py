import pickle
import random
import time
from functools import partial

import dask

from chessdask.engine.progress import Meter
from chessdask.engine.tasks import _bag, _calls
from chessdask.locations import Location
from chessdask.pgn.reader import ReadOptions
from chessdask.pgn.sources import find_streams
from chessdask.store.duplicates import _SLACK_MS, _may_share_games
from chessdask.store.manifest import Part
from chessdask.store.parsing import Parser, _plan

DAY = 86_400_000


def test_150_months_make_a_small_graph(dump, tmp_path):
    for month in range(150):
        with (tmp_path / f"lichess_db_standard_rated_{month:03}.pgn.zst").open("wb") as file:
            file.write(dump)
            file.truncate(16 * 10**9)  # a hole, which takes no space
    started = time.process_time()
    streams = find_streams([tmp_path]).streams
    parser, meter = Parser(Location.of(tmp_path / "staging"), ReadOptions(), "settings"), Meter("topic")
    jobs = list(_plan(streams, parser._range_bytes(streams)))
    with _calls(partial(parser._parse_job, meter), jobs, meter, 0) as calls:
        (bag,) = dask.optimize(_bag(calls))
        graph = dict(bag.__dask_graph__())
        size, largest = len(pickle.dumps(graph)), max(len(pickle.dumps(task)) for task in graph.values())
    print(len(jobs), len(graph), size)
    assert sum(span.size for job in jobs for span in job) == 150 * 16 * 10**9
    assert len(graph) <= 2 * len(jobs) < 20_000
    assert size < 10**7  # where Dask starts to warn
    assert largest < 3000
    assert time.process_time() - started < 20


def test_parts_that_may_share_games_are_those_that_any_pair_shows():
    rng = random.Random(0)

    def part():
        first, rare = rng.randrange(-2000, 2000) * DAY, lambda: rng.random() < 0.03
        return Part("", 1, first, first + rng.choice([0, 30, 700]) * DAY, undated=rare(), without_id=rare())

    def may_share(a, b):
        gap = max(a.first_time, b.first_time) - min(a.last_time, b.last_time)
        return a.undated or b.undated or (a.without_id and b.without_id) or gap <= _SLACK_MS

    for _ in range(100):
        old, new = [part() for _ in range(40)], [part() for _ in range(rng.randint(1, 6))]
        assert _may_share_games(old, new) == [a for a in old if any(may_share(a, b) for b in new)]


def test_adding_years_to_years_compares_no_pairs_of_parts():
    parts = [Part("", 1, hour * DAY // 24, (hour + 1) * DAY // 24) for hour in range(40_000)]
    started = time.process_time()
    assert _may_share_games(parts[:20_000], parts[20_000:]) == parts[20_000 - 45 * 24 - 1 : 20_000]
    assert time.process_time() - started < 5
