"""Playing a game's plies, from their meanings to their codes."""

from typing import NamedTuple

import numpy as np

from chessdask.jit import hot_step, section, step
from chessdask.pgn.bits import at, count_bits, lowest_bit, never_inline, put
from chessdask.pgn.board import (
    AMBIGUOUS,
    ILLEGAL,
    MAX_LEGAL_MOVES,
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
from chessdask.pgn.limits import MAX_PLIES
from chessdask.pgn.move_codes import encode, is_crowded, plain_code
from chessdask.pgn.schema import Flag
from chessdask.pgn.tokens import CASTLING, NULL_MOVE, OTHER_MOVE, PLAIN_MOVE, TYPE_MASK, UNREADABLE, move_details

_LANES = 8  # words in the widest vector
_ROW = MAX_PLIES + _LANES
_ILLEGAL_MOVE, _AMBIGUOUS_MOVE = int(Flag.ILLEGAL_MOVE), int(Flag.AMBIGUOUS_MOVE)
_NULL_MOVE, _UNREADABLE_MOVE = int(Flag.NULL_MOVE), int(Flag.UNREADABLE_MOVE)


class Workbench(NamedTuple):
    """Room for replaying one game of up to MAX_PLIES."""

    boards: np.ndarray  # the first four fields of the position after each ply, as four rows end to end
    legal_moves: np.ndarray


def new_workbench() -> Workbench:
    return Workbench(np.zeros(4 * _ROW, np.int64), np.empty(MAX_LEGAL_MOVES, np.int64))


@step(_nrt=False)
def replay(position: Position, meanings: np.ndarray, codes: np.ndarray, bench: Workbench) -> tuple[np.int64, int]:
    """Write each ply's code up to the first defect. Give the number written, and that defect's flag or 0."""
    never_inline()
    plies, defect = _play(position, meanings, codes, bench)
    safe_plies = _plies_with_safe_kings(bench.boards, plies, position.side)
    return safe_plies, _ILLEGAL_MOVE if safe_plies < plies else defect


@section
def _play(position: Position, meanings: np.ndarray, codes: np.ndarray, bench: Workbench) -> tuple[np.int64, int]:
    """As `replay`, except that a plain move may leave its king in check."""
    ply = np.int64(0)
    while True:
        if not (is_crowded(position) or is_crowded(passed(position))):
            ply, position = _play_plain_moves(position, meanings, ply, codes, bench.boards)
        if ply == len(meanings):
            return ply, 0
        move, after = _resolve(position, at(meanings, ply))
        if move < 0:
            return ply, _defect(at(meanings, ply), move)
        codes[ply] = encode(position, move, bench.legal_moves)
        _note_board(after, ply, bench.boards)
        ply, position = ply + 1, after


@step(_nrt=False)
def _play_plain_moves(
    position: Position, meanings: np.ndarray, ply: int, codes: np.ndarray, boards: np.ndarray
) -> tuple[int, Position]:
    """The inner loop: play for as long as just one piece can make each move. Give the next ply and its position."""
    never_inline()
    while ply < len(meanings):
        meaning = at(meanings, ply)
        if meaning & TYPE_MASK != PLAIN_MOVE:
            break
        kind, target, origins, _ = move_details(meaning)
        pieces = our(position, kind)
        pushers, takers = origins_of(position, kind, target, 0), origins_of(position, kind, target, 1)
        # Whether it captures is checked afterwards, so that the next ply need not wait for that.
        origins = pieces & (origins & (pushers | takers))
        if count_bits(origins) != 1:
            origins = unblocked(position, origins, target)
            if count_bits(origins) != 1:
                break
        origin = lowest_bit(origins)
        reached = 1 << target
        able = takers if occupied(position) & reached else pushers
        if position.ours & reached or not (origins & able and is_clear(position, target, origin)):
            break
        put(codes, ply, plain_code(position.side, kind, pieces, origin, target))
        position = after_plain_move(position, origins, reached, kind)
        _note_board(position, ply, boards)
        ply += 1
    return ply, position


@hot_step
def _note_board(position: Position, ply: int, boards: np.ndarray) -> None:
    for field in range(4):
        put(boards, field * _ROW + ply, position[:4][field])


@hot_step
def _noted_board(ply: int, side: int, boards: np.ndarray) -> Position:
    diagonal, straight = at(boards, ply), at(boards, _ROW + ply)
    return Position(diagonal, straight, at(boards, 2 * _ROW + ply), at(boards, 3 * _ROW + ply), 0, 0, side, 0)


@step(_nrt=False)
def _plies_with_safe_kings(boards: np.ndarray, plies: int, first_side: int) -> int:
    """The first ply that left its king in check, else `plies`. Tested together, plies take a vector's lane each."""
    never_inline()
    first = plies
    for ply in range(plies + -plies % _LANES):  # the boards past the last are stale, and cannot lower the answer
        after = _noted_board(ply, (first_side + ply + 1) & 1, boards)
        first = min(first, ply if can_take_king(after) else plies)
    return first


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
