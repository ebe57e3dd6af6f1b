"""Games with everything that makes ordering hard, and their order worked out slowly in pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa

from chessdask.hashing import salted
from chessdask.store.writing import write_dataset

DAYS = pd.to_datetime(["1950-06-01", "2020-01-30", "2020-01-31", "2020-02-01", "2020-04-02", "2020-06-09"], utc=True)
ROUNDS = {None: (0, 0), "?": (0, 0), "2": (2, 0), "2.9": (2, 9), "2.10": (2, 10), "10": (10, 0)}


def muddled_games(count, seed=0):
    """Many ties, partial dates, variants, short games, unknown players, self-play and a bot. Moves are any bytes."""
    rng = np.random.default_rng(seed)

    def pick(*values):
        return [values[index] for index in rng.integers(len(values), size=count)]

    games = pd.DataFrame({"key": rng.integers(2**64, size=count, dtype=np.uint64)})
    games["time_precision"] = pick("second", "second", "second", "day", "day", "month", None)
    seconds = pd.to_timedelta(rng.integers(40, size=count) * (games.time_precision == "second"), unit="s")
    games["time"] = (DAYS[rng.integers(len(DAYS), size=count)] + seconds).where(games.time_precision.notna())
    games["end_time"] = games.time + pd.to_timedelta(pick(None, None, 60, 90), unit="s")
    games["duration"] = pd.array(pick(None, 30, 500), "Int32")
    games["round"] = pick(*ROUNDS)
    games["moves"] = [bytes(rng.choice([0, 1, 200], rng.integers(36), p=[0.8, 0.15, 0.05]).tolist()) for _ in games.key]
    games["plies"] = games.moves.map(len)
    games["variant"] = pick(*["standard"] * 9, "chess960")
    games["result"] = pick("1-0", "0-1", "1/2-1/2", "*")
    games["site"], games["speed"] = pick("lichess", None), pick("blitz", "bullet", None)
    for side in ("white", "black"):
        names = pd.Series(pick(None, *["Busy"] * 9, "BUSY", "Robot", *(f"Player{number}" for number in range(30))))
        games[side], games[f"{side}_key"] = names, names.str.lower()
        games[f"{side}_title"] = names.map({"Robot": "BOT", "Player1": "GM", "Player2": "IM"})
        games[f"{side}_rating"] = pd.array(pick(None, *range(1500, 2500, 100)), "Int16")
        games[f"{side}_rating_change"] = pd.array(pick(None, -5, 7), "Int16")
    return games


def stored(games, folder, parts=3):
    """The games as a dataset, dealt at random into some parts."""
    table = pa.Table.from_pandas(games.sample(frac=1, random_state=parts), preserve_index=False)
    return write_dataset(table.take, np.array_split(np.arange(len(table)), parts), folder, "muddled")


def in_time_order(games, seed):
    dated = games[games.time_precision.isin(["day", "second"])]
    return dated.assign(draw=salted(dated.key.to_numpy(), seed)).sort_values(["time", "draw"], ignore_index=True)


def with_lines(games, depth):
    lined = games[(games.variant == "standard") & (games.plies >= depth)]
    return lined.assign(opening=[moves[:depth].hex() for moves in lined.moves], ordinal=range(len(lined)))


def gathered(pieces, *names):
    return pd.concat([pd.DataFrame(piece.read(*names)) for piece in pieces], ignore_index=True)
