import os
import shutil
import subprocess
import sysconfig

import pytest

import chessdask as cd
from tests.deploy.hosts import DEPLOY


def make_certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder = tmp_path_factory.mktemp("keys") / "tls"
    subprocess.run([DEPLOY / "certificates.sh", folder], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory)


@pytest.fixture(scope="session")
def stranger(tmp_path_factory):
    """Another cluster's certificates."""
    return make_certificates(tmp_path_factory)


@pytest.fixture(scope="session")
def environment(tmp_path_factory, certificates):
    """A user's shell. All hosts share one TMPDIR, so that kernels compiled for one test serve the next."""
    return os.environ | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "DASK_CONFIG": str(certificates),
        "TMPDIR": str(tmp_path_factory.mktemp("local_disk")),
    }


@pytest.fixture(scope="session")
def dump(tmp_path_factory, small_dataset):
    path = tmp_path_factory.mktemp("dump") / "games.pgn"
    cd.open_games(small_dataset).export(path)
    return path


@pytest.fixture(scope="session")
def threaded_study(tmp_path_factory, dump):
    out = tmp_path_factory.mktemp("threaded") / "out"
    cd.study(dump, out)
    return out
