"""The rules of chess and Chess960, as steps for kernels.

A position is an immutable tuple of words, so it lives in registers and trying a move needs no undo. A move is one
integer. Castling is the king moving onto its own rook, which covers Chess960.
"""

from typing import NamedTuple

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.attacks import is_attacked
from chessdask.pgn.bits import at, highest_bit, lowest_bit, without_lowest
from chessdask.pgn.geometry import BETWEEN, BISHOP, KING, KNIGHT, ORIGINS, PAWN, QUEEN, ROOK, TARGETS

MAX_LEGAL_MOVES = 16 * 27  # room for any position with 16 pieces a side
ILLEGAL, AMBIGUOUS = -1, -2  # in place of a move
PROMOTIONS = (QUEEN, ROOK, BISHOP, KNIGHT)


class Position(NamedTuple):
    diagonal: int  # three bitboards that hold the bits of each piece's kind
    straight: int
    stepping: int
    ours: int  # the pieces of the side to move
    castling: int  # the kings and rooks that may still castle
    last_move: int  # the two squares between which a piece has just moved
    side: int
    promoted: int  # 0 while no pawn can have been promoted


def _both_back_ranks(files: int) -> int:
    return int(np.uint64(files | files << 56).view(np.int64))


START = Position(
    diagonal=_both_back_ranks(0b01101110),
    straight=_both_back_ranks(0b10011001),
    stepping=_both_back_ranks(0b01010010) | 0x00FF00000000FF00,
    ours=0xFFFF,
    castling=_both_back_ranks(0b10010001),
    last_move=0,
    side=0,
    promoted=0,
)
LAST_RANKS = _both_back_ranks(0xFF)
_THIRD_RANKS = 0x0000FF0000FF0000


@hot_step
def make_move(origin: int, target: int, kind: int, becomes: int) -> int:
    """`becomes` is `kind` unless a pawn is promoted."""
    return origin | target << 6 | kind << 12 | becomes << 15


@hot_step
def move_parts(move: int) -> tuple[int, int, int, int]:
    """The inverse of `make_move`."""
    return move & 63, move >> 6 & 63, move >> 12 & 7, move >> 15


@hot_step
def occupied(position: Position) -> int:
    return position.diagonal | position.straight | position.stepping


@hot_step
def _plane_masks(kind: int) -> tuple[int, int, int]:
    return -(kind & 1), -(kind >> 1 & 1), -(kind >> 2)


@hot_step
def our(position: Position, kind: int) -> int:
    """The bitboard of one kind of piece of the side to move."""
    diagonal, straight, stepping = _plane_masks(kind)
    others = (position.diagonal ^ diagonal) | (position.straight ^ straight) | (position.stepping ^ stepping)
    return position.ours & ~others


@hot_step
def kind_at(position: Position, square: int) -> int:
    """0 for an empty square."""
    return (
        (position.diagonal >> square & 1)
        | (position.straight >> square & 1) << 1
        | (position.stepping >> square & 1) << 2
    )


@hot_step
def targets(side: int, kind: int, origin: int) -> int:
    """Where a piece could move if nothing were in its way, castling aside."""
    return at(TARGETS, side << 9 | kind << 6 | origin)


@hot_step
def origins_of(position: Position, kind: int, target: int, captures: int) -> int:
    """The squares from which our `kind` could reach `target` if nothing were in its way."""
    return at(ORIGINS, (position.side << 9 | kind << 6 | target) << 1 | captures)


@hot_step
def is_clear(position: Position, origin: int, target: int) -> bool:
    return at(BETWEEN, origin << 6 | target) & occupied(position) == 0


@hot_step
def unblocked(position: Position, origins: int, target: int) -> int:
    """Those of `origins` with nothing between them and `target`."""
    clear = 0
    while origins:
        clear |= np.int64(is_clear(position, target, lowest_bit(origins))) << lowest_bit(origins)
        origins = without_lowest(origins)
    return clear


@hot_step
def we_attack(position: Position, squares: int) -> bool:
    """Whether the side to move attacks any of the squares."""
    diagonal, straight, stepping, ours, _, _, side, _ = position
    return is_attacked(squares, diagonal, straight, stepping, ours, side)


@hot_step
def can_take_king(position: Position) -> bool:
    """Whether the move that led here was illegal."""
    return we_attack(position, position.straight & position.stepping & ~position.ours)


@hot_step
def passed(position: Position) -> Position:
    """The same board with the other side to move."""
    diagonal, straight, stepping, ours, castling, _, side, promoted = position
    return Position(diagonal, straight, stepping, occupied(position) ^ ours, castling, 0, side ^ 1, promoted)


@hot_step
def in_check(position: Position) -> bool:
    return can_take_king(passed(position))


@hot_step
def with_piece(position: Position, emptied: int, placed: int, kind: int) -> Position:
    """Clear the squares `emptied`, and put our piece on the squares `placed`."""
    kept = ~(emptied | placed)
    diagonal, straight, stepping = _plane_masks(kind)
    return Position(
        position.diagonal & kept | placed & diagonal,
        position.straight & kept | placed & straight,
        position.stepping & kept | placed & stepping,
        position.ours & kept | placed,
        position.castling & kept,
        position.last_move,
        position.side,
        position.promoted,
    )


@hot_step
def is_castling(position: Position, move: int) -> bool:
    return position.ours >> move_parts(move)[1] & 1 != 0


