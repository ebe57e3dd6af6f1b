"""Legal moves: along the book, then down an endless random tree that all games share, and at last at random.

Off the book, each line ranks its continuations by a hash, and a game takes the r-th with a chance that falls as
1 / r^2. So the tree is heavy-tailed without being stored.
"""

import numpy as np

from chessdask.hashing import combine, mix
from chessdask.jit import hot_step, kernel
from chessdask.models.synthetic.book import Book, opening_book
from chessdask.models.synthetic.openings import OPENING_PLIES
from chessdask.pgn.bits import lowest_bit
from chessdask.pgn.board import (
    ILLEGAL,
    MAX_LEGAL_MOVES,
    START,
    Position,
    find_move,
    kind_at,
    occupied,
    targets,
)
from chessdask.pgn.geometry import KING, PAWN, QUEEN
from chessdask.pgn.move_codes import decode, encode

_SHARED_TREE_PLIES = 24
_TRIES = 80  # after so many illegal moves, the game ends
_OFF_BOOK = -1
_ROOT_LINE = np.uint64(2**32 - 1)  # the hash of the empty line, which leaves it wide open
_A_FILE = 0x0101010101010101


def draw_moves(openings: np.ndarray, keys: np.ndarray, plies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The move codes and offsets of games of at most `plies`. `openings` has White's and Black's for each."""
    codes = np.empty(plies.sum() + 1, np.uint8)
    offsets = np.zeros(len(plies) + 1, np.int64)
    _draw_games(opening_book(), openings, keys, plies, codes, offsets)
    return codes[: offsets[-1]], offsets


@kernel
def _draw_games(
    book: Book, openings: np.ndarray, keys: np.ndarray, plies: np.ndarray, codes: np.ndarray, offsets: np.ndarray
) -> None:
    scratch = np.empty(MAX_LEGAL_MOVES, np.int64)
    for game in range(len(plies)):
        # One ply more than is kept proves that the game did not end in mate, which could contradict its result.
        room = codes[offsets[game] : offsets[game] + plies[game] + 1]
        offsets[game + 1] = offsets[game] + _draw_game(book, openings[game], keys[game], room, scratch) - 1


@hot_step
def _draw_game(book: Book, opening: np.ndarray, key: np.uint64, codes: np.ndarray, scratch: np.ndarray) -> int:
    """Fill `codes` with moves, and give their number, which is smaller if no legal move was found."""
    position, node, line = START, 0, _ROOT_LINE
    for ply in range(len(codes)):
        choice = combine(opening[ply & 1] if ply < OPENING_PLIES else key, ply)
        if node != _OFF_BOOK:
            node = _next_node(book, node, choice)
        if node != _OFF_BOOK:
            codes[ply] = book.move[node]
            _, position = decode(position, book.move[node], scratch)
        else:
            if ply < _SHARED_TREE_PLIES:
                choice = combine(line, _rank(line, choice))
            move, after = _some_move(position, choice)
            if move < 0:
                return ply
            codes[ply] = encode(position, move, scratch)
            position = after
        line = combine(line, codes[ply])
    return len(codes)


@hot_step
def _next_node(book: Book, node: int, choice: np.uint64) -> int:
    left = np.uint32(choice) * 2.0**-32
    for child in range(book.first_child[node], book.first_child[node + 1]):
        left -= book.chance[child]
        if left < 0:
            return child
    return _OFF_BOOK


@hot_step
def _rank(line: np.uint64, choice: np.uint64) -> int:
    """0 for the line's main continuation, which takes nearly all games after some lines and few after others."""
    openness = np.uint32(line) * 2.0**-32
    return int(openness * 2.0**32 / (np.int64(choice >> np.uint64(32)) + 1))


@hot_step
def _some_move(position: Position, bits: np.uint64) -> tuple[int, Position]:
    """A legal move chosen by `bits`, and the position after it. Trial and error is far cheaper than listing moves."""
    for _ in range(_TRIES):
        thinning, bits = bits, mix(bits + np.uint64(1))
        turns = np.int64(bits >> np.uint64(52))
        # Thinning the pieces first keeps one that follows a long run of empty squares from being picked most often.
        origin = _bit_from(position.ours & np.int64(thinning & bits), turns & 63)
        if origin == 64:
            continue
        kind = kind_at(position, origin)
        may_slide = np.int64(bits) & 3 == 0  # long moves are mostly blocked, so they are seldom tried
        target = _bit_from(_likely_targets(position, kind, origin, may_slide), turns >> 6)
        if target != 64:
            move, after = find_move(position, kind, target, 1 << origin, QUEEN)
            if move >= 0:
                return move, after
    return ILLEGAL, position


@hot_step
def _likely_targets(position: Position, kind: int, origin: int, may_slide: bool) -> int:
    """Empty-board targets, less our own squares, a pawn's blocked pushes and its captures of nothing."""
    barred_to_pawns = ~(occupied(position) ^ _A_FILE << (origin & 7))
    barred = position.ours | barred_to_pawns & -np.int64(kind == PAWN)
    within_reach = targets(0, KING, origin) | -np.int64(may_slide | (kind > QUEEN))
    return targets(position.side, kind, origin) & within_reach & ~barred


@hot_step
def _bit_from(squares: int, start: int) -> int:
    """The first of the squares from `start` on, going round; 64 if there are none."""
    later = squares & -1 << start
    return lowest_bit(later if later else squares)
