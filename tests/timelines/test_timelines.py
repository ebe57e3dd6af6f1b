import gc
import pickle

import numpy as np
import pandas as pd
import pytest

from chessdask import ChessdaskError, NotEnoughDataError, open_games, scheduler
from chessdask.analyses.timelines import Extras, player_timelines, pool_code, pool_name, pool_parts
from chessdask.store import time_order
from chessdask.store.ordinal import ordered_lines
from tests.store.muddled_games import ROUNDS, gathered, in_time_order, muddled_games, stored, with_lines

FRAME = muddled_games(2000)
SCORES = {"white": {"1-0": 2, "1/2-1/2": 1, "0-1": 0, "*": -1}, "black": {"1-0": 0, "1/2-1/2": 1, "0-1": 2, "*": -1}}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(time_order, "PIECE_ROWS", (300, 300))


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    return stored(FRAME, tmp_path_factory.mktemp("games"))


def slow_timelines(frame, seed=0, depth=4):
    games = in_time_order(frame, seed)
    games["game"], games["ordinal"] = range(len(games)), with_lines(games, depth).ordinal
    games["lasted"] = (games.end_time - games.time).dt.total_seconds().fillna(0)
    games["round"] = [ROUNDS.get(text, (0, 0)) for text in games["round"]]
    sides = [
        games.assign(
            player=games[f"{own}_key"],
            is_white=own == "white",
            score=games.result.map(SCORES[own]),
            rating=games[f"{own}_rating"].fillna(0),
            opponent_rating=games[f"{other}_rating"].fillna(0),
            rating_change=games[f"{own}_rating_change"].fillna(0),
        )
        for own, other in (("white", "black"), ("black", "white"))
    ]
    rows = pd.concat(sides).dropna(subset="player").drop_duplicates(["player", "key"])
    return rows.sort_values(["player", "time", "lasted", "round", "draw"], ignore_index=True)


def by_name(timelines, *columns):
    frames = []
    for bucket in pickle.loads(pickle.dumps(timelines.buckets)):
        players, rows = bucket.players(), pd.DataFrame(bucket.read("player", *columns))
        assert rows.player.tolist() == np.repeat(players.id, np.diff(players.starts)).tolist()
        names = [name.lower() for name in bucket.names(players.id).to_pylist()]
        frames.append(rows.assign(name=np.repeat(names, np.diff(players.starts))))
    return pd.concat(frames).sort_values("name", kind="stable", ignore_index=True)


def focal_names(games):
    buckets = player_timelines(games).buckets
    return {
        name for bucket in buckets for name in bucket.names(bucket.players().id[bucket.players().focal]).to_pylist()
    }


@pytest.mark.parametrize(("parts", "depth"), [(1, 4), (6, 11)])
def test_timelines_equal_a_sort_in_pandas(tmp_path, parts, depth):
    timelines = player_timelines(stored(FRAME, tmp_path, parts), seed=3, depth=depth)
    same = ["key", "game", "score", "rating", "opponent_rating", "rating_change"]
    found = by_name(timelines, *same, "white", "ordinal", "line", "pool", "duration", "played", "opponent", "standard")
    expected = slow_timelines(FRAME, 3, depth)

    assert len(timelines.buckets) > 2
    assert found.name.tolist() == expected.player.tolist()
    for name in same:
        assert found[name].tolist() == expected[name].tolist(), name
    assert found.white.tolist() == expected.is_white.tolist()
    assert found.ordinal.tolist() == expected.ordinal.fillna(-1).tolist()
    assert found.duration.tolist() == expected.duration.fillna(-1).tolist()
    assert found.standard.tolist() == (expected.variant == "standard").tolist()
    pools = expected[["site", "speed"]].astype(object).where(pd.notna, None).itertuples(index=False, name=None)
    assert list(map(pool_parts, found.pool)) == list(pools)
    played = (expected.result != "*") & (expected.plies >= 2) & (expected.white_key != expected.black_key)
    assert found.played.tolist() == played.tolist()
    opponents = expected.black_key.where(expected.is_white, expected.white_key).fillna("")
    assert (
        found.opponent.map(dict(zip(found.player, found.name, strict=True))).fillna("").tolist() == opponents.tolist()
    )
    lined = found.ordinal >= 0
    assert timelines.moves(found.line[lined]) == [moves[:depth] for moves in expected.moves[lined]]
    assert not found.line[~lined].any()
    clock = gathered(timelines.lines.pieces, "key").key
    assert clock[found.ordinal[lined]].tolist() == found.key[lined].tolist()


