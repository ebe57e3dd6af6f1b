"""Run a chessdask command on workers that are Slurm jobs.

Example: python deploy/slurm.py --jobs 16 --interface ib0 study 2025-05.pgn.zst -o out
"""

import argparse
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

from dask_jobqueue import SLURMCluster
from distributed import Security

PRIVATE_FOLDER = Path(__file__).resolve().with_name("private-folder.sh")
CHESSDASK = Path(sysconfig.get_path("scripts"), "chessdask")
LOOPBACK = "127.0.0.1:0"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=4, help="jobs, of one worker each (default: %(default)s)")
    parser.add_argument("--cores", type=int, default=4, help="cores of each job (default: %(default)s)")
    parser.add_argument("--memory", default="16GiB", help="memory of each job (default: %(default)s)")
    parser.add_argument("--walltime", default="04:00:00", help="time limit of each job (default: %(default)s)")
    parser.add_argument("--queue", help="the Slurm partition")
    parser.add_argument("--account", help="the account to charge")
    parser.add_argument("--interface", help="the network that this machine shares with the nodes, such as ib0")
    parser.add_argument("command", nargs=argparse.PARSER, help="a chessdask command and its arguments")
    job = vars(parser.parse_args())
    jobs, command = job.pop("jobs"), job.pop("command")
    if jobs < 1:
        parser.error("--jobs must be at least 1")
    security = Security()
    if not security.require_encryption:
        parser.error("TLS is not set up: run deploy/certificates.sh FOLDER, then export DASK_CONFIG=FOLDER")

    with SLURMCluster(
        **job,
        job_name="chessdask",
        processes=1,  # the kernels release the GIL, and threads share what they compile
        security=security,
        scheduler_options={"dashboard_address": LOOPBACK},
        worker_extra_args=["--no-dashboard", "--dashboard-address", LOOPBACK],
        job_script_prologue=[f". {shlex.quote(str(PRIVATE_FOLDER))}"],
        log_directory="slurm-logs",
    ) as cluster:
        cluster.adapt(minimum_jobs=jobs, maximum_jobs=jobs)  # unlike scale, this replaces a job that has ended
        print(f"Waiting for a job to start; see slurm-logs/. Dashboard: {dashboard(cluster)}", file=sys.stderr)
        cluster.wait_for_workers(1)
        return subprocess.call([CHESSDASK, *command, "--scheduler", cluster.scheduler_address])


def dashboard(cluster: SLURMCluster) -> str:
    """The cluster's own `dashboard_link` names the scheduler's address, where the dashboard does not listen."""
    return f"http://127.0.0.1:{cluster.scheduler_info['services']['dashboard']}"


if __name__ == "__main__":
    sys.exit(main())
