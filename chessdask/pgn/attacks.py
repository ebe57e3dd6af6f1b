"""Whether squares are attacked, in shifts and masks alone, so that a loop over positions compiles to vectors."""

import numpy as np

from chessdask.jit import hot_step
from chessdask.pgn.bits import shift_down
from chessdask.pgn.geometry import BLACK, FILES

_NOT_A_FILE, _NOT_H_FILE, _ANY_FILE = ~FILES[0], ~FILES[7], np.int64(-1)
_EAST, _NORTH_WEST, _NORTH, _NORTH_EAST = np.array([1, 7, 8, 9])  # what one step adds to a square's number


@hot_step
def is_attacked(squares: int, diagonal: int, straight: int, stepping: int, attackers: int, side: int) -> bool:
    """Whether `attackers`, the pieces of `side`, attack any of `squares`. The three planes are a Position's."""
    empty = ~(diagonal | straight | stepping)
    diagonals = _in_sight(squares, empty, _NORTH_EAST, _NOT_A_FILE, _NOT_H_FILE)
    diagonals |= _in_sight(squares, empty, _NORTH_WEST, _NOT_H_FILE, _NOT_A_FILE)
    straights = _in_sight(squares, empty, _EAST, _NOT_A_FILE, _NOT_H_FILE)
    straights |= _in_sight(squares, empty, _NORTH, _ANY_FILE, _ANY_FILE)
    sliders = diagonals & diagonal | straights & straight

    east, west = _east_of(squares), _west_of(squares)
    beside, two_aside = east | west, _east_of(east) | _west_of(west)
    knights = _above_and_below(beside, 2 * _NORTH) | _above_and_below(two_aside, _NORTH)
    kings = beside | _above_and_below(beside | squares, _NORTH)
    pawns = beside << _NORTH if side == BLACK else shift_down(beside, _NORTH)
    steppers = knights & diagonal | kings & straight | pawns & ~(diagonal | straight)
    return (sliders & ~stepping | steppers & stepping) & attackers != 0


@hot_step
def _in_sight(squares: int, empty: int, step: int, onward_files: int, backward_files: int) -> int:
    """What is seen from `squares` both ways along a line. A step that lands off the given files has left the board.

    This is a Kogge-Stone fill: each round doubles the distance covered.
    """
    onward = backward = squares
    open_onward, open_backward = empty & onward_files, empty & backward_files
    for doublings in range(3):
        jump = step << doublings
        onward |= open_onward & onward << jump
        backward |= open_backward & shift_down(backward, jump)
        open_onward &= open_onward << jump
        open_backward &= shift_down(open_backward, jump)
    return onward << step & onward_files | shift_down(backward, step) & backward_files


@hot_step
def _east_of(squares: int) -> int:
    return squares << _EAST & _NOT_A_FILE


@hot_step
def _west_of(squares: int) -> int:
    return shift_down(squares, _EAST) & _NOT_H_FILE


@hot_step
def _above_and_below(squares: int, distance: int) -> int:
    return squares << distance | shift_down(squares, distance)
