"""On moto's S3 server."""

import os

import dask
import pytest

import chessdask as cd
from chessdask.locations import Location
from chessdask.store.lock import Lock
from tests.cluster.results import assert_same
from tests.store.pgn_files import stored

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(s3, tmp_path):
    return Location.of(f"{s3}/{tmp_path.name}")


@pytest.mark.usefixtures("four_ranges")
def test_ingest_resumes_and_adds(folder, dump, dump_file, expected):
    dataset = folder / "games"
    (folder / "dumps/dump.pgn.zst").write_bytes(dump)
    (folder / "counts.txt").write_bytes(b"dump.pgn.zst 1")
    with pytest.raises(cd.ChessdaskError, match="should hold"):
        cd.ingest(f"{folder}/dumps", dataset.url, counts=f"{folder}/counts.txt")
    staged = set((dataset / "staging").files())

    games = cd.ingest(f"{folder}/dumps/*.zst", dataset.url)
    assert {part.path for part in games.manifest.parts} <= staged
    assert stored(games) == expected

    games = cd.ingest(dump_file, dataset.url)
    assert (stored(games), games.summary["duplicates"]) == (expected, len(expected))
    assert set(dataset.files()) == {"manifest.json", *(part.path for part in games.manifest.parts)}


def test_one_writer_at_a_time(folder, dump_file):
    with Lock(folder), pytest.raises(cd.ChessdaskError, match="Another ingest is writing"):
        cd.ingest(dump_file, folder.url)


def test_a_folder_that_is_not_ours(folder, dump_file):
    (folder / "photos/cat.jpg").write_bytes(b"cat")
    with pytest.raises(cd.ChessdaskError, match=r"holds cat\.jpg"):
        cd.ingest(dump_file, folder.url)


def test_a_failed_write_leaves_nothing(folder):
    with pytest.raises(KeyboardInterrupt), (folder / "half").writing() as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert not folder.exists()
    assert not folder.fs.list_multipart_uploads("chess")


def test_a_missing_bucket_and_missing_credentials(folder, dump_file, monkeypatch):
    with pytest.raises(cd.ChessdaskError, match=r"s3://nowhere/games.*bucket does not exist"):
        cd.ingest(dump_file, "s3://nowhere/games")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    clear_clients = type(folder.fs).clear_instance_cache
    clear_clients()
    try:
        with pytest.raises(cd.ChessdaskError, match="credentials"):
            cd.open_games(folder.url)
    finally:
        clear_clients()


def test_a_worker_without_credentials(folder, dump_file):
    def forget():
        del os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]

    with cd.scheduler("local", 1) as client:
        client.run(forget)
        with pytest.raises(cd.ChessdaskError, match=r"The worker .* cannot use the storage.*credentials"):
            cd.ingest(dump_file, folder.url)
    assert not folder.exists()


def test_a_study_on_a_cluster_with_everything_on_s3(folder, small_games, tmp_path):
    small_games.export(tmp_path / "games.pgn")
    wanted = cd.study(tmp_path / "games.pgn", tmp_path / "out")
    (folder / "games.pgn").write_bytes((tmp_path / "games.pgn").read_bytes())
    with cd.scheduler("local", 2), dask.config.set({"chessdask.scratch": f"{folder}/scratch"}):
        cd.study(f"{folder}/games.pgn", f"{folder}/out")
    assert not any(part.skipped for part in wanted.parts)
    assert_same(cd.Result.load(f"{folder}/out"), cd.Result.load(tmp_path / "out"))
    for name in ("report.html", "summary.json", "dataset/manifest.json"):
        assert b"dummy-" not in (folder / "out" / name).read_bytes()
