import os
from pathlib import Path

import pytest

import chessdask as cd


@pytest.fixture(scope="session")
def shared():
    """The folder of outside material (real games, reference posteriors); tests that need it skip without it."""
    folder = os.environ.get("CHESSDASK_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CHESSDASK_TEST_DATA does not name a folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def mentor_dataset(shared, tmp_path_factory):
    """The folder of the PGN Mentor games. Do not change it."""
    folder = tmp_path_factory.mktemp("mentor")
    cd.ingest(shared / "data/otb/pgnmentor*.pgn.zst", folder)
    return folder


@pytest.fixture
def mentor(mentor_dataset):
    """`mentor_dataset`, newly opened so that nothing is cached in it."""
    return cd.open_games(mentor_dataset)


@pytest.fixture(scope="session")
def small_dataset(tmp_path_factory):
    """The folder of 20,000 synthetic games by 100 players, with the default planted effects. Do not change it."""
    folder = tmp_path_factory.mktemp("small_dataset")
    cd.synthetic_games(folder, games=20_000)
    return folder


@pytest.fixture
def small_games(small_dataset):
    """`small_dataset`, newly opened so that nothing is cached in it."""
    return cd.open_games(small_dataset)
