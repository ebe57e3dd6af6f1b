"""Playing a game's plies, from their meanings to their codes."""

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.bits import at, count_bits, lowest_bit, never_inline, put
from chessdask.pgn.board import (
    AMBIGUOUS,
    ILLEGAL,
    START,
    Position,
    after_plain_move,
    can_take_king,
    find_castling,
    find_move,
    is_clear,
    kind_at,
    occupied,
    origins_of,
    our,
    passed,
    unblocked,
)
from chessdask.pgn.geometry import KING, ROOK
from chessdask.pgn.move_codes import encode, is_crowded, plain_code
from chessdask.pgn.schema import Flag
from chessdask.pgn.tokens import CASTLING, NULL_MOVE, OTHER_MOVE, PLAIN_MOVE, TYPE_MASK, UNREADABLE, move_details

_ILLEGAL_MOVE, _AMBIGUOUS_MOVE = int(Flag.ILLEGAL_MOVE), int(Flag.AMBIGUOUS_MOVE)
_NULL_MOVE, _UNREADABLE_MOVE = int(Flag.NULL_MOVE), int(Flag.UNREADABLE_MOVE)


@step(_nrt=False)
def replay(position: Position, meanings: np.ndarray, codes: np.ndarray, scratch: np.ndarray) -> tuple[np.int64, int]:
    """Write each ply's code up to the first defect. Give the number written, and that defect's flag or 0."""
    never_inline()
    ply = np.int64(0)
    while True:
        if not (is_crowded(position) or is_crowded(passed(position))):
            ply, position, is_legal = _play_plain_moves(position, meanings, ply, codes)
            if not is_legal:
                return ply, _ILLEGAL_MOVE
        if ply == len(meanings):
            return ply, 0
        move, after = _resolve(position, at(meanings, ply))
        if move < 0:
            return ply, _defect(at(meanings, ply), move)
        codes[ply] = encode(position, move, scratch)
        ply, position = ply + 1, after


@step(_nrt=False)
def _play_plain_moves(
    position: Position, meanings: np.ndarray, ply: int, codes: np.ndarray
) -> tuple[int, Position, bool]:
    """The inner loop, small enough to stay in registers: play for as long as just one piece can make each move.

    Gives the first ply that it did not take, the position before it, and false if that ply is sure to be illegal.
    """
    never_inline()
    while ply < len(meanings):
        meaning = at(meanings, ply)
        kind, target, origins, _ = move_details(meaning)
        # Whether it captures is checked afterwards, so that the next ply need not wait for that lookup.
        pieces = our(position, kind)
        origins = pieces & (origins & (origins_of(position, kind, target, 0) | origins_of(position, kind, target, 1)))
        if meaning & TYPE_MASK != PLAIN_MOVE or position.ours >> target & 1:
            break
        if count_bits(origins) != 1:
            origins = unblocked(position, origins, target)
            if count_bits(origins) != 1:
                break
        origin = lowest_bit(origins)
        captures = occupied(position) >> target & 1
        if not (origins & origins_of(position, kind, target, captures) and is_clear(position, target, origin)):
            break
        put(codes, ply, plain_code(position.side, kind, pieces, origin, target))
        position = after_plain_move(position, origin, target, kind)
        if can_take_king(position):
            return ply, START, False
        ply += 1
    return ply, position, True


@hot_step
def _resolve(position: Position, meaning: int) -> tuple[int, Position]:
    """The move that any meaning names here, and the position after it; as `find_move`."""
    kind, target, origins, promotion = move_details(meaning)
    if meaning & TYPE_MASK == CASTLING:
        return find_castling(position, kind == 1)
    if meaning & TYPE_MASK > OTHER_MOVE:
        return ILLEGAL, position
    if count_bits(origins) == 1:
        origin = lowest_bit(origins)
        if _spells_castling(position, origin, target):
            return find_castling(position, target > origin)
        kind = kind or kind_at(position, origin)
    return find_move(position, kind, target, origins, promotion)


@hot_step
def _spells_castling(position: Position, origin: int, target: int) -> bool:
    """UCI writes e1g1, or in Chess960 the king taking its own rook."""
    is_our_king, onto_rook = our(position, KING) >> origin & 1 != 0, our(position, ROOK) >> target & 1 != 0
    return is_our_king and origin >> 3 == target >> 3 and (onto_rook or abs(target - origin) == 2)


@hot_step
def _defect(meaning: int, failure: int) -> int:
    if meaning & TYPE_MASK == UNREADABLE:
        return _UNREADABLE_MOVE
    if meaning & TYPE_MASK == NULL_MOVE:
        return _NULL_MOVE
    return _AMBIGUOUS_MOVE if failure == AMBIGUOUS else _ILLEGAL_MOVE
