import random

import chess
import numpy as np
import pytest

from chessdask.errors import ChessdaskError
from chessdask.jit import kernel
from chessdask.pgn.board import ILLEGAL, MAX_LEGAL_MOVES, legal_moves
from chessdask.pgn.fen import read_fen
from chessdask.pgn.move_codes import decode, encode
from chessdask.pgn.notation import line_san, parse_line
from tests.pgn.random_games import random_game, spelled

POSITIONS = [
    chess.STARTING_FEN,
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8",
    "1r2k1r1/8/8/8/2pP4/8/8/qRK4R b HBgb d3 0 1",
    "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1",
]


@kernel
def perft(fen, depth):
    """Count the lines of this depth by trying all 256 codes; -1 if they disagree with the list of legal moves."""
    scratch = np.empty(MAX_LEGAL_MOVES, np.int64)
    waiting = [(read_fen(fen, np.int64(0), len(fen))[0], depth)]
    lines = 0
    while waiting:
        position, left = waiting.pop()
        expected = legal_moves(position, scratch)
        for code in range(256):
            move, after = decode(position, code, scratch)
            if move != ILLEGAL:
                expected -= encode(position, move, scratch) == code
                if left == 1:
                    lines += 1
                else:
                    waiting.append((after, left - 1))
        if expected:
            return -1
    return lines


def slow_perft(board, depth):
    if depth == 1:
        return board.legal_moves.count()
    lines = 0
    for move in board.legal_moves:
        board.push(move)
        lines += slow_perft(board, depth - 1)
        board.pop()
    return lines


def as_bytes(fen):
    return np.frombuffer(fen.encode(), np.uint8)


@pytest.mark.parametrize("fen", POSITIONS)
def test_perft_equals_python_chess(fen):
    assert perft(as_bytes(fen), 3) == slow_perft(chess.Board(fen, chess960=True), 3)


def test_perft_equals_the_published_counts():
    assert perft(as_bytes(POSITIONS[0]), 5) == 4_865_609
    assert perft(as_bytes(POSITIONS[1]), 4) == 4_085_603


def test_perft_in_random_chess960_games():
    rng = random.Random(1)
    for _ in range(40):
        board = random_game(rng, chess.Board.from_chess960_pos(rng.randrange(960)), rng.randrange(10, 60))
        for fen in (board.fen(), board.shredder_fen()):
            assert perft(as_bytes(fen), 2) == slow_perft(board, 2)


@pytest.mark.parametrize("spell", [chess.Board.san, chess.Board.lan, chess.Board.uci])
def test_any_spelling_comes_back_as_python_chess_san(spell):
    rng = random.Random(2)
    for _ in range(15):
        board = random_game(rng)
        assert line_san(parse_line(" ".join(spelled(board, spell)))) == spelled(board)


def test_the_start_has_twenty_codes():
    assert len({parse_line(move.uci()) for move in chess.Board().legal_moves}) == 20


@pytest.mark.parametrize(
    ("line", "message"),
    [("1. e4 e4", "'e4' is not legal at ply 2"), ("d4 d5 Nf3 Nf6 Nd2", "'Nd2' is ambiguous"), ("Sf3", "'Sf3'")],
)
def test_a_bad_line_names_its_move(line, message):
    with pytest.raises(ChessdaskError, match=message):
        parse_line(line)