@hot_step
def _castled_squares(king: int, rook: int) -> tuple[int, int]:
    first_square = king & 56
    return (first_square + 6, first_square + 5) if rook > king else (first_square + 2, first_square + 3)


@hot_step
def _en_passant(position: Position) -> int:
    """The square that a pawn has just passed, as a bitboard."""
    squares = position.last_move
    return squares >> 8 & squares << 8 & _THIRD_RANKS if squares & our(passed(position), PAWN) else 0


@hot_step
def after_plain_move(position: Position, left: int, reached: int, kind: int) -> Position:
    """For any move but castling, en passant and promotion. The squares are bitboards."""
    diagonal, straight, stepping, _, castling, _, side, promoted = with_piece(position, left, reached, kind)
    theirs = occupied(position) & ~(position.ours | reached)
    return Position(diagonal, straight, stepping, theirs, castling, left | reached, side ^ 1, promoted)


@step
def play(position: Position, move: int) -> Position:
    """The position after a legal move."""
    origin, target, kind, becomes = move_parts(move)
    if is_castling(position, move):
        king_target, rook_target = _castled_squares(origin, target)
        king_moved = with_piece(position, 1 << origin | 1 << target, 1 << king_target, KING)
        return passed(with_piece(king_moved, 0, 1 << rook_target, ROOK))
    if kind == PAWN and _en_passant(position) >> target & 1:
        position = with_piece(position, 1 << (target ^ 8), 0, PAWN)
    diagonal, straight, stepping, theirs, castling, last_move, side, promoted = after_plain_move(
        position, 1 << origin, 1 << target, becomes
    )
    return Position(diagonal, straight, stepping, theirs, castling, last_move, side, promoted | kind ^ becomes)


@step
def find_move(position: Position, kind: int, target: int, origins: int, promotion: int) -> tuple[int, Position]:
    """The one legal move of a `kind` from among `origins` to `target`, and the position after it.

    Gives ILLEGAL or AMBIGUOUS otherwise. Working back from the target needs no list of moves. Castling is not found.
    """
    found, after = ILLEGAL, position
    captures = (occupied(position) | _en_passant(position)) >> target & 1
    origins &= origins_of(position, kind, target, captures) & our(position, kind)
    origins = 0 if position.ours >> target & 1 else unblocked(position, origins, target)
    becomes = promotion if kind == PAWN and LAST_RANKS >> target & 1 else kind
    while origins and becomes:
        move = make_move(lowest_bit(origins), target, kind, becomes)
        tried = play(position, move)
        if not can_take_king(tried):
            if found != ILLEGAL:
                return AMBIGUOUS, position
            found, after = move, tried
        origins = without_lowest(origins)
    return found, after


@hot_step
def _span(one: int, other: int) -> int:
    return at(BETWEEN, one << 6 | other) | 1 << one | 1 << other


@step
def find_castling(position: Position, kingside: bool) -> tuple[int, Position]:
    """Like `find_move`, for castling on one side."""
    unmoved_king = position.castling & our(position, KING)
    queenside = unmoved_king - 1
    rooks = position.castling & our(position, ROOK) & (~queenside if kingside else queenside)
    if not (rooks and unmoved_king):
        return ILLEGAL, position
    king, rook = lowest_bit(unmoved_king), highest_bit(rooks)
    king_target, rook_target = _castled_squares(king, rook)
    kings_path = _span(king, king_target)
    others = with_piece(position, 1 << king | 1 << rook, 0, KING)
    if (kings_path | _span(rook, rook_target)) & occupied(others) or we_attack(passed(others), kings_path):
        return ILLEGAL, position
    move = make_move(king, rook, KING, KING)
    return move, play(position, move)


@step(_nrt=False)
def legal_moves(position: Position, moves: np.ndarray) -> np.int64:
    """Fill `moves`, of length MAX_LEGAL_MOVES, and give their number.

    They come by origin, then by target, then in the order of PROMOTIONS; castling is last, queenside first.
    """
    count = np.int64(0)
    pieces = position.ours
    while pieces:
        count = _add_moves_from(position, lowest_bit(pieces), moves, count)
        pieces = without_lowest(pieces)
    for side in range(2):
        move, _ = find_castling(position, side == 1)
        if move >= 0:
            moves[count] = move
            count += 1
    return count


@step(_nrt=False)
def can_escape_check(position: Position, scratch: np.ndarray) -> bool:
    """Whether the side in check has a legal move. Its king usually has one, which saves trying the other pieces."""
    king = our(position, KING)
    origin, others = lowest_bit(king), position.ours ^ king
    while not _add_moves_from(position, origin, scratch, np.int64(0)):
        if not others:
            return False
        origin, others = lowest_bit(others), without_lowest(others)
    return True


@step(_nrt=False)
def _add_moves_from(position: Position, origin: int, moves: np.ndarray, count: int) -> int:
    kind = kind_at(position, origin)
    squares = targets(position.side, kind, origin) & ~position.ours
    while squares:
        target = lowest_bit(squares)
        squares = without_lowest(squares)
        move, _ = find_move(position, kind, target, 1 << origin, np.int64(QUEEN))
        if move >= 0:
            promotes = move_parts(move)[3] != kind
            for choice in range(4 if promotes else 1):
                moves[count] = make_move(origin, target, kind, PROMOTIONS[choice]) if promotes else move
                count += 1
    return count
