"""The recipe for plain machines, on four hosts: the user's, the scheduler's and two workers'."""

from pathlib import Path

import pytest

from tests.deploy.checks import assert_only_the_key_opens, assert_same_study, members
from tests.deploy.hosts import DEPLOY, network, wait_until

pytestmark = pytest.mark.slow
SCHEDULER = "tls://10.77.0.2:8786"


@pytest.fixture(scope="module")
def hosts(tmp_path_factory, environment):
    with network(4, tmp_path_factory.mktemp("shared_disk"), environment) as hosts:
        user, head, *nodes = hosts
        head.start(DEPLOY / "scheduler.sh", head.address)
        wait_until(head.open_ports)
        for node in nodes:
            node.start(DEPLOY / "worker.sh", head.address, "--nthreads", 1)
        members(user, SCHEDULER, workers=2)
        yield hosts


def test_every_open_port_demands_the_key(hosts, stranger):
    places = set().union(*(host.open_ports() for host in hosts))
    assert places == members(hosts[0], SCHEDULER, workers=2)
    assert_only_the_key_opens(hosts[0], places, stranger)


@pytest.mark.parametrize("address", [SCHEDULER, SCHEDULER.replace("tls", "tcp")])
def test_a_user_without_the_key_is_refused(hosts, small_dataset, tmp_path, address):
    settings = {"DASK_CONFIG": str(tmp_path), "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
    command = ["chessdask", "tree", small_dataset, "-o", tmp_path / "out", "--scheduler", address]
    done = hosts[0].run(*command, check=False, **settings)
    assert done.returncode != 0 and "Traceback" not in done.stderr
    assert f"scheduler at {address}" in done.stderr


def test_a_study_equals_the_threaded_one(hosts, dump, threaded_study, environment):
    user = hosts[0]
    user.run("chessdask", "study", dump, "-o", "out", "--scheduler", SCHEDULER)
    assert_same_study(user.folder / "out", threaded_study)
    assert any(Path(environment["TMPDIR"]).glob("chessdask-*/numba/*/*.nbi")), "the workers compiled nothing"
