import random
import re

import chess
import pytest

from chessdask.pgn.schema import Flag
from tests.pgn.random_games import random_game, spelled

FIGURINES = str.maketrans("KQRBN", "♔♕♖♗♘")


def with_en_passant(board, move):
    return board.san(move) + (" e.p." if board.is_en_passant(move) else "")


def with_origin_file(board, move):
    piece = board.piece_at(move.from_square).symbol().upper()
    san = board.san(move)
    return f"{piece}{move.uci()[0]}{san[1:]}" if re.match(r"[NBRQ]x?[a-h][1-8][+#]?$", san) else san


SPELLINGS = {
    "zeros": lambda board, move: board.san(move).replace("O", "0"),
    "zeros and an equals sign": lambda board, move: board.san(move).replace("O", "0") + "=",
    "dashes": lambda board, move: board.lan(move).replace("-", "\N{EN DASH}"),
    "bare": lambda board, move: re.sub("[x+#=]", "", board.san(move)),
    "extra signs": lambda board, move: re.sub("^([NBRQK])([a-h][1-8])", r"\1x\2", board.san(move)) + "+?!",
    "colons": lambda board, move: board.san(move).replace("x", ":"),
    "bracketed promotions": lambda board, move: re.sub("=(.)", r"(\1)", board.san(move)),
    "figurines": lambda board, move: board.san(move).translate(FIGURINES),
    "en passant": with_en_passant,
    "attached en passant": lambda board, move: with_en_passant(board, move).replace(" ", ""),
    "origin file": with_origin_file,
    "long algebraic": chess.Board.lan,
    "UCI": chess.Board.uci,
}


@pytest.fixture(scope="module")
def boards():
    rng = random.Random(3)
    starts = [chess.Board() for _ in range(10)] + [chess.Board.from_chess960_pos(rng.randrange(960)) for _ in range(10)]
    return [random_game(rng, board, plies=160) for board in starts]


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_is_the_same_move(read, boards, spell):
    def record(board):
        tags = f'[Variant "Chess960"]\n[FEN "{board.root().fen()}"]' if board.chess960 else '[Event "?"]'
        return f"{tags}\n\n{' '.join(spelled(board, spell))} *\n\n"

    games = read("".join(map(record, boards)))
    assert [game["moves"] for game in games] == [spelled(board) for board in boards]
    assert not any(game["flags"] for game in games)


@pytest.mark.parametrize(
    ("word", "flag"),
    [
        ("O-O", Flag.ILLEGAL_MOVE),
        ("N@e5", Flag.ILLEGAL_MOVE),
        ("Nd2", Flag.AMBIGUOUS_MOVE),
        ("--", Flag.NULL_MOVE),
        ("Z0", Flag.NULL_MOVE),
        ("Sc3", Flag.UNREADABLE_MOVE),
        ("\N{CYRILLIC CAPITAL LETTER KA}c3", Flag.UNREADABLE_MOVE),
    ],
)
def test_a_bad_move_keeps_the_legal_prefix(read, word, flag):
    (game,) = read(f'[White "Ann"]\n\n1. d4 d5 2. Nf3 Nf6 3. {word} {{ [%clk 0:00:09] }} e6 1-0')
    assert (game["moves"], game["flags"], game["result"]) == (["d4", "d5", "Nf3", "Nf6"], flag, "1-0")
    assert game["clocks"] is None


def test_other_variants_keep_their_length_but_no_moves(read):
    (game,) = read('[Variant "Crazyhouse"]\n\n1. e4 d5 2. exd5 { [%clk 0:00:09] } Qxd5 3. P@e4 *')
    assert (game["variant"], game["plies"], game["moves"], game["flags"]) == ("crazyhouse", 5, None, 0)
    assert game["clocks"] == [None, None, 9, None, None]


@pytest.mark.parametrize(
    ("fen", "flag", "moves"),
    [
        ("4k3/8/8/8/8/8/4P3/4K3 b - - 0 9", 0, ["Kd7"]),
        ("4k3/8/8/8/8/8/4P3/4K3 b Kq - 0 9", Flag.BAD_CASTLING_RIGHTS, ["Kd7"]),
        ("4k3/8/8/8/8/8/4P3/8 b - - 0 9", Flag.BAD_SETUP, None),
        ("4k3/8/8/8/8/8/4r3/4K3 b - - 0 9", Flag.BAD_SETUP, None),
        ("4k3/8/8/4P3/4K3 b", Flag.BAD_SETUP, None),
    ],
)
def test_set_up_positions(read, fen, flag, moves):
    (game,) = read(f'[FEN "{fen}"]\n\n9... Kd7 *')
    assert (game["fen"], game["flags"], game["moves"], game["plies"]) == (fen, flag, moves, 1)


def test_the_usual_start_is_not_a_set_up(read):
    assert read(f'[White "Ann"]\n[SetUp "1"]\n[FEN "{chess.STARTING_FEN}"]\n\n1. e4 *') == read('[White "Ann"] 1. e4 *')


@pytest.mark.parametrize(
    ("comment", "clock", "pawns", "mate"),
    [
        ("{ [%clk 9:59:58] }", 35998, None, None),
        ("{[%clk 0:02:59.9]}", 179.9, None, None),
        ("{ [%clk\n120:00:00.125] }", 432000.125, None, None),
        ("{ [%clkc 17950] }", 179.5, None, None),
        ("{ draw offer } { [%eval -0.17,22] [%clk 0:00:05] }", 5, -0.17, None),
        ("{ [%eval #-3] [%emt 0:00:02] }", None, None, -3),
        ("( 1. d4 { [%clk 0:00:05] } )", None, None, None),
        ("{ [%clk 0:0a:05] }", None, None, None),
    ],
)
def test_clocks_and_evaluations(read, comment, clock, pawns, mate):
    # The second game takes the scanner's fast path, since its words are known by then.
    for game in read(f'[White "Ann"]\n\n1. e4 {comment} 1... e5 *\n\n' * 2):
        assert [(game[name] or [None])[0] for name in ("clocks", "evals", "mates")] == [clock, pawns, mate]


def test_each_byte_of_a_lichess_comment_is_checked(read):
    """A space before the move takes the comment off the path that matches it whole."""
    comments = ["{ [%clk 1:23:45] } ", "{ [%eval -0.17] [%clk 1:23:45] } "]
    changed = [text[:at] + byte + text[at + 1 :] for text in comments for at in range(len(text)) for byte in "/09:x "]
    whole, by_parts = (
        read("".join(f'[Event "E"]\n\n1.{gap}e4 {text}1... e5 {comments[0]}*\n\n' for text in [*comments, *changed]))
        for gap in (" ", "  ")
    )
    assert whole == by_parts


def test_more_words_than_are_remembered(read):
    moves = ["e4", "e5", "Nf3", "Nc6"]
    glyphs = [" ".join(f"${number}" for number in range(first, first + 5000)) for first in range(0, 100_000, 5000)]
    games = read("".join(f'[Event "E"]\n\n{text} {" ".join(moves)} *\n\n' for text in glyphs * 2))
    assert [game["moves"] for game in games] == [moves] * 40
