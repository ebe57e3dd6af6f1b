"""Set-up positions, from FEN with either spelling of Chess960's castling rights."""

import numpy as np

from chessdask.jit import hot_step, step
from chessdask.pgn.bits import bits_below, char, count_bits, highest_bit, lowest_bit
from chessdask.pgn.board import LAST_RANKS, START, Position, can_take_king, occupied, our, passed, with_piece
from chessdask.pgn.geometry import KING, PAWN, PIECE_LETTERS, RANKS, ROOK
from chessdask.pgn.schema import Flag

BAD_SETUP, _BAD_CASTLING_RIGHTS = int(Flag.BAD_SETUP), int(Flag.BAD_CASTLING_RIGHTS)
KIND_OF_LETTER = np.array([max(0, PIECE_LETTERS.find(chr(byte).upper()[0])) * (byte < 128) for byte in range(256)])
_LOWER_CASE = 32


@step
def read_fen(text: np.ndarray, start: int, stop: int) -> tuple[Position, int]:
    """The position in `text[start:stop]`, and its flags. With BAD_SETUP, no move can be played from it."""
    field_end = _field_end(text, start, stop)
    position = _read_pieces(text, start, field_end)
    start = _next_field(text, field_end, stop)
    black_to_move = start < stop and text[start] | _LOWER_CASE == char("b")
    start = _next_field(text, _field_end(text, start, stop), stop)
    if not (_is_sound(position) and _is_sound(passed(position))):
        return START, BAD_SETUP

    castling = flags = 0
    field_end = _field_end(text, start, stop)
    for index in range(start, field_end):
        if text[index] != char("-"):
            rook = _castling_rook(position, np.int64(text[index]))
            castling |= rook
            flags |= 0 if rook else _BAD_CASTLING_RIGHTS

    if black_to_move:
        position = passed(position)
    if can_take_king(position):
        return START, BAD_SETUP
    start = _next_field(text, field_end, stop)
    last_move = _double_push(position, np.int64(text[start]) - char("a")) if start < stop else 0
    diagonal, straight, stepping, ours, _, _, side, _ = position
    return Position(diagonal, straight, stepping, ours, castling | straight & stepping, last_move, side, 1), flags


@hot_step
def is_usual_start(position: Position) -> bool:
    same_pieces = position.diagonal == START.diagonal and position.straight == START.straight
    return (
        same_pieces
        and position.stepping == START.stepping
        and position.ours == START.ours
        and position.castling == START.castling
    )


@hot_step
def _field_end(text: np.ndarray, index: int, stop: int) -> int:
    while index < stop and text[index] > char(" "):
        index += 1
    return index


@hot_step
def _next_field(text: np.ndarray, index: int, stop: int) -> int:
    while index < stop and text[index] <= char(" "):
        index += 1
    return index


@hot_step
def _read_pieces(text: np.ndarray, start: int, stop: int) -> Position:
    """The board with White to move; an empty one if the text does not fill it exactly."""
    empty = position = Position(0, 0, 0, 0, 0, 0, 0, 0)
    file, rank = 0, 7
    for index in range(start, stop):
        byte = np.int64(text[index])
        if byte == char("/") and file == 8 and rank > 0:
            file, rank = 0, rank - 1
        elif char("1") <= byte <= char("8"):
            file += byte - char("0")
        elif KIND_OF_LETTER[byte] and file < 8:
            is_black = byte & _LOWER_CASE
            position = with_piece(
                passed(position) if is_black else position, 0, 1 << 8 * rank + file, KIND_OF_LETTER[byte]
            )
            position = passed(position) if is_black else position
            file += 1
        else:
            return empty
    return position if file == 8 and rank == 0 else empty


@hot_step
def _is_sound(position: Position) -> bool:
    one_king = count_bits(our(position, KING)) == 1
    return one_king and count_bits(position.ours) <= 16 and our(position, PAWN) & LAST_RANKS == 0


@hot_step
def _castling_rook(white_to_move: Position, letter: int) -> int:
    """The rook that a letter such as K, q or H names, as a bitboard; empty if it cannot castle."""
    position = passed(white_to_move) if letter & _LOWER_CASE else white_to_move
    home = RANKS[7 * position.side]
    king, rooks = our(position, KING) & home, our(position, ROOK) & home
    if not (king and rooks):
        return 0
    queenside = bits_below(lowest_bit(king))
    letter |= _LOWER_CASE
    if letter == char("k"):
        return 1 << highest_bit(rooks) & ~queenside
    if letter == char("q"):
        return 1 << lowest_bit(rooks) & queenside
    return rooks & 1 << lowest_bit(home) + letter - char("a") if char("a") <= letter <= char("h") else 0


@hot_step
def _double_push(position: Position, file: int) -> int:
    """The last move, if the en passant square is on this file and a pawn could just have passed it."""
    if not 0 <= file < 8:
        return 0
    square = file + (16 if position.side else 40)
    squares = 1 << square + 8 | 1 << square - 8
    pawn = our(passed(position), PAWN) & 1 << (square ^ 8)
    return squares if pawn and occupied(position) & (squares | 1 << square) == pawn else 0
