"""Small datasets whose players' habits are known."""

import numpy as np
import pandas as pd

from tests.datasets import make_dataset

FAVOURITE = "e4 e5 Nf3 Nc6"
OTHERS = [f"{first} {reply} h3 h6" for first in ("a3", "b3", "c4", "d4", "g3") for reply in ("a6", "b6", "c5", "d5")]


def account(name, times, white, on_favourite, rng):
    """One player's games, against opponents who are not named."""
    moves = np.where(on_favourite, FAVOURITE, rng.choice(OTHERS, len(times)))
    sides = {"white": np.where(white, name, None), "black": np.where(white, None, name)}
    return pd.DataFrame({**sides, "time": 1_700_000_000 + np.asarray(times, np.int64), "moves": moves})


def poisson_player(name, rng, games=600):
    times = rng.uniform(0, 5e6, games)
    return account(name, times, rng.random(games) < 0.5, rng.random(games) < 0.25, rng)


def calendar_player(name, rng, games=240):
    """Plays in sessions and in long runs of one colour, and has the favourite mostly as White, but with no memory."""
    times = rng.choice(rng.uniform(0, 5e6, 12), games) + rng.uniform(0, 2e4, games)
    white = np.cumsum(rng.random(games) < 0.1) % 2 == 0
    return account(name, np.sort(times), white, rng.random(games) < np.where(white, 0.45, 0.12), rng)


def bursty_player(name, rng, games=600):
    """Plays at random times, but has the favourite in spells."""
    in_spell = np.arange(games) % 120 < 30
    times = np.sort(rng.uniform(0, 5e6, games))
    return account(name, times, rng.random(games) < 0.5, rng.random(games) < np.where(in_spell, 0.8, 0.01), rng)


def dataset_of(folder, accounts, parts=1):
    return make_dataset(folder, parts, **pd.concat(accounts, ignore_index=True))


def untidy_games(seed=0, count=6000):
    """Columns with ties, rounds, both precisions, a missing month, partial dates, short games and unknown players."""
    rng = np.random.default_rng(seed)
    names, activity = (
        [None, *(f"Player {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX")],
        1 / np.arange(1, 26) ** 1.5,
    )
    days = rng.choice([*range(50), *range(130, 200)], count)
    precision = rng.choice(["second", "day", "year"], count, p=[0.5, 0.47, 0.03])
    seconds = np.where(precision == "second", rng.integers(0, 200, count) * 300, 0)
    lines = [f"{FAVOURITE} Bb5 a6 Ba4 Nf6 O-O {ninth}" for ninth in ("Be7", "b5")] + ["e4", *OTHERS]
    popularity = 1 / np.arange(1, len(lines) + 1) ** 1.3
    return {
        **{side: rng.choice(names, count, p=np.roll(activity, 3) / activity.sum()) for side in ("white", "black")},
        "time": (19_000 + days) * 86_400 + seconds,
        "time_precision": precision,
        "round": rng.choice([None, "1", "2.9", "2.10", "10"], count),
        "moves": rng.choice(lines, count, p=popularity / popularity.sum()),
        "variant": rng.choice(["standard", "atomic"], count, p=[0.97, 0.03]),
        "speed": rng.choice(["blitz", "rapid"], count),
    }
