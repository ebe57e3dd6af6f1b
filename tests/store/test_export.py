import csv
import gzip
import io
import json

import chess.pgn
import fsspec
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import chessdask as cd
from chessdask.cli import build_app
from chessdask.store import export, frames

PGN = r"""
[Event "Rated Blitz game"] [Site "https://lichess.org/abcdEFGH"] [White "Ann"] [Black "=1+1"] [Result "1-0"]
[UTCDate "2025.05.01"] [UTCTime "00:00:07"] [WhiteElo "1500"] [BlackElo "1600"] [WhiteRatingDiff "+6"]
[BlackRatingDiff "-5"] [WhiteTitle "GM"] [TimeControl "180+2"] [Termination "Normal"]
[ECO "C20"] [Opening "King's Pawn"]

1. e4 { [%eval 0.17] [%clk 0:03:00] } e5 { [%clk 0:02:59.9] } 2. Qh5 { [%eval -1] } Nc6 3. Bc4 { [%clk 100:00:00] }
Nf6 { [%eval #1] [%clk 0:00:00] } 4. Qxf7# 1-0

[Event "Live Chess"] [Site "Chess.com"] [Date "2024.12.31"] [UTCDate "2025.01.01"] [UTCTime "01:02:03"] [White "Bob"]
[Black "Cy"] [Result "1/2-1/2"] [EndDate "2025.01.02"] [EndTime "00:00:01"] [Link "https://www.chess.com/game/live/12"]

1. d4 d5 1/2-1/2

[Event "A \"quoted\" cup \\ 1"] [Site "Reykjavík"] [Date "1972.??.??"] [Round "3.1"] [White "Spasský, B"] [Black "?"]
[WhiteFideId "600024"] [Result "0-1"] [Annotator "<script>"] [WhiteElo "strong"]

1. c4 e6 2. Nf3 d5 3. d4 Nf6 4. Nc3 Be7 5. Bg5 O-O 6. e3 h6 0-1

[Date "1900.02.31"] [White "D"] [Black "E"] [Result "*"] [SetUp "1"] [FEN "8/8/8/8/8/5k2/p7/5K2 b - - 0 60"]

60... a1=R# *

[Date "1851.06.21"] [White "F"] [Black "G"] [Result "+/-"] [Variant "Chess960"]
[FEN "rk5r/pppppppp/8/8/8/8/PPPPPPPP/RK5R w HAha - 0 1"]

1. O-O O-O-O 1-0

[Site "lichess.org"] [GameId "long-id"] [White "H"] [Black "I"] [Result "1-0"]

1-0
"""
PLACE = ["source", "source_frame", "source_offset"]


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    (folder / "in.pgn").write_text(PGN, encoding="utf-8")
    return cd.ingest(folder / "in.pgn", folder / "games")


def rows(games, path, ignored=PLACE):
    games.export(path)
    return pq.read_table(path).drop_columns(ignored).sort_by("key")


@pytest.mark.parametrize("name", ["out.pgn", "out.pgn.gz", "out.pgn.bz2", "OUT.PGN.zst"])
def test_pgn_reads_back_as_the_same_games(games, tmp_path, monkeypatch, name):
    monkeypatch.setattr(export, "_BATCH_ROWS", 1 if name.endswith("gz") else 100)
    assert games.export(tmp_path / name)["games"] == 6
    again = cd.ingest(tmp_path / name, tmp_path / "again")
    assert rows(again, tmp_path / "a.parquet").to_pylist() == rows(games, tmp_path / "b.parquet").to_pylist()


def test_python_chess_reads_the_pgn(games, tmp_path):
    games.export(tmp_path / "out.pgn")
    text = (tmp_path / "out.pgn").read_text(encoding="utf-8")
    file = io.StringIO(text)
    read = {game.headers["White"]: game for game in iter(lambda: chess.pgn.read_game(file), None)}

    assert {name: (game.end().ply() - game.ply(), game.errors) for name, game in read.items()} == {
        name: (plies, []) for name, plies in {"Ann": 7, "Bob": 2, "Spasský, B": 12, "D": 1, "F": 2, "H": 0}.items()
    }
    assert [node.clock() for node in read["Ann"].mainline()] == [180, 179.9, None, None, 360000, 0, None]
    assert "\n60... a1=R# *\n" in text
    assert "1. e4 { [%eval 0.17] [%clk 0:03:00] } 1... e5 { [%clk 0:02:59.9] }\n" in text
    assert text.count("[Date ") == 6


def test_parquet_and_pandas_have_plain_lists(games, tmp_path):
    ann = games.select(player="Ann")
    frame = ann.to_dask().compute()
    for game in rows(ann, tmp_path / "out.parquet").to_pylist()[0], frame.to_dict("records")[0]:
        assert game["moves"] == ["e4", "e5", "Qh5", "Nc6", "Bc4", "Nf6", "Qxf7#"]
        assert game["clocks"] == [180, 179.9, None, None, 360000, 0, None]
        assert game["evals"] == [0.17, None, -1, None, None, None, None]
        assert game["mates"] == [None, None, None, None, None, 1, None]
        assert (game["white_rating"], game["time"]) == (1500, pd.Timestamp("2025-05-01 00:00:07Z"))
    assert frame.dtypes.equals(ann.to_dask().dtypes)
    assert pd.read_parquet(tmp_path / "out.parquet").white.tolist() == ["Ann"]


