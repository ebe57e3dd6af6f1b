"""Legal games from python-chess, rich in the rare moves."""

import chess


def random_game(rng, board=None, plies=200):
    """The board after random play that favours castling, en passant and promotions."""
    board = board or chess.Board()

    def weight(move):
        rare = board.is_castling(move) or board.is_en_passant(move)
        return 60 if rare else 4 if board.piece_type_at(move.from_square) == chess.PAWN else 1

    while len(board.move_stack) < plies and (moves := list(board.legal_moves)):
        board.push(rng.choices(moves, list(map(weight, moves)))[0])
    return board


def spelled(board, spell=chess.Board.san):
    """The moves that led to `board`, each written by `spell(position, move)`."""
    position, words = board.root(), []
    for move in board.move_stack:
        words.append(spell(position, move))
        position.push(move)
    return words
