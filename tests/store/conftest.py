import itertools

import pytest

import chessdask as cd


@pytest.fixture
def ingest(tmp_path):
    """Ingest texts, each as a new file, into a new dataset unless one is named."""
    numbers = itertools.count()

    def ingest(*texts, name="games.pgn", into=None, **options):
        paths = [tmp_path / f"{next(numbers)}-{name}" for _ in texts]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode() if isinstance(text, str) else text)
        return cd.ingest(paths, tmp_path / (into or f"dataset-{next(numbers)}"), **options)

    return ingest
