"""Any player's inter-event series, game by game."""

import numpy as np
import pandas as pd

from chessdask.analyses.arguments import check_games_and_seed
from chessdask.analyses.bursts.histories import Histories
from chessdask.analyses.bursts.large_tables import line_texts
from chessdask.analyses.timelines import Extras, TimelineBucket, Timelines, player_timelines
from chessdask.engine.tasks import run
from chessdask.errors import ChessdaskError
from chessdask.pgn.schema import SECOND
from chessdask.store.games import Games
from chessdask.store.line_ids import check_depth


def player_series(games: Games, player: str | int, depth: int = 4, seed: int = 0) -> pd.DataFrame:
    """One row for each of a player's selected, fully dated games, in order of play.

    `player` is a name, an account or a `player_id` from the table of players. A name that is used on two sites gives
    both accounts, one after the other. Timelines are kept with `games`, so further players come quickly.

    - `player_id`, `player`, `time`, `white`, and `moves`: the game's line, or null if it has none
    - `favourite`: whether that is the player's most played line, which makes the game an event
    - `own_time`, `ordinal`: its number among all the player's games, and among all the database's games with a line
    - `own_gap`, `database_gap`: the time since the previous event on each of those clocks; null unless an event
    - `real_gap`: seconds since the player's previous game; null across missing months or a change of precision

    Games of one day are in order of rounds here but at random in the database, so sort by `ordinal` for its series.
    """
    check_games_and_seed(games, seed)
    check_depth(depth)
    ids = games.player_ids([player]) if isinstance(player, str) else np.array([int(player) % 2**64], np.uint64)
    series = series_of(player_timelines(games, seed, depth, Extras.NAMES), ids)
    if series.empty:
        raise ChessdaskError(f"No fully dated game of {player!r} is selected. `games.players(search=...)` lists names.")
    return series


def series_of(timelines: Timelines, ids: np.ndarray) -> pd.DataFrame:
    """The rows of `player_series` for a few players. It is empty if none has a game."""
    items = [(bucket, player) for player in ids if (bucket := timelines.bucket_of(player))]
    frames = [frame for frame in run(_series_in, items, "Reading players' series") if frame is not None]
    if not frames:
        return pd.DataFrame()
    series = pd.concat(frames, ignore_index=True)
    lines, has_line = series["moves"].to_numpy(), series["ordinal"].notna().to_numpy()
    distinct, numbered = np.unique(lines[has_line], return_inverse=True)
    texts = np.full(len(series), None)
    texts[has_line] = line_texts(timelines.moves(distinct)).to_numpy(zero_copy_only=False)[numbered]
    return series.assign(moves=pd.array(texts, "string"))


def _series_in(item: tuple[TimelineBucket, np.uint64]) -> pd.DataFrame | None:
    """One player's rows, with the line's id in place of its moves."""
    bucket, player = item
    history = Histories.of_ids(bucket, np.array([player]))
    if not len(history.ids):
        return None
    rows, real = history.rows, history.real_times()
    series = pd.DataFrame(
        {
            "player_id": player,
            "player": bucket.names(history.ids)[0].as_py(),
            "time": pd.to_datetime(SECOND * rows["second"], unit="ms", utc=True),
            "white": rows["white"],
            "moves": rows["line"],
            "favourite": history.on_favourite,
            "own_time": np.arange(len(rows["second"])),
            "ordinal": pd.arrays.IntegerArray(rows["ordinal"], mask=rows["ordinal"] < 0),
        }
    )
    events = series[series["favourite"]]
    series["own_gap"] = events["own_time"].astype("Int64").diff()
    series["database_gap"] = events["ordinal"].sort_values().diff()
    real_gaps = pd.Series(real.ticks * real.unit_seconds, dtype="Int64").diff()
    series["real_gap"] = real_gaps.drop(real.run_offsets[:-1])
    return series[rows["selected"]]
