import pytest

from tests.pgn.reading import read_file


@pytest.fixture
def read_all(tmp_path):
    def read_all(text, **options):
        path = tmp_path / "games.pgn"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_file(path, **options)

    return read_all


@pytest.fixture
def read(read_all):
    def read(text, **options):
        games, reasons = read_all(text, **options)
        assert reasons == []
        return games

    return read
