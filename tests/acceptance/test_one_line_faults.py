"""A fault of the machine or of a server gets one line, and no traceback."""

import json
import shutil
import subprocess
import sys

import pytest

from phonebrand_cli.ports import free_port, listen
from tests.support import toy
from tests.support.cluster import Cluster
from tests.support.processes import COMMAND, eventually, is_ready, run, started

COMMANDS = ["up", "demo", "gateway", "worker fuse", "sweeper"]
IN_NAMESPACE = ["unshare", "--map-root-user", "--mount"]


def the_line(status, errors):
    [line] = [line for line in errors.splitlines() if not line.startswith("Starting ")]
    assert status == 1
    assert line.startswith("phonebrand: ")
    return line


@pytest.fixture
def env(fleet, tmp_path):
    own = {"PHONEBRAND_DATA_DIR": str(tmp_path / "data"), "PHONEBRAND_PORT": str(free_port())}
    return fleet.settings.environment() | own


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("setting", "start", "name"),
    [("REDIS_URL", "redis://:hunter2@", "Redis"), ("S3_URL", "http://", "object store")],
)
def test_an_unreachable_server(env, command, setting, start, name):
    address = f"127.0.0.1:{free_port()}"
    completed = run(*command.split(), env=env | {f"PHONEBRAND_{setting}": start + address})
    line = the_line(completed.returncode, completed.stderr)
    assert name in line
    assert address in line
    assert "hunter2" not in line


@pytest.mark.parametrize("command", ["gateway --port", "worker fuse --metrics-port"])
def test_a_taken_port(env, command):
    with listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        completed = run(*command.split(), port, env=env)
    assert f"port {port}" in the_line(completed.returncode, completed.stderr)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk(command, tmp_path):
    mount = [*IN_NAMESPACE, "sh", "-c", 'mount -t tmpfs -o size=8k tmpfs "$0" && "$@"', tmp_path]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"]).returncode:
        pytest.skip("a small disk needs a mount namespace")
    folders = [f"TMPDIR={tmp_path}", f"PHONEBRAND_DATA_DIR={tmp_path}"]
    completed = subprocess.run(
        [*mount, "env", *folders, COMMAND, *command.split()], capture_output=True, text=True
    )
    assert f"The disk is full: {tmp_path}" in the_line(completed.returncode, completed.stderr)


def test_a_worker_logs_its_faults_as_json_with_a_traceback_only_for_a_bug(tmp_path):
    port, log_file = free_port(), tmp_path / "own.log"
    url = f"http://127.0.0.1:{port}"
    with Cluster(tmp_path) as cluster, log_file.open("w") as log:
        cluster.kill("worker")
        command = [sys.executable, "-c", "import tests.support.toy, phonebrand_cli.__main__"]
        command += ["worker", "all", "--metrics-port", port]
        with started(
            command, cluster.env, stderr=log, cwd=cluster.parts["worker"].folder
        ) as worker:
            eventually(lambda: is_ready(url))
            worker.children()[0].kill()
            eventually(lambda: "SIGKILL" in log_file.read_text())
            failed = cluster.client.wait(cluster.client.submit(toy.photo(toy.RAISES)))
            cluster.kill("redis")
            eventually(lambda: "celery.worker.consumer" in log_file.read_text())
            assert not is_ready(url)
            cluster.start("redis")
            eventually(lambda: is_ready(url))
    lines = list(map(json.loads, log_file.read_text().splitlines()))
    assert [line["job_ids"] for line in lines if "traceback" in line] == [[failed.id]]
