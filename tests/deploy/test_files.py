"""The scripts' guards, and the container files against their makers' schemas and parsers. No container is run."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml

import chessdask as cd
from tests.deploy.hosts import DEPLOY

IMAGE = f"chessdask:{cd.__version__}"


def run(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)


def test_the_key_is_private_and_never_replaced(certificates):
    key = (certificates / "key.pem").read_bytes()
    assert [path.stat().st_mode & 0o077 for path in (certificates, certificates / "key.pem")] == [0, 0]
    assert run(DEPLOY / "certificates.sh", certificates).returncode != 0
    assert (certificates / "key.pem").read_bytes() == key


@pytest.mark.parametrize(
    ("prepare", "is_accepted"),
    [("true", True), ("mkdir -m 700 $p", True), ("mkdir -m 777 $p", False), ("mkdir -m 700 x; ln -s x $p", False)],
)
def test_the_cache_goes_only_in_a_private_folder(tmp_path, prepare, is_accepted):
    script = f'cd "$TMPDIR"; p=chessdask-$(id -u); {prepare}; . "$0"; echo "$NUMBA_CACHE_DIR"'
    done = run("sh", "-c", script, DEPLOY / "private-folder.sh", TMPDIR=str(tmp_path))
    assert (done.returncode == 0) == done.stdout.startswith(str(tmp_path)) == is_accepted


def test_slurm_refuses_to_start_without_tls(tmp_path):
    pytest.importorskip("dask_jobqueue")
    settings = {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "False", "PATH": str(tmp_path)}
    done = run(sys.executable, DEPLOY / "slurm.py", "--interface", "lo", "demo", **settings)
    assert done.returncode != 0 and "TLS is not set up" in done.stderr


def test_the_dockerfile_parses_and_copies_what_an_install_needs():
    steps = pytest.importorskip("dockerfile").parse_file(str(DEPLOY / "Dockerfile"))
    last = {step.cmd.upper(): step.value for step in steps}
    assert last.keys() == {"FROM", "COPY", "RUN", "ENV", "USER", "WORKDIR", "CMD"}
    assert last["FROM"][0].count(".") == 2, "the base image is not pinned to a release"
    assert int(last["USER"][0].split(":")[0]) > 0

    copied = {DEPLOY.parent / name for step in steps if step.cmd.upper() == "COPY" for name in step.value[:-1]}
    patterns = (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines()
    assert copied <= {path for line in patterns if line.startswith("!") for path in DEPLOY.parent.glob(line[1:])}
    project = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["project"]
    assert {"pyproject.toml", project["readme"], project["name"]} <= {path.name for path in copied}


def test_compose_accepts_its_file_and_publishes_no_port():
    commands = [command for command in (["docker", "compose"], ["docker-compose"]) if shutil.which(command[0])]
    compose = next((command for command in commands if "Docker Compose" in run(*command, "version").stdout), None)
    if compose is None:
        pytest.skip("Docker Compose is not installed")
    config = [*compose, "-f", DEPLOY / "compose.yaml", "--profile", "client", "config", "--format", "json"]
    done = run(*config, CHESSDASK_USER="1000:1000", CHESSDASK_TLS="/keys", CHESSDASK_DATA="/games")
    assert done.returncode == 0, done.stderr
    services = json.loads(done.stdout)["services"]
    assert services.keys() == {"scheduler", "worker", "chessdask"}
    for service in services.values():
        assert (service["image"], service["user"], service.get("ports")) == (IMAGE, "1000:1000", None)
        assert {volume["target"] for volume in service["volumes"]} == {"/etc/dask", "/data"}


@pytest.fixture
def job():
    return yaml.safe_load((DEPLOY / "kubernetes.yaml").read_text())


def closed(schema):
    """Kubernetes refuses a field that its schema does not list, where JSON Schema lets it pass."""
    for child in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        closed(child)
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    return schema


def test_the_job_fits_the_operators_schema(job):
    jsonschema = pytest.importorskip("jsonschema")
    if not (package := find_spec("dask_kubernetes")):
        pytest.skip("dask-kubernetes is not installed")
    (path,) = Path(package.origin).parent.glob("**/crds/daskjob.yaml")
    definition = yaml.safe_load(path.read_text())["spec"]
    (version,) = definition["versions"]
    assert (job["apiVersion"], job["kind"]) == (f"{definition['group']}/{version['name']}", definition["names"]["kind"])
    validator = jsonschema.Draft4Validator(closed(version["schema"]["openAPIV3Schema"]["properties"]["spec"]))
    validator.validate(job["spec"])

    job["spec"]["cluster"]["spec"]["worker"]["spec"]["containers"][0]["imagee"] = IMAGE
    assert not validator.is_valid(job["spec"])


def test_the_pods_are_confined_and_find_their_scheduler(job):
    name, cluster = job["metadata"]["name"], job["spec"]["cluster"]["spec"]
    runner, worker, scheduler = (part["spec"] for part in (job["spec"]["job"], cluster["worker"], cluster["scheduler"]))
    for pod in runner, worker, scheduler:
        (container,) = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"] and container["image"].endswith(f"/{IMAGE}")
        assert {"name": "tls", "mountPath": "/etc/dask", "readOnly": True} in container["volumeMounts"]
    service = cluster["scheduler"]["service"]
    assert (service["type"], [port["port"] for port in service["ports"]]) == ("ClusterIP", [8786])
    assert service["selector"]["dask.org/cluster-name"] == name
    assert f"tls://{name}-scheduler:8786" in runner["containers"][0]["args"]
    assert f"{name}-scheduler" in worker["containers"][0]["args"]
