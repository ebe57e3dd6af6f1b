"""Random permutations that can be evaluated at any position, so that a shuffle needs neither a sort nor one memory."""

import math

import numpy as np

from chessdask.hashing import mix
from chessdask.jit import hot_step, kernel

_ROUNDS = 6
_NARROWEST_GRID = 4  # a few rounds do not mix a narrower one


def shuffled_positions(positions: range, bounds: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each of some positions goes when every group, `bounds[i]` to `bounds[i + 1]`, is shuffled in itself.

    A group's permutation depends only on its size and on `keys[i]`, a 64-bit hash.
    """
    if positions and not (
        bounds[0] <= positions.start and positions.stop <= bounds[-1] and len(keys) >= len(bounds) - 1
    ):
        raise IndexError(f"the groups do not cover {positions}")
    bounds, keys = np.require(bounds, np.int64, ["C", "W"]), np.require(keys, np.uint64, ["C", "W"])
    return _shuffled_positions(positions.start, positions.stop, bounds, keys)


@kernel
def _shuffled_positions(start: int, stop: int, bounds: np.ndarray, keys: np.ndarray) -> np.ndarray:
    targets = np.empty(stop - start, np.int64)
    for group in range(len(bounds) - 1):
        first, size = bounds[group], bounds[group + 1] - bounds[group]
        side = max(int(math.sqrt(size)) + 1, _NARROWEST_GRID)
        for position in range(max(first, start), min(first + size, stop)):
            cell = _scramble(position - first, side, keys[group]) if size > 1 else 0
            while cell >= size:  # following the cycle past the grid's spare cells keeps the map one-to-one
                cell = _scramble(cell, side, keys[group])
            targets[position - start] = first + cell
    return targets


@hot_step
def _scramble(cell: int, side: int, key: np.uint64) -> int:
    """A Feistel network on a square grid: each round turns every column by its own random amount, then transposes."""
    row, column = divmod(cell, side)
    for turn in range(_ROUNDS):
        draw = mix(key + np.uint64(column * _ROUNDS + turn)) >> np.uint64(32)
        turned = row + int(np.int64((draw * np.uint64(side)) >> np.uint64(32)))
        row, column = column, turned - side if turned >= side else turned
    return row * side + column
