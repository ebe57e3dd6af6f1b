"""The Slurm recipe, on real daemons that have their own key, settings and network."""

import os
import re
import shutil
import socket

import pytest

from tests.deploy.checks import assert_only_the_key_opens, assert_same_study, members
from tests.deploy.hosts import DEPLOY, network, wait_until

pytestmark = pytest.mark.slow

SETTINGS = """
ClusterName=test
SlurmctldHost={machine}(127.0.0.1)
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=node NodeAddr=127.0.0.1 CPUs=2 RealMemory=8192
PartitionName=main Nodes=node Default=YES State=UP
"""


@pytest.fixture
def login(tmp_path_factory, environment):
    """A host that is both the login node and the only compute node."""
    pytest.importorskip("dask_jobqueue")
    if not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"])):
        pytest.skip("munge, slurmctld, slurmd and slurm-client are not all installed")
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(SETTINGS.format(machine=socket.gethostname().split(".")[0], folder=folder))
    (folder / "spool").mkdir()
    (folder / "munge.key").touch(mode=0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    with network(1, folder, environment | {"SLURM_CONF": str(folder / "slurm.conf")}) as (host,):
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        # Without --force, munged wants its socket where every user can reach it.
        host.start("munged", "--foreground", "--force", f"--socket={folder}/munge", *files)
        wait_until((folder / "munge").exists)
        host.start("slurmctld", "-D")
        host.start("slurmd", "-D", "-N", "node")
        wait_until(lambda: "idle" in host.run("sinfo", check=False).stdout, seconds=60)
        yield host


def jobs(login):
    return login.run("squeue", "--noheader", "--format=%i").stdout.split()


def test_a_study_that_loses_a_job_equals_the_threaded_one(login, dump, threaded_study, stranger):
    # The study waits for its games on this pipe, which leaves time to look at the cluster.
    pipe = login.folder / "pipe"
    os.mkfifo(pipe)
    slurms_own = login.open_ports()
    recipe = [DEPLOY / "slurm.py", "--jobs", 2, "--cores", 1, "--memory", "3GiB", "--interface", "eth0"]
    study = login.start("sh", "-c", 'cat pipe | python "$@"', "sh", *recipe, "study", "-", "-o", "out")

    first_job = wait_until(lambda: jobs(login))[0]
    scheduler = re.search(r"tls://\S+", login.run("scontrol", "write", "batch_script", first_job, "-").stdout)[0]
    places = members(login, scheduler, workers=2)
    assert login.open_ports() - slurms_own == places
    assert_only_the_key_opens(login, places, stranger)

    login.run("scancel", first_job)
    wait_until(lambda: len(set(jobs(login)) - {first_job}) == 2)
    pipe.write_bytes(dump.read_bytes())
    assert study.wait(timeout=1800) == 0
    assert_same_study(login.folder / "out", threaded_study)
    wait_until(lambda: not jobs(login))
