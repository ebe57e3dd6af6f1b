"""Real files, against python-chess and pgn-extract."""

import io
import os
import re
import shutil
import subprocess
from functools import partial

import chess.pgn
import pytest
import zstandard

import chessdask as cd
from tests.pgn.reading import read_file

TEXT_COLUMNS = {"Event": "event", "White": "white", "Black": "black", "Result": "result", "Round": "round"}
TEXT_COLUMNS |= {"ECO": "eco", "Opening": "opening", "TimeControl": "time_control", "Termination": "termination"}
NUMBER_COLUMNS = {"WhiteElo": "white_rating", "BlackElo": "black_rating", "WhiteFideId": "white_fide_id"}
NUMBER_COLUMNS |= {"WhiteRatingDiff": "white_rating_change", "BlackRatingDiff": "black_rating_change"}


def text_of(path, size=-1):
    with zstandard.open(path) as file:
        return file.read(size)


def compare_with_python_chess(ours, text):
    # python-chess needs a blank line between games, which joined files lack.
    for game, record in zip(ours, re.split(r'(?=\[Event ")', text)[1:], strict=True):
        theirs = chess.pgn.read_game(io.StringIO(re.sub(r"\n\s+", "\n", record)))
        tags = {name: value.strip() for name, value in theirs.headers.items() if value.strip() not in ("", "?")}
        if tags.get("Round") == "-":
            del tags["Round"]
        assert {name: game[column] for name, column in TEXT_COLUMNS.items()} == {n: tags.get(n) for n in TEXT_COLUMNS}
        for name, column in NUMBER_COLUMNS.items():
            assert (game[column] or 0) == int(tags.get(name, 0))
        if "UTCTime" in tags:
            assert f"{game['time']:%Y.%m.%d %H:%M:%S}" == f"{tags['UTCDate']} {tags['UTCTime']}"
        assert dict(game["tags"] or []).items() <= tags.items()

        nodes = list(theirs.mainline())
        nothing = [None] * len(nodes)
        assert game["plies"] == len(nodes)
        if game["variant"] in ("standard", "chess960"):
            board = theirs.board()
            assert game["moves"] == [board.san_and_push(node.move) for node in nodes]
        assert (game["clocks"] or nothing) == pytest.approx([node.clock() for node in nodes])
        scores = [node.eval() and node.eval().white() for node in nodes]
        assert (game["evals"] or nothing) == pytest.approx([s and s.score() and s.score() / 100 for s in scores])
        assert (game["mates"] or nothing) == [score and score.mate() for score in scores]


def real_files(shared):
    return [path for folder in ("lichess", "otb", "players") for path in sorted((shared / "data" / folder).iterdir())]


def test_a_sample_of_every_file_equals_python_chess(shared, read):
    for path in real_files(shared):
        head = text_of(path, 100_000)
        head = head[: head.rindex(b"[Event ")].decode("utf-8" if path.parent.name != "otb" else "cp1252", "replace")
        compare_with_python_chess(read(head), head)


@pytest.mark.slow
def test_all_lichess_and_player_games_equal_python_chess(shared):
    for path in real_files(shared):
        if path.parent.name != "otb":
            compare_with_python_chess(read_file(path)[0], text_of(path).decode())


def pgn_extract_count(path):
    program = shutil.which("pgn-extract", path=f"{os.environ['PATH']}:/usr/games") or pytest.skip("no pgn-extract")
    report = subprocess.run([program, "-r", path], capture_output=True, encoding="latin-1").stderr
    return int(re.findall(r"out of (\d+)", report)[-1])


def test_every_format_file_has_as_many_games_as_another_reader_finds(shared):
    # pgn-extract drops a game with no result, and splits one at a drop or an unescaped quote. python-chess splits one
    # at a blank line. Both trip over misc.pgn, whose 15 games were counted by reading it.
    for path in sorted((shared / "data" / "formats").glob("*/*.pgn")):
        games, rejections = read_file(path)
        file = io.StringIO(path.read_text("utf-8-sig", "replace"))
        counts = {pgn_extract_count(path), len(list(iter(partial(chess.pgn.read_game, file), None)))}
        assert len(games) in ({15} if path.name == "misc.pgn" else counts) and not rejections, path.name


@pytest.mark.slow
def test_every_real_file_has_as_many_games_as_pgn_extract_finds(shared, tmp_path):
    for path in real_files(shared):
        text = text_of(path)
        (tmp_path / "plain.pgn").write_bytes(text.replace(b"\0", b""))
        summary = cd.ingest(path, tmp_path / path.stem).summary
        assert (summary["read"], summary["rejected"]) == (text.count(b"[Event "), 0)
        if b"Horde" not in text:  # at whose moves pgn-extract loses its place
            assert summary["read"] == pgn_extract_count(tmp_path / "plain.pgn"), path.name
