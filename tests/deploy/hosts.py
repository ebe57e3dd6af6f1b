"""Network namespaces as machines. They are joined to each other alone, so nothing in them has a route out."""

import os
import re
import signal
import subprocess
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[2] / "deploy"


@dataclass
class Host:
    name: str
    address: str
    folder: Path
    environment: dict
    started: list = field(default_factory=list)

    def run(self, *command, check=True, **variables):
        done = subprocess.run(**self._call(command, variables), capture_output=True, text=True, timeout=1800)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def start(self, *command):
        with (self.folder / f"{self.address}-{Path(command[0]).name}.log").open("a") as log:
            self.started.append(subprocess.Popen(**self._call(command, {}), stdout=log, stderr=log))
        return self.started[-1]

    def open_ports(self):
        """Every `address:port` that listens beyond loopback; "every address" counts as this host's own."""
        listening = {line.split()[3] for line in self.run("ss", "-Hltn").stdout.splitlines()}
        exposed = {place for place in listening if not place.startswith(("127.", "[::1]"))}
        return {re.sub(r"^(0\.0\.0\.0|\[::\]|\*)", self.address, place) for place in exposed}

    def remove(self):
        for process in _ip(f"netns pids {self.name}").split():
            with suppress(ProcessLookupError):
                os.kill(int(process), signal.SIGKILL)
        for process in self.started:
            process.wait()
        _ip(f"netns delete {self.name}")

    def _call(self, command, variables):
        # `ip netns exec` would mount a new /sys, and slurmd does not start without the cgroups in the old one.
        arguments = ["nsenter", f"--net=/run/netns/{self.name}", *map(str, command)]
        return {"args": arguments, "cwd": self.folder, "env": self.environment | variables, "stdin": subprocess.DEVNULL}


@contextmanager
def network(count, folder, environment):
    """`count` hosts whose `eth0` are on one bridge, which the first host holds."""
    prefix, hosts = f"chessdask-{uuid.uuid4().hex[:6]}", []
    try:
        for number in range(1, count + 1):
            host = Host(f"{prefix}-{number}", f"10.77.0.{number}", folder, dict(environment))
            try:
                _ip(f"netns add {host.name}")
            except (OSError, subprocess.CalledProcessError):
                pytest.skip("network namespaces need Linux, iproute2 and root")
            hosts.append(host)
            _plug_in(host, hosts[0].name, f"port{number}")
        yield hosts
    finally:
        for host in hosts:
            host.remove()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "timed out; the logs are in the test's folder"
        time.sleep(0.5)
    return answer


def _plug_in(host, hub, port):
    if host.name == hub:
        _ip(f"-n {hub} link add hub up type bridge")
    _ip(f"-n {hub} link add {port} up master hub type veth peer name eth0 netns {host.name}")
    _ip(f"-n {host.name} address add {host.address}/24 dev eth0")
    _ip(f"-n {host.name} link set eth0 up")
    _ip(f"-n {host.name} link set lo up")


def _ip(arguments):
    return subprocess.run(["ip", *arguments.split()], check=True, capture_output=True, text=True).stdout
