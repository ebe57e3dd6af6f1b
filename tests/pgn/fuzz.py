"""Fuzz the scanner and the board: `NUMBA_BOUNDSCHECK=1 python -m tests.pgn.fuzz SECONDS [SEED]`.

Each case damages real-looking PGN and checks that nothing is raised, that every record is accounted for, that every
stored move is legal by python-chess, and that the outcome is the same however the text is cut into pieces or ranges.
"""

import random
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import chess

from chessdask.pgn import reader
from chessdask.pgn.ranges import Range
from chessdask.pgn.sources import find_streams
from tests.pgn.random_games import random_game, spelled
from tests.pgn.reading import read_file, rows

FRAGMENTS = [
    *(bytes([byte]) for byte in b'{}()[]";%$*\\\n\r\0 .-+#=@/\xff\xe2\xa0\xbd'),
    *b"1-0 1/2-1/2 O-O O-O-O -- e8=Q fxg8=Q+?? e1h1 Kxe8 a1a1 99999999999999999999 [%clk [%eval #- [FEN [Event".split(),
    *(b'\n"]', b"1. e4 ", "[Tag “".encode()),
    *(b"{ [%clk 0:00:09] }", b'[Variant "Chess960"]', b'[Date "01/02/2024"]', b"\n\n", "♘\ufeff½".encode(), b"8/" * 9),
]


def as_in_a_dump(rng, ply, move):
    evaluation = rng.choice(["", "", "[%eval -0.17] ", "[%eval #3] "])
    clock = f"{rng.randrange(3)}:{rng.randrange(60):02}:{rng.randrange(60):02}"
    return f"{ply // 2 + 1}{'...' if ply % 2 else '.'} {move} {{ {evaluation}[%clk {clock}] }}"


def seed_records(rng, count=40):
    def record(number):
        start = chess.Board.from_chess960_pos(rng.randrange(960)) if number % 2 else chess.Board()
        if number % 3 == 0:
            start = chess.Board(random_game(rng, start, rng.randrange(150)).fen(), chess960=True)
        board = random_game(rng, start, rng.randrange(200))
        notes = ["", "", "{ [%clk 0:01:07] }", "{ [%eval -1.5] [%clk 0:00:07.3] }", "(1. a3 $2)", "12."]
        plies = spelled(board, rng.choice([chess.Board.san] * 3 + [chess.Board.uci]))
        if number % 4 < 2:
            moves = " ".join(f"{move} {rng.choice(notes)}" for move in plies)
        else:
            moves = " ".join(as_in_a_dump(rng, ply, move) for ply, move in enumerate(plies))
        tags = f'[White "Ü{number}"]\n[Site "https://lichess.org/{number:08}"]\n[Date "2020.01.02"]\n[Time "1:02:03"]\n'
        return (
            f'{tags}[WhiteElo "1500"]\n[TimeControl "60+1"]\n[FEN "{board.root().fen()}"]\n\n{moves} 1-0\n\n'.encode()
        )

    return list(map(record, range(count)))


def damaged(rng, records):
    text = bytearray(b"".join(rng.choices(records, k=rng.randint(1, 12))))
    for _ in range(rng.choice([1, 4, 30, 300])):
        start = rng.randrange(len(text) + 1)
        other = rng.randrange(len(text) + 1)
        insert = rng.choice(
            [rng.choice(FRAGMENTS) * rng.choice([1, 1, 1, 300]), rng.randbytes(3), text[other : other + 20], b""]
        )
        text[start : start + rng.choice([0, 1, 1, 9])] = insert
    # A leading line break keeps random bytes from passing for an archive's signature.
    return b"\n" + bytes(text[: rng.choice([None, None, rng.randrange(len(text) + 1)])])


def read_in_two_ranges(path, cut):
    """As ingest would after a seam that disagrees."""
    (stream,) = find_streams([path]).streams
    games, first_record = [], None
    for start, stop in ((0, cut), (cut, stream.size)):
        scanner = reader.GameReader(reader.ReadOptions(date_order="unknown"), lambda count: None)
        games += [
            game
            for table in scanner.read([Range(stream, start, stop, "plain", first_record)])
            for game in rows(table, True)
        ]
        first_record = scanner.accounts[0].ended
    return games


class RatedWhite:
    columns = ("white_rating",)

    def __call__(self, games):
        return games["white_rating"].is_valid().to_numpy()


def check(rng, path):
    games, rejections = read_file(path, places=True, date_order="unknown")
    with patch.object(reader, "_PIECE_BYTES", rng.randint(1, 900)):
        assert read_file(path, places=True, date_order="unknown") == (games, rejections)
    with patch.object(reader, "SEAM_MARGIN", 50):
        assert read_in_two_ranges(path, rng.randint(1, path.stat().st_size)) == games
    chosen, _ = read_file(path, places=True, date_order="unknown", choose=RatedWhite())
    assert chosen == [game for game in games if game["white_rating"]]
    for game in rng.sample(games, min(2, len(games))):
        if game["moves"] and not game["flags"] & game["flags"].BAD_CASTLING_RIGHTS:
            try:
                board = chess.Board(game["fen"] or chess.STARTING_FEN, chess960=True)
            except ValueError:  # python-chess is stricter about the fields after the board
                continue
            if board.is_valid():
                assert [board.san_and_push(board.parse_san(move)) for move in game["moves"]] == game["moves"]
    return len(games) + len(rejections)


def fuzz(seed, keep_going):
    """Give the numbers of cases and of records."""
    rng = random.Random(seed)
    records, cases, seen = seed_records(rng), 0, 0
    path = Path(tempfile.mkdtemp(prefix="chessdask-fuzz-")) / "case.pgn"  # left behind if a case fails
    while keep_going(cases):
        path.write_bytes(damaged(rng, records))
        cases, seen = cases + 1, seen + check(rng, path)
    path.unlink()
    path.parent.rmdir()
    return cases, seen


if __name__ == "__main__":
    deadline = time.process_time() + float(sys.argv[1])
    outcome = fuzz(int(sys.argv[2]) if len(sys.argv) > 2 else 0, lambda _: time.process_time() < deadline)
    print("{:,} cases and {:,} records, with no fault".format(*outcome))
