"""Between stored move codes and the SAN that people read and type."""

import numpy as np
import pyarrow as pa

from chessdask.columns import Column, byte_spans, from_spans, numbers, whole
from chessdask.errors import ChessdaskError
from chessdask.jit import hot_step, kernel, step
from chessdask.pgn.bits import at, char, count_bits, put
from chessdask.pgn.board import (
    ILLEGAL,
    MAX_LEGAL_MOVES,
    START,
    Position,
    can_escape_check,
    find_move,
    in_check,
    is_castling,
    move_parts,
    occupied,
    origins_of,
    our,
)
from chessdask.pgn.fen import read_fen
from chessdask.pgn.geometry import FILES, PAWN, PIECE_LETTERS, RANKS
from chessdask.pgn.limits import MAX_PLIES
from chessdask.pgn.move_codes import decode
from chessdask.pgn.replay import Workbench, new_workbench, replay
from chessdask.pgn.schema import Flag
from chessdask.pgn.searching import LOOKAHEAD
from chessdask.pgn.tokens import REMARK, read_token

MAX_SAN_BYTES = 7  # Qh4xe1+
DAMAGED = "A stored move is not legal, so the dataset is damaged."
_LETTERS = np.frombuffer(PIECE_LETTERS.encode(), np.uint8).copy()


def san_lists(moves: Column, fens: Column | None = None) -> pa.ListArray:
    """Each game's moves as a list of SAN, played from its FEN or else from the usual start. Null stays null."""
    moves = whole(moves)
    codes, offsets = byte_spans(moves)
    fens = pa.nulls(len(moves), pa.string()) if fens is None else fens.cast(pa.string())
    plies = int(offsets[-1] - offsets[0])
    text, ends = np.empty(MAX_SAN_BYTES * plies, np.uint8), np.zeros(plies + 1, np.int32)
    if not _write_games(codes, offsets, *byte_spans(fens), text, ends):
        raise ChessdaskError(DAMAGED)
    sans = from_spans(text[: ends[-1]], ends, pa.string())
    return pa.ListArray.from_arrays(offsets - offsets[0], sans, mask=pa.array(numbers(moves.is_null())))


def line_san(line: bytes) -> list[str]:
    """The SAN of one line from the usual start."""
    return san_lists(pa.array([line], pa.binary()))[0].as_py()


def parse_line(line: str) -> bytes:
    """The move codes of a line such as "1. e4 e5 2. Nf3", in any spelling that a PGN file may use."""
    text = line.encode()
    if len(text) > MAX_PLIES:
        raise ChessdaskError(f"A line may take up to {MAX_PLIES:,} bytes, and this one takes {len(text):,}.")
    codes, spans = np.empty(len(text), np.uint8), np.empty((len(text), 2), np.int64)
    padded = np.frombuffer(text + bytes(LOOKAHEAD), np.uint8)
    plies, defect = _read_line(padded, len(text), codes, spans, new_workbench())
    if defect:
        word = text[slice(*spans[plies])].decode(errors="replace")
        cause = "ambiguous" if defect == Flag.AMBIGUOUS_MOVE else "not legal"
        raise ChessdaskError(f"In the line {line!r}, {word!r} is {cause} at ply {plies + 1}.")
    return codes[:plies].tobytes()


@step(_nrt=False)
def write_san(position: Position, move: int, after: Position, text: np.ndarray, end: int, scratch: np.ndarray) -> int:
    """Append the SAN of a legal move that leads to `after`, and give the new end. It needs room for MAX_SAN_BYTES."""
    origin, target, kind, becomes = move_parts(move)
    if is_castling(position, move):
        for index in range(3 if target > origin else 5):
            end = _append(text, end, char("-") if index & 1 else char("O"), True)
    else:
        captures = occupied(position) >> target & 1 != 0 or (kind == PAWN and origin & 7 != target & 7)
        needs_file, needs_rank = (captures, False) if kind == PAWN else _disambiguation(position, move)
        end = _append(text, end, _LETTERS[kind], kind != PAWN)
        end = _append(text, end, char("a") + (origin & 7), needs_file)
        end = _append(text, end, char("1") + (origin >> 3), needs_rank)
        end = _append(text, end, char("x"), captures)
        end = _append(text, end, char("a") + (target & 7), True)
        end = _append(text, end, char("1") + (target >> 3), True)
        if becomes != kind:
            end = _append(text, _append(text, end, char("="), True), _LETTERS[becomes], True)
    if in_check(after):
        end = _append(text, end, char("+") if can_escape_check(after, scratch) else char("#"), True)
    return end


@hot_step
def _append(text: np.ndarray, end: int, byte: int, wanted: bool) -> int:
    put(text, end, byte)  # even if unwanted, which is quicker than a branch
    return end + wanted


@hot_step
def _disambiguation(position: Position, move: int) -> tuple[bool, bool]:
    """Whether SAN needs the origin's file, and its rank: the first of neither, file, rank and both that is enough."""
    origin, target, kind, _ = move_parts(move)
    if count_bits(our(position, kind) & origins_of(position, kind, target, 0)) == 1:
        return False, False
    for choice in range(3):
        origins = -1 if choice == 0 else FILES[origin & 7] if choice == 1 else RANKS[origin >> 3]
        if find_move(position, kind, target, origins, np.int64(0))[0] == move:
            return choice == 1, choice == 2
    return True, True


@kernel
def _write_games(
    codes: np.ndarray,
    offsets: np.ndarray,
    fens: np.ndarray,
    fen_offsets: np.ndarray,
    text: np.ndarray,
    ends: np.ndarray,
) -> bool:
    scratch = np.empty(MAX_LEGAL_MOVES, np.int64)
    for game in range(len(offsets) - 1):
        position = START
        if fen_offsets[game + 1] > fen_offsets[game]:
            position, _ = read_fen(fens, at(fen_offsets, game), at(fen_offsets, game + 1))
        for ply in range(offsets[game] - offsets[0], offsets[game + 1] - offsets[0]):
            move, after = decode(position, at(codes, offsets[0] + ply), scratch)
            if move == ILLEGAL:
                return False
            put(ends, ply + 1, write_san(position, move, after, text, at(ends, ply), scratch))
            position = after
    return True


@kernel
def _read_line(text: np.ndarray, end: int, codes: np.ndarray, spans: np.ndarray, bench: Workbench) -> tuple[int, int]:
    """As `replay`, noting where each ply's word lies."""
    meanings = np.empty(end, np.int64)
    plies = start = 0
    while start < end:
        meanings[plies], stop = read_token(text, np.int64(start), end)
        spans[plies, 0], spans[plies, 1] = start, stop
        plies, start = plies + (meanings[plies] != REMARK), stop
    return replay(START, meanings[:plies], codes, bench)
