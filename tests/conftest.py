import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of outside material (real games, reference posteriors); tests that need it skip without it."""
    folder = os.environ.get("CHESSDASK_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CHESSDASK_TEST_DATA does not name a folder")
    return Path(folder).resolve()