def test_stretches_change_with_precision_and_across_missing_months(games):
    rows = by_name(player_timelines(games), "stretch", "second", "timed")
    run = pd.to_datetime(rows.second, unit="s").dt.strftime("%Y-%m").replace("2020-02", "2020-01")
    np.testing.assert_array_equal(pd.factorize(rows.stretch)[0], pd.factorize(run + rows.timed.astype(str))[0])


def test_a_selection_marks_games_and_keeps_their_history(games):
    found = by_name(player_timelines(games.select(speed="blitz", since="2020-02", rating=(0, 1))), "key", "selected")
    expected = slow_timelines(FRAME[FRAME.time >= "2020-01-01"])
    assert found.key.tolist() == expected.key.tolist()
    assert found.selected.tolist() == ((expected.speed == "blitz") & (expected.time >= "2020-02-01")).tolist()


def test_rating_chooses_players_at_their_first_game_in_the_window(games):
    rows = slow_timelines(FRAME)
    first = rows[(rows.time >= "2020-02-01") & (rows.rating > 0)].groupby("player").rating.first().drop("robot")
    chosen = focal_names(games.select(since="2020-02", rating=(1700, 1900)))
    assert chosen
    assert {name.lower() for name in chosen} == set(first.index[first.between(1700, 1900)])


def test_titles_and_names_choose_players(games):
    assert focal_names(games) == {"Busy", *(f"Player{number}" for number in range(30))}
    assert focal_names(games.select(title="gm")) == {"Player1"}
    assert focal_names(games.select(player=["busy", "Robot", "Nobody"])) == {"Busy"}
    assert focal_names(games.select(title=["GM", "IM"], exclude_players=["player1"])) == {"Player2"}
    with pytest.raises(ChessdaskError, match="title 'XX'"):
        player_timelines(games.select(title="XX"))


def test_a_player_is_found_in_one_bucket(games):
    timelines = player_timelines(games)
    for bucket in timelines.buckets:
        assert all(timelines.bucket_of(player) is bucket for player in bucket.players().id.tolist())
    assert (timelines.players, timelines.focal_players) == (32, 31)


def test_analyses_share_the_timelines_and_their_sort(games):
    timelines = player_timelines(games, seed=8, depth=6)
    assert player_timelines(games, seed=8) is timelines
    assert ordered_lines(games, 3, seed=8).pieces[0].source is timelines.lines.pieces[0].source


def test_lean_timelines_have_the_same_rows_and_full_ones_serve_for_them(games):
    lean, full = player_timelines(games, seed=6, extras=Extras.NAMES), player_timelines(games, seed=6)
    columns = ("second", "stretch", "white", "selected", "line", "ordinal", "rating")
    assert lean is not full
    assert by_name(lean, *columns).equals(by_name(full, *columns))
    assert player_timelines(games, seed=7) is player_timelines(games, seed=7, extras=Extras.NONE)


def test_some_rows_can_be_read_alone(games):
    bucket = player_timelines(games).buckets[0]
    every = bucket.read("white", "ordinal")
    assert bucket.read("ordinal", rows=every["white"])["ordinal"].tolist() == every["ordinal"][every["white"]].tolist()


@pytest.mark.slow
def test_a_cluster_builds_and_exports_what_threads_do(games, tmp_path):
    def outputs(name):
        fresh = open_games(games.location.url)
        timelines = player_timelines(fresh)
        fresh.export(tmp_path / name, columns=["key", "white"])
        gc.collect()  # the copies that tasks send back must keep the scratch space alive
        return by_name(timelines, "key", "ordinal").to_dict(), sorted((tmp_path / name).read_text().splitlines())

    with scheduler("local", workers=2):
        on_cluster = outputs("cluster.csv")
    assert on_cluster == outputs("threads.csv")


def test_games_without_dates_or_names_say_so(tmp_path):
    with pytest.raises(NotEnoughDataError, match="has a full date"):
        player_timelines(stored(FRAME[:50].assign(time_precision="year"), tmp_path / "undated"))
    with pytest.raises(NotEnoughDataError, match="names a player"):
        player_timelines(stored(FRAME[:50].drop(columns=["white_key", "black_key"]), tmp_path / "anonymous"))


def test_pools_have_names():
    assert pool_name(pool_code("lichess", "blitz")) == "lichess blitz"
    assert pool_name(pool_code(None, None)) == "games of unknown speed"