def test_dask_partitions_hold_each_game_once_and_unpack_only_what_is_used(games, monkeypatch):
    monkeypatch.setattr(frames, "MAX_PART_ROWS", 2)
    frame = games.to_dask()
    assert frame.npartitions > len(games.manifest.parts)
    monkeypatch.delattr(frames, "san_lists")
    assert frame.key.compute().size == frame.key.nunique().compute() == 6
    assert sorted(frame[frame.plies > 1].white.compute()) == ["Ann", "Bob", "F", "Spasský, B"]


def test_csv_has_one_header_and_no_formulas(games, tmp_path):
    games.export(tmp_path / "out.csv.gz")
    with gzip.open(tmp_path / "out.csv.gz", "rt", encoding="utf-8") as file:
        read = {row["white"]: row for row in csv.DictReader(file)}
    assert len(read) == 6
    assert read["Ann"]["black"] == "'=1+1"
    assert read["Ann"]["moves"] == "e4 e5 Qh5 Nc6 Bc4 Nf6 Qxf7#"
    assert read["Ann"]["clocks"] == "180 179.9 NA NA 360000 0 NA"
    assert json.loads(read["Spasský, B"]["tags"]) == {"Annotator": "<script>", "WhiteElo": "strong"}


def test_the_command_exports_a_selection_of_games_and_columns(games, tmp_path):
    options = ["-o", str(tmp_path / "out.csv"), "--since", "2025", "--column", "white", "--column", "plies"]
    assert "Wrote 2 games" in CliRunner().invoke(build_app(), ["export", games.location.url, *options]).stdout
    assert sorted(pd.read_csv(tmp_path / "out.csv").itertuples(index=False)) == [("Ann", 7), ("Bob", 2)]


@pytest.mark.parametrize("name", ["games.parquet", "games.csv"])
def test_a_url_gets_what_a_file_does(games, tmp_path, name):
    games.export(tmp_path / name)
    games.export(f"memory://{tmp_path}/{name}")
    with fsspec.open(f"memory://{tmp_path}/{name}") as file:
        assert file.read() == (tmp_path / name).read_bytes()


def test_a_file_is_replaced_only_when_asked_and_only_by_a_whole_one(games, tmp_path, monkeypatch):
    path = tmp_path / "mine.pgn"
    path.write_text("mine")
    with pytest.raises(cd.ChessdaskError, match="already exists"):
        games.export(path)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(export, "pgn_text", lambda _: 1 / 0)
        games.export(path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    games.export(path, overwrite=True)
    assert path.read_bytes().startswith(b"[Event ")


def test_bad_requests_are_refused_before_anything_is_written(games, tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for message, attempt in {
        "must end in": lambda: games.export(tmp_path / "pgn"),
        "is a folder": lambda: games.export(tmp_path / "folder.csv", overwrite=True),
        "inside the dataset": lambda: games.export(f"{games.location}/games/all.parquet"),
        "no column 'elo'": lambda: games.export(tmp_path / "out.csv", columns=["elo"]),
        "whole games": lambda: games.export(tmp_path / "out.pgn", columns=["white"]),
        "matches the selection": lambda: games.select(player="Nobody").export(tmp_path / "out.pgn"),
    }.items():
        with pytest.raises(cd.ChessdaskError, match=message):
            attempt()
    assert [path.name for path in tmp_path.iterdir()] == ["folder.csv"]


def test_info_lists_rejected_records(tmp_path):
    (tmp_path / "in.pgn").write_text('[White "A"]\n\n1. e4 { never closed\n\n[Event "B"]\n[White "B"]\n\n1. d4 *\n')
    summary = cd.ingest(tmp_path / "in.pgn", tmp_path / "games").info().summary
    (found,) = summary["rejected_by_reason"].values()
    assert (summary["rejected"], found["games"], found["places"][0]["source_offset"]) == (1, 1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["formats", "lichess", "players", "otb"])
def test_real_games_read_back_as_the_same_games(shared, tmp_path, folder):
    games = cd.ingest(shared / "data" / folder, tmp_path / "games", date_order="dmy")
    games.export(tmp_path / "out.pgn")
    again = cd.ingest(tmp_path / "out.pgn", tmp_path / "again", date_order="dmy")
    # Defects that export mends lose their flags, and the moves of other variants were never stored.
    before, after = (
        rows(each, tmp_path / name, [*PLACE, "flags"]).filter(pc.field("moves").is_valid())
        for each, name in ((games, "a.parquet"), (again, "b.parquet"))
    )
    assert len(before) == len(after) > 0.8 * len(games)
    assert [name for name in before.column_names if not before[name].equals(after[name])] == []
