"""A few main lines, so that the top of the synthetic tree looks like chess."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from chessdask.pgn.notation import parse_line

# The weights are invented, not measured.
MAIN_LINES = {
    "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7": 35,
    "e4 e5 Nf3 Nc6 Bb5 Nf6 O-O Nxe4": 15,
    "e4 e5 Nf3 Nc6 Bc4 Bc5 c3 Nf6": 30,
    "e4 e5 Nf3 Nc6 Bc4 Nf6 d3 Be7": 20,
    "e4 e5 Nf3 Nc6 d4 exd4 Nxd4 Nf6": 25,
    "e4 e5 Nf3 Nc6 Nc3 Nf6 Bb5 Bb4": 10,
    "e4 e5 Nf3 d6 d4 exd4 Nxd4 Nf6": 20,
    "e4 e5 Nf3 Nf6 Nxe5 d6 Nf3 Nxe4": 18,
    "e4 e5 Bc4 Nf6 d3 c6": 14,
    "e4 e5 f4 exf4 Nf3 g5": 12,
    "e4 e5 Nc3 Nf6 f4 d5": 10,
    "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6": 40,
    "e4 c5 Nf3 Nc6 d4 cxd4 Nxd4 g6": 25,
    "e4 c5 Nf3 Nc6 Bb5 g6": 10,
    "e4 c5 Nf3 e6 d4 cxd4 Nxd4 Nc6": 22,
    "e4 c5 Nc3 Nc6 g3 g6": 16,
    "e4 c5 c3 Nf6 e5 Nd5": 12,
    "e4 e6 d4 d5 Nc3 Bb4 e5 c5": 24,
    "e4 e6 d4 d5 e5 c5 c3 Nc6": 20,
    "e4 e6 Nf3 d5 exd5 exd5": 16,
    "e4 c6 d4 d5 e5 Bf5 Nf3 e6": 22,
    "e4 c6 d4 d5 Nc3 dxe4 Nxe4 Bf5": 14,
    "e4 c6 Nf3 d5 Nc3 Bg4": 10,
    "e4 d5 exd5 Qxd5 Nc3 Qa5": 30,
    "e4 d5 exd5 Nf6 d4 Nxd5": 8,
    "e4 d6 d4 Nf6 Nc3 g6": 18,
    "e4 g6 d4 Bg7 Nc3 d6": 14,
    "e4 Nf6 e5 Nd5 d4 d6": 10,
    "d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7": 32,
    "d4 d5 c4 c6 Nf3 Nf6 Nc3 dxc4": 26,
    "d4 d5 c4 dxc4 Nf3 Nf6": 12,
    "d4 d5 Bf4 Nf6 e3 c5": 24,
    "d4 d5 Nf3 Nf6 e3 e6": 24,
    "d4 Nf6 c4 e6 Nc3 Bb4 e3 O-O": 26,
    "d4 Nf6 c4 e6 Nf3 b6 g3 Bb7": 18,
    "d4 Nf6 c4 g6 Nc3 Bg7 e4 d6": 26,
    "d4 Nf6 c4 g6 Nc3 d5 cxd5 Nxd5": 10,
    "d4 Nf6 c4 c5 d5 b5": 9,
    "d4 Nf6 Nf3 g6 Bf4 Bg7": 18,
    "d4 Nf6 Bg5 Ne4 Bf4 c5": 7,
    "d4 e6 c4 Nf6 Nc3 Bb4": 16,
    "d4 f5 g3 Nf6 Bg2 g6": 10,
    "Nf3 d5 g3 Nf6 Bg2 c6": 24,
    "Nf3 Nf6 c4 g6 Nc3 Bg7": 20,
    "Nf3 c5 c4 Nc6": 8,
    "c4 e5 Nc3 Nf6 g3 d5": 20,
    "c4 Nf6 Nc3 e6 e4 d5": 14,
    "c4 c5 Nc3 Nc6 g3 g6": 10,
    "b3 e5 Bb2 Nc6 e3 Nf6": 12,
    "g3 d5 Bg2 Nf6": 12,
    "f4 d5 Nf3 g6": 10,
}
_STAYS_IN_BOOK = 0.93  # at each ply


class Book(NamedTuple):
    """A tree whose root is node 0. The children of node n are `first_child[n]` up to `first_child[n + 1]`."""

    first_child: np.ndarray
    move: np.ndarray  # the code of the move that leads to each node
    chance: np.ndarray  # of that move, given the parent; the children leave over the chance of leaving the book


@cache
def opening_book() -> Book:
    weights: Counter[bytes] = Counter()
    for text, weight in MAIN_LINES.items():
        moves = parse_line(text)
        weights.update({moves[:depth]: weight for depth in range(len(moves) + 1)})
    lines = sorted(weights, key=lambda line: (len(line), line))
    children = Counter(line[:-1] for line in lines[1:])
    return Book(
        np.cumsum([1, *(children[line] for line in lines)]),
        np.array([0, *(line[-1] for line in lines[1:])]),
        np.array([_STAYS_IN_BOOK * weights[line] / weights[line[:-1]] for line in lines]),
    )
