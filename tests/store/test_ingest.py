import bz2
import gzip
import io
import shutil
import subprocess
import sys
import zipfile

import dask
import duckdb
import fsspec
import pandas as pd
import pytest
import zstandard

import chessdask as cd
from chessdask.store import parsing
from tests.store.pgn_files import awkward_dump, like_pzstd, line, online, record, stored

DUMP = awkward_dump()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


PACKERS = {
    "games.pgn.gz": gzip.compress,
    "games.pgn.bz2": bz2.compress,
    "games.pgn.zst": zstandard.compress,
    "frames.pgn.zst": lambda text: like_pzstd(text, 50_000),
    "mixed.pgn.zst": lambda text: like_pzstd(text[:90_000], 9_000) + zstandard.compress(text[90_000:]),
    "misnamed.pgn": gzip.compress,
    "games.zip": lambda text: zipped({"in/games.pgn": text}),
    "utf16.pgn.zst": lambda text: like_pzstd(text.decode().encode("utf-16"), 50_001),
}


@pytest.mark.parametrize("name", PACKERS)
def test_packing_changes_nothing(ingest, name):
    expected = stored(ingest(DUMP))
    with dask.config.set({"chessdask.range-bytes": 5_000}):
        assert stored(ingest(PACKERS[name](DUMP), name=name)) == expected
    assert len(expected) == 400


@pytest.mark.parametrize(("frame_bytes", "range_bytes", "workers"), [(0, 7_001, 2), (0, 60_013, 1), (3_001, 701, 3)])
def test_where_ranges_are_cut_changes_nothing(tmp_path, monkeypatch, frame_bytes, range_bytes, workers):
    path = tmp_path / "games"
    path.write_bytes(like_pzstd(DUMP, frame_bytes) if frame_bytes else DUMP)
    whole = cd.ingest(path, tmp_path / "whole")
    verdicts, check = [], parsing._disagreeing_seams
    monkeypatch.setattr(parsing, "_disagreeing_seams", lambda *jobs: verdicts.append(check(*jobs)) or verdicts[-1])
    with dask.config.set({"chessdask.range-bytes": range_bytes}), cd.scheduler(workers=workers):
        cut = cd.ingest(path, tmp_path / "cut")
    assert (cut.summary, stored(cut, places=True)) == (whole.summary, stored(whole, places=True))
    assert any(verdicts) or range_bytes > 50_000


def test_the_real_pzstd_is_split(ingest):
    program = shutil.which("pzstd") or pytest.skip("no pzstd")
    text = "".join(online(number, line(number % 5)) for number in range(30_000))
    packed = subprocess.run([program, "-1", "-c"], input=text.encode(), capture_output=True, check=True).stdout
    with dask.config.set({"chessdask.range-bytes": len(packed) // 5}):
        games = ingest(packed)
    assert games.summary["read"] == games.summary["stored"] == 30_000
    assert len({part.path.split("-")[-2] for part in games.manifest.parts}) > 2


def test_places_point_at_the_records(ingest):
    for game in stored(ingest(DUMP), places=True):
        assert DUMP[game["source_offset"] :].startswith(f'[White "{game["white"]}"]'.encode())
    packed = like_pzstd(DUMP, 30_000)
    for game in stored(ingest(packed), places=True)[:20]:
        text = (
            zstandard.ZstdDecompressor().stream_reader(packed[game["source_frame"] :], read_across_frames=True).read()
        )
        assert text[game["source_offset"] :].startswith(f'[White "{game["white"]}"]'.encode())


def test_folders_globs_urls_and_standard_input(tmp_path, monkeypatch):
    folder = tmp_path / "files [1]"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.PGN").write_text(online(1))
    (folder / "deep" / "b.zip").write_bytes(zipped({"b.pgn": online(2), "notes.txt": "hi", "__MACOSX/._b.pgn": "\5"}))
    (folder / "README.md").write_text("1. e4 is best")
    (folder / "page.pgn").write_text("<html>Not found</html>")
    (tmp_path / "c.txt").write_text(online(3))
    fsspec.filesystem("memory").pipe_file("/far/d.pgn.gz", gzip.compress(online(4).encode()))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(zstandard.compress(online(5).encode()))))

    games = cd.ingest([folder, tmp_path / "*.txt", "memory://far/d.pgn.gz", "-"], folder / "dataset")
    assert sorted(int(game["game_id"]) for game in stored(games)) == [1, 2, 3, 4, 5]
    skipped = [name.rpartition("/")[2] for name in games.manifest.skipped]
    assert sorted(skipped) == ["._b.pgn", "README.md", "notes.txt", "page.pgn"]


