import os
import shutil
import socket
import subprocess
import sysconfig
import threading
import time

import dask
import pytest

import chessdask as cd
from tests.cluster.web_server import WebServer
from tests.store.pgn_files import awkward_dump, like_pzstd, stored


@pytest.fixture(scope="session")
def text():
    return awkward_dump(300)


@pytest.fixture(scope="session")
def dump(text):
    return like_pzstd(text, 20_000)


@pytest.fixture(scope="session")
def dump_file(dump, tmp_path_factory):
    path = tmp_path_factory.mktemp("dump") / "dump.pgn.zst"
    path.write_bytes(dump)
    return path


@pytest.fixture(scope="session")
def expected(dump_file, tmp_path_factory):
    """The dump's games, from a local ingest in one range."""
    return stored(cd.ingest(dump_file, tmp_path_factory.mktemp("expected")))


@pytest.fixture
def four_ranges(dump):
    with dask.config.set({"chessdask.range-bytes": len(dump) // 4 + 1}):
        yield


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("chessdask.web._FIRST_PAUSE_SECONDS", 0.001)
    with WebServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def s3():
    """The URL of a bucket on moto's server. Processes that start later find it through the environment."""
    s3fs = pytest.importorskip("s3fs")
    program = shutil.which("moto_server", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()]))
    if not program:
        pytest.skip("moto_server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy-key",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_S3"))]:
            patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(name, value)
        server = subprocess.Popen([program, "-H", "127.0.0.1", "-p", str(port)], stderr=subprocess.DEVNULL)
        try:
            _wait_for_port(port)
            s3fs.S3FileSystem.clear_instance_cache()
            s3fs.S3FileSystem().call_s3("create_bucket", Bucket="chess")
            yield "s3://chess"
        finally:
            server.kill()
            server.wait()


def _wait_for_port(port):
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError("the S3 server did not start")
