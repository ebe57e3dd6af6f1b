"""One byte for each move. A code depends only on the move and the position, so equal prefixes are equal lines.

The code says which kind of piece moves, which one of that kind (counting from a1), and to which of its empty-board
targets (likewise). That fits a byte while the side to move has at most 8 pawns and 2 of each piece. With more, as
after some promotions, the code is the move's place in `legal_moves`.
"""

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.bits import at, bits_below, count_bits, lowest_bit
from chessdask.pgn.board import (
    ILLEGAL,
    PROMOTIONS,
    Position,
    find_castling,
    find_move,
    is_castling,
    legal_moves,
    move_parts,
    our,
    play,
    targets,
)
from chessdask.pgn.geometry import KING, PAWN, TARGETS

# By kind: none, bishop, rook, queen, pawn, knight, king.
_MOST_PIECES = np.array([0, 2, 2, 2, 8, 2, 1])
_CODES_PER_PIECE = np.array([0, 13, 14, 27, 12, 8, 10])
_FIRST_CODE = np.concatenate([[0], np.cumsum(_MOST_PIECES * _CODES_PER_PIECE)])
_KIND_OF_CODE = np.repeat(np.arange(7), _MOST_PIECES * _CODES_PER_PIECE)
_PIECE_OF_CODE, _CHOICE_OF_CODE = np.divmod(
    np.arange(_FIRST_CODE[-1]) - _FIRST_CODE[_KIND_OF_CODE], _CODES_PER_PIECE[_KIND_OF_CODE]
)
_QUEENSIDE_CODE = int(_FIRST_CODE[KING]) + 8  # and kingside is the next

# A pawn about to promote has at most 3 targets, and each choice of piece takes the next 3 codes.
_PROMOTION_SHIFT = np.array([3 * PROMOTIONS.index(kind) if kind in PROMOTIONS else 0 for kind in range(7)])

_MOST_TARGETS = int(_CODES_PER_PIECE.max())


def _listed_targets() -> np.ndarray:
    """The squares of each bitboard in TARGETS, padded with 64."""
    is_target = TARGETS[:, None] >> np.arange(64) & 1
    return np.sort(np.where(is_target, np.arange(64), 64))[:, :_MOST_TARGETS].astype(np.uint8).ravel()


_NTH_TARGET = _listed_targets()


@step
def encode(position: Position, move: int, scratch: np.ndarray) -> int:
    """The code of a legal move. `scratch` has room for MAX_LEGAL_MOVES."""
    if is_crowded(position):
        return _place_among_legal_moves(position, move, scratch)
    origin, target, kind, becomes = move_parts(move)
    if is_castling(position, move):
        return _QUEENSIDE_CODE + (target > origin)
    shift = _PROMOTION_SHIFT[becomes] if becomes != kind else 0
    return plain_code(position.side, kind, our(position, kind), origin, target) + shift


@hot_step
def plain_code(side: int, kind: int, pieces: int, origin: int, target: int) -> int:
    """The code of a move by one of `pieces` that neither castles nor promotes, where they are not crowded."""
    piece = count_bits(pieces & bits_below(origin))
    choice = count_bits(targets(side, kind, origin) & bits_below(target))
    return at(_FIRST_CODE, kind) + piece * at(_CODES_PER_PIECE, kind) + choice


@step(_nrt=False)
def decode(position: Position, code: int, scratch: np.ndarray) -> tuple[int, Position]:
    """The move with this code and the position after it. The move is ILLEGAL if there is none."""
    if is_crowded(position):
        is_legal = code < legal_moves(position, scratch)
        return (at(scratch, code), play(position, at(scratch, code))) if is_legal else (ILLEGAL, position)
    if code >= _QUEENSIDE_CODE:
        return find_castling(position, code > _QUEENSIDE_CODE) if code <= _QUEENSIDE_CODE + 1 else (ILLEGAL, position)
    kind, choice = at(_KIND_OF_CODE, code), at(_CHOICE_OF_CODE, code)
    origin = _nth_piece(our(position, kind), at(_PIECE_OF_CODE, code))
    if origin == 64:
        return ILLEGAL, position
    promotion = 0
    if kind == PAWN and origin >> 3 == (1 if position.side else 6):
        promotion, choice = PROMOTIONS[choice // 3], choice % 3
    target = at(_NTH_TARGET, (position.side << 9 | kind << 6 | origin) * _MOST_TARGETS + choice)
    return (ILLEGAL, position) if target == 64 else find_move(position, kind, target, 1 << origin, promotion)


@hot_step
def is_crowded(position: Position) -> bool:
    """Whether the side to move has more of some piece than the codes have room for."""
    crowded = False
    for kind in range(1, KING if position.promoted else 1):
        crowded |= count_bits(our(position, kind)) > _MOST_PIECES[kind]
    return crowded


@step
def _place_among_legal_moves(position: Position, move: int, scratch: np.ndarray) -> int:
    place = legal_moves(position, scratch) - 1
    while scratch[place] != move:
        place -= 1
    return place


@hot_step
def _nth_piece(pieces: int, n: int) -> int:
    """Its square, or 64. The loop is of fixed length, since the processor cannot guess n."""
    for passed in range(7):
        pieces &= pieces - (passed < n)
    return lowest_bit(pieces)
