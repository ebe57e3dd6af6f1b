import numpy as np
import pandas as pd
import pytest

import chessdask as cd
from tests.bursts.oracles import assert_naive, games_in_order, naive_series, naive_statistics, text
from tests.bursts.populations import FAVOURITE, untidy_games
from tests.datasets import make_dataset


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("untidy")
    make_dataset(folder, parts=3, **untidy_games())
    return folder


@pytest.fixture(scope="module")
def result(untidy):
    return cd.bursts(cd.open_games(untidy), lines=["1. e4", "1. a3 a6 2. h3"], step=500)


@pytest.mark.parametrize(("depth", "seed"), [(4, 0), (10, 3)])
def test_lines_and_players_match_pandas(untidy, tiny_pieces, depth, seed):
    games = cd.open_games(untidy)
    assert_naive(games, cd.bursts(games, depth=depth, seed=seed), seed)


def test_partitioning_and_workers_change_nothing(result, tiny_pieces, tmp_path):
    with cd.scheduler(workers=1):
        again = cd.bursts(make_dataset(tmp_path, 7, **untidy_games()), lines=["1. e4", "1. a3 a6 2. h3"], step=500)
    assert again.findings == result.findings
    assert again.summary["players"] == result.summary["players"]
    for name in result.tables:
        first, second = (_as_pandas(one.tables[name]) for one in (result, again))
        pd.testing.assert_frame_equal(first, second, rtol=1e-6)


def _as_pandas(table):
    return (
        table if isinstance(table, pd.DataFrame) else table.compute().sort_values(table.columns[0], ignore_index=True)
    )


def test_the_top_line_and_named_lines_are_each_on_the_clock_of_their_depth(untidy, result):
    summaries = [result.summary["top_line"], *result.summary["named_lines"]]
    assert [line["moves"] for line in summaries] == [FAVOURITE, "e4", "a3 a6 h3"]
    for line in summaries:
        ordered = games_in_order(cd.open_games(untidy), line["depth"]).dropna(subset="line")
        ordinals = ordered["ordinal"][ordered["line"].map({x: text(x) for x in set(ordered["line"])}) == line["moves"]]
        expected = naive_series(ordinals.diff())
        expected["poisson_time"] = len(ordered) / len(ordinals) / (1 - ordered["line"].nunique() / len(ordered))
        assert {name: line[name] for name in expected} == pytest.approx(expected)


def test_each_step_of_aggregation_matches_a_pass_of_its_own(untidy, result):
    ordered = games_in_order(cd.open_games(untidy)).dropna(subset="line")
    seats = pd.concat([ordered["white_id"], ordered["black_id"]])
    queue = seats[seats != 0].value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    on_top_line = ordered["line"] == ordered["line"].mode()[0]
    table = result.tables["aggregation"]
    for row in table.to_dict("records"):
        if row["order"] == "time":
            added = ordered["ordinal"] < row["games"]
            assert row["players"] == len({*ordered["white_id"][added], *ordered["black_id"][added]} - {0})
        else:
            added = ordered["white_id"].isin(queue[: row["players"]]) | ordered["black_id"].isin(
                queue[: row["players"]]
            )
            added |= row["games"] == len(ordered)  # games of unknown players come last
        times = added.cumsum() if row["clock"] == "renumbered" else ordered["ordinal"]
        expected = naive_series(times[added & on_top_line].diff()) | {"games": added.sum()}
        assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert table["games"][table["order"] == "time"].tolist() == [*range(500, len(ordered), 500), len(ordered)]
    assert (table["order"] == "players").sum() > 10


@pytest.mark.parametrize("selection", [{}, {"speed": "blitz"}])
def test_a_players_series_gives_their_row_of_the_table(untidy, selection):
    games = cd.open_games(untidy).select(**selection)
    row = cd.bursts(games).tables["players"].compute().set_index("player").loc["Player D"]
    series = cd.player_series(games, "player d")
    pd.testing.assert_frame_equal(series, cd.player_series(games, row["player_id"]))
    events = series[series["favourite"]]
    assert (len(series), set(events["moves"])) == (row["games"], {row["moves"]})
    gaps = {"own": events["own_gap"], "database": events.sort_values("ordinal")["database_gap"]}
    for clock, values in (gaps | {"real": series["real_gap"]}).items():
        expected = naive_statistics(values.to_numpy(float, na_value=np.nan))
        for name in ("mean_gap", "burstiness", "finite_burstiness"):
            assert row[f"{clock}_{name}"] == pytest.approx(expected[name])


def test_a_selection_keeps_the_unfiltered_clocks(untidy):
    games = cd.open_games(untidy)
    whole = cd.player_series(games, "Player C").set_index("own_time")
    blitz = cd.player_series(games.select(speed="blitz", player="Player C"), "Player C").set_index("own_time")
    assert 0 < len(blitz) < len(whole)
    pd.testing.assert_frame_equal(blitz[["time", "ordinal"]], whole.loc[blitz.index, ["time", "ordinal"]])
