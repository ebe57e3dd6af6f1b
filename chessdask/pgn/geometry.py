"""Where pieces move on an empty board. Squares run from a1 = 0 to h8 = 63, and a bitboard has a bit for each."""

from collections.abc import Iterable, Iterator

import numpy as np

WHITE, BLACK = 0, 1

# A kind's three bits are the planes of a Position: diagonal, straight, and "steps rather than slides".
BISHOP, ROOK, QUEEN, PAWN, KNIGHT, KING = 1, 2, 3, 4, 5, 6
PIECE_LETTERS = " BRQPNK"

_DIAGONALS = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
_STRAIGHTS = [(1, 0), (-1, 0), (0, 1), (0, -1)]
_JUMPS = [(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]


def _ray(square: int, direction: tuple[int, int], length: int = 7) -> Iterator[int]:
    for distance in range(1, length + 1):
        file, rank = square % 8 + distance * direction[0], square // 8 + distance * direction[1]
        if not (0 <= file < 8 and 0 <= rank < 8):
            return
        yield 8 * rank + file


def _bitboards(square_sets: Iterable[Iterable[int]]) -> np.ndarray:
    return np.array([sum(1 << square for square in squares) for squares in square_sets], np.uint64).view(np.int64)


def _reach(directions: list[tuple[int, int]], length: int) -> np.ndarray:
    return _bitboards([target for way in directions for target in _ray(square, way, length)] for square in range(64))


def _pushes(forward: int, home_rank: int) -> np.ndarray:
    return _bitboards(_ray(square, (0, forward), 2 if square // 8 == home_rank else 1) for square in range(64))


def _reversed(targets: np.ndarray) -> np.ndarray:
    reached = targets.tolist()
    return _bitboards([origin for origin in range(64) if reached[origin] >> target & 1] for target in range(64))


def _between() -> np.ndarray:
    table = np.zeros((64, 64), np.uint64)
    for origin in range(64):
        for direction in _DIAGONALS + _STRAIGHTS:
            passed = 0
            for target in _ray(origin, direction):
                table[origin, target] = passed
                passed |= 1 << target
    return table.view(np.int64).ravel()


_PIECE_TARGETS = {
    BISHOP: _reach(_DIAGONALS, 7),
    ROOK: _reach(_STRAIGHTS, 7),
    QUEEN: _reach(_DIAGONALS + _STRAIGHTS, 7),
    KNIGHT: _reach(_JUMPS, 1),
    KING: _reach(_DIAGONALS + _STRAIGHTS, 1),
}
_PAWN_CAPTURES = [_reach([(-1, 1), (1, 1)], 1), _reach([(-1, -1), (1, -1)], 1)]
_PAWN_PUSHES = [_pushes(1, 1), _pushes(-1, 6)]


def _by_side_and_kind(pawns: list[np.ndarray]) -> np.ndarray:
    table = np.zeros((2, 8, 64), np.int64)
    table[:, PAWN] = pawns
    for kind, targets in _PIECE_TARGETS.items():
        table[:, kind] = targets
    return table


# Indexed by 512 * side + 64 * kind + square.
TARGETS = _by_side_and_kind([_PAWN_CAPTURES[side] | _PAWN_PUSHES[side] for side in (WHITE, BLACK)]).ravel()

# Where a piece can come from: at twice the index of its target in TARGETS, plus 1 if it captures.
ORIGINS = np.stack(
    [_by_side_and_kind(list(map(_reversed, _PAWN_PUSHES))), _by_side_and_kind(_PAWN_CAPTURES[::-1])], axis=-1
).ravel()

BETWEEN = _between()  # by 64 * one square + another; empty unless they share a line
FILES = _bitboards(range(file, 64, 8) for file in range(8))
RANKS = _bitboards(range(8 * rank, 8 * rank + 8) for rank in range(8))
