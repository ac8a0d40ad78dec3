"""Backups, restarts and the sweeper, on the toy preset."""

import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from phonebrand import Model
from phonebrand_cli.local.programs import find_program
from phonebrand_shared.queues import list_key
from phonebrand_shared.registry import Registry
from tests.support import toy
from tests.support.cluster import Cluster
from tests.support.processes import COMMAND, eventually, is_ready
from tests.support.traffic import patiently

MANUAL = (Path(__file__).parents[2] / "docs" / "cluster.md").read_text()
BACK_UP, RESTORE = (
    shlex.split(line, comments=True) for line in re.findall("(?m)^rclone (.*)", MANUAL)
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), lease_seconds=2) as cluster:
        command = [COMMAND, "sweeper"]
        cluster.parts["sweeper"] = replace(cluster.parts["worker"], name="sweeper", command=command)
        cluster.start("sweeper")
        yield cluster


def stop(cluster, name):
    """As a container is stopped: by SIGTERM to its first process."""
    cluster.processes[name].terminate()
    status = cluster.processes[name].wait(60)
    cluster.kill(name)
    return status


def submit(cluster, count):
    return [
        cluster.client.submit(toy.photo(toy.DAWDLES), lane=("live", "bulk")[number % 2])
        for number in range(count)
    ]


def test_the_sweeper_fills_the_queue_that_would_wake_a_worker(cluster):
    assert stop(cluster, "worker") == 0
    job = cluster.client.submit(toy.photo(), lane="bulk")
    eventually(lambda: cluster.fleet.redis.llen(list_key("embed", "bulk")))
    assert stop(cluster, "sweeper") == 0
    for name in ("sweeper", "worker"):
        cluster.start(name)
    assert cluster.client.wait(job).status == "done"


def test_restarting_every_part_in_turn_loses_no_queued_job(cluster):
    assert len(cluster.parts) == 5
    jobs = []
    for name in cluster.parts:
        worker = cluster.processes["worker"]
        worker.suspend()  # it takes no message, so jobs are queued however quick the machine is
        jobs += submit(cluster, 12)
        assert not cluster.client.get(jobs[-1].id).is_finished
        worker.resume()
        stop(cluster, name)
        cluster.start(name)
        eventually(lambda: is_ready(cluster.urls[0]))
    assert {cluster.client.wait(job, timeout=120).status for job in jobs} == {"done"}


def test_the_metrics_show_that_redis_is_away(cluster):
    admin = cluster.http_as("admin")
    assert "phonebrand_workers{" in admin.get("/metrics").text
    cluster.kill("redis")
    assert admin.get("/v1/status").status_code == 503
    metrics = admin.get("/metrics").text
    cluster.start("redis")
    assert "phonebrand_workers{" not in metrics
    assert re.search(r'turned_away_requests_total\{cause="unavailable"\} [1-9]', metrics)


def rclone(cluster, arguments, backup):
    settings = cluster.settings
    remotes = {
        "FLEET_TYPE": "s3",
        "FLEET_PROVIDER": "Other",
        "FLEET_ENDPOINT": str(settings.s3_url),
        "FLEET_ACCESS_KEY_ID": settings.s3_access_key,
        "FLEET_SECRET_ACCESS_KEY": settings.s3_secret_key.get_secret_value(),
        "BACKUP_TYPE": "alias",
        "BACKUP_REMOTE": str(backup),
    }
    environment = {f"RCLONE_CONFIG_{name}": value for name, value in remotes.items()}
    command = [find_program("rclone", "rclone"), "--config", "", *arguments]
    subprocess.run(command, env=environment, check=True)


def test_a_backup_of_the_store_alone_restores_results_keys_and_models(cluster, tmp_path):
    model = Model(toy.BUNDLE.with_thresholds(accept=0.8))
    version, registry = model.bundle.version, cluster.fleet.registry
    registry.push(model)
    registry.promote(version)
    done = [cluster.client.wait(job) for job in submit(cluster, 4)]
    stop(cluster, "worker")
    unfinished = submit(cluster, 4)
    rclone(cluster, BACK_UP, tmp_path)

    for name in list(cluster.processes):
        cluster.kill(name)
    for data in ("redis/appendonlydir", "minio/objects"):
        shutil.rmtree(cluster.folder / data)
    cluster.start("minio")
    patiently(cluster.fleet.store.ensure_bucket)()
    assert list(cluster.fleet.store.names("")) == []
    rclone(cluster, RESTORE, tmp_path)
    cluster.start("redis")
    assert patiently(cluster.fleet.redis.dbsize)() == 0
    for name in ("gateway-0", "worker"):
        cluster.start(name)

    client = cluster.client  # with the key that it had
    assert [client.get(job.id) for job in done] == done
    assert {client.wait(job, timeout=120).status for job in unfinished} == {"done"}
    assert Registry(cluster.fleet.store).stack() == (toy.BUNDLE.version, version)
    assert client.wait(client.submit(toy.photo())).model == version
    eventually(lambda: {job.id for job in done} <= {job.id for job in client.jobs()})
