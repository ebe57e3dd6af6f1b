"""Games whose openings have a known cause: fixed repertoires with turnover of players, or planted memory."""

import numpy as np

from chessdask.models.growth.simulation import cattuto
from tests.datasets import make_dataset

PLIES, CHOICES = 4, 4


def turnover(games, seed, players=300, active=30, habits=("white", "black")):
    """Players join and leave. The sides in `habits` draw each move from the player's fixed odds in that position."""
    random = np.random.default_rng(seed)
    first_active = np.arange(games) * (players - active) // games
    sides = {side: first_active + random.integers(active, size=games) for side in ("white", "black")}
    lines = np.zeros(games, np.int64)
    for ply in range(PLIES):
        side = "black" if ply % 2 else "white"
        odds = random.dirichlet(np.full(CHOICES, 0.2), (players if side in habits else 1, CHOICES**ply))
        odds = np.broadcast_to(odds, (players, CHOICES**ply, CHOICES))
        lines = lines * CHOICES + (odds[sides[side], lines].cumsum(axis=1)[:, :-1] < random.random((games, 1))).sum(1)
    return {**sides, "lines": lines}


def with_fashion(population, seed, share=1.0, plies=PLIES):
    """In a share of the games, the last `plies` plies follow Cattuto's model instead."""
    lines, random = population["lines"], np.random.default_rng(seed)
    copied = cattuto(len(lines), p=0.02, tau_c=5, n0=50, seed=seed)
    fashion = random.integers(CHOICES**plies, size=copied.max() + 1)[copied]
    followed = random.random(len(lines)) < share
    return population | {"lines": np.where(followed, lines - lines % CHOICES**plies + fashion, lines)}


def dataset(folder, population, parts=1, **columns):
    spelled = [bytes(1 + line // CHOICES**ply % CHOICES for ply in reversed(range(PLIES))) for line in range(256)]
    made = {side: [f"player {number}" for number in population[side]] for side in ("white", "black")}
    made["moves"] = [spelled[line] for line in population["lines"]]
    return make_dataset(folder, parts, **made | columns)
