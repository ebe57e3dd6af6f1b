"""Each archive in released/ holds a few made-up games, and the dataset and result that a release made of them.

None may change.
"""

import shutil
from pathlib import Path

import pytest

import chessdask as cd
from chessdask.store.manifest import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / f"released/format-{request.param}.zip", tmp_path)
    return tmp_path


def test_a_released_dataset_opens_whole(stored):
    released, fresh = cd.open_games(stored / "dataset"), cd.ingest(stored / "games.pgn", stored / "fresh")
    assert released.summary == fresh.summary
    for name, games in (("released", released), ("fresh", fresh)):
        games.export(stored / f"{name}.pgn")
    text = (stored / "released.pgn").read_text()
    assert text == (stored / "fresh.pgn").read_text()
    assert all(part in text for part in ("gxh8=N", "O-O-O", "[%eval #1]", "0:01:10.5", "Annotator"))
    assert released.duplicates().compute()["game_id"].tolist() == ["AAAAAAA1"]
    assert len(released.select(player="Player, E")) == 2  # by the stored alias


def test_a_released_dataset_knows_its_games_when_they_come_again(stored):
    assert cd.ingest(stored / "games.pgn", stored / "dataset").summary["stored"] == 3


def test_a_released_result_opens_whole(stored):
    result = cd.Result.load(stored / "result")
    assert result.tables["depths"]["lines"].tolist() == [1, 2]
    assert result.tables["lines"].compute()["san"].tolist() == ["e4"]
    result.save(stored / "again")
    assert cd.Result.load(stored / "again").findings == result.findings