@pytest.mark.parametrize("name", ["games.pgn.gz", "games.pgn.zst", "frames.pgn.zst", "games.pgn.bz2", "games.zip"])
def test_a_damaged_archive_is_an_error_and_changes_nothing(ingest, tmp_path, name):
    before = stored(ingest(record(), into="kept"))
    packed = PACKERS[name](DUMP)
    middle = len(packed) // 2
    with pytest.raises(cd.ChessdaskError, match=f"{name} is truncated"):
        ingest(packed[:middle], name=name, into="kept")
    with pytest.raises(cd.ChessdaskError, match=rf"{name}.* is (corrupt|truncated).* byte [\d,]+"):
        ingest(packed[:middle] + bytes(200) + packed[middle + 200 :], name=name, into="kept")
    assert stored(cd.open_games(tmp_path / "kept")) == before


@pytest.mark.parametrize("name", ["games.pgn.gz", "games.pgn.zst", "frames.pgn.zst"])
def test_allow_truncated_takes_only_whole_games(ingest, name):
    whole = stored(ingest(DUMP))
    packed = PACKERS[name](DUMP)
    games = ingest(packed[: len(packed) * 9 // 10], name=name, allow_truncated=True)
    assert 200 < games.summary["stored"] < 400
    assert games.summary["rejected"] <= 1 and games.manifest.sources[0].truncated
    assert all(game in whole for game in stored(games))


def test_bad_sources_are_named(ingest, tmp_path):
    with pytest.raises(cd.ChessdaskError, match=r"table\.csv is not PGN"):
        ingest("white,black\nAnn,Bo\n", name="table.csv")
    with pytest.raises(cd.ChessdaskError, match=r"missing\.pgn does not exist"):
        cd.ingest(tmp_path / "missing.pgn", tmp_path / "out")
    with pytest.raises(cd.ChessdaskError, match=r"No file matches .*\*\.zst"):
        cd.ingest(tmp_path / "*.zst", tmp_path / "out")


def test_a_folder_of_other_files_is_left_alone(ingest, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.tex").write_text("x")
    with pytest.raises(cd.ChessdaskError, match=r"thesis\.tex"):
        ingest(record(), into="mine")
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["thesis.tex"]


def test_every_record_is_accounted_for(ingest):
    text = online(1) + online(1) + online(2, TimeControl="60+0") + online(3, "e4 Ke2") + online(4, "e4 {") + online(5)
    counts = {"read": 6, "stored": 3, "duplicates": 1, "filtered": 1, "rejected": 1, "flagged": 1}
    assert ingest(text, speed="blitz").summary == counts


def test_duckdb_and_pandas_see_each_game_once(ingest, tmp_path):
    ingest(DUMP, record(Date="1993.??.??", Annotator="Me"), into="both")
    ingest(online(1, line(1) + " { [%eval 1] }", Result="0-1"), record(White="Undated"), into="both")
    folder = tmp_path / "both" / "games"
    frame = pd.read_parquet(folder)
    assert len(frame) == frame["key"].nunique() == 402
    query = f"select count(*), sum(plies), count(tags['Annotator']), max(year(time)) from '{folder}/*/*.parquet'"
    assert duckdb.sql(query).fetchall() == [(402, frame["plies"].sum(), 1, 2024)]


def test_counts_are_checked(ingest, tmp_path):
    (tmp_path / "counts.txt").write_text("0-games.pgn 2\n2-games.pgn 3\n")
    assert len(ingest(online(1) + online(2), counts=tmp_path / "counts.txt")) == 2
    with pytest.raises(cd.ChessdaskError, match="should hold 3 games but has 1"):
        ingest(online(1), counts=tmp_path / "counts.txt")
