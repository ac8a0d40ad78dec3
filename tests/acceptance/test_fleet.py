"""`demo`, `up` and a hand-assembled cluster, with real models."""

import shutil
import signal

import pytest

from phonebrand.samples import draw_phone
from phonebrand_cli.ports import free_port
from phonebrand_shared.client import Client
from phonebrand_shared.keys import Keys
from tests.support.pictures import brand_of
from tests.support.processes import (
    COMMAND,
    eventually,
    is_alive,
    is_ready,
    json_lines,
    run,
    started,
    up,
)


def test_the_demo_names_its_drawn_phones():
    completed = run("demo", "--json")
    assert completed.returncode == 0, completed.stderr
    jobs = json_lines(completed)
    assert len(jobs) == 5
    assert [job["final_brand"] for job in jobs] == [brand_of(job["file"]) for job in jobs]


@pytest.fixture(scope="module")
def folder(samples, tmp_path_factory):
    folder = shutil.copytree(samples[0].parent, tmp_path_factory.mktemp("fleet") / "photos")
    (folder / "cut.jpg").write_bytes(samples[0].read_bytes()[:5000])
    (folder / "empty.jpg").touch()
    draw_phone("").save(folder / "unlettered.png")  # takes the whole route
    return folder


@pytest.fixture(scope="module")
def alone(folder):
    return run("recognize", folder, "--json")


@pytest.mark.parametrize(
    ("layout", "workers", "stop"), [("per-stage", 5, signal.SIGINT), ("single", 1, signal.SIGTERM)]
)
def test_the_fleet_agrees_with_the_library_and_leaves_nothing(
    layout, workers, stop, folder, alone, tmp_path
):
    with up(tmp_path / "data", "--workers", layout) as running:
        commands = [child.cmdline() for child in running.process.children()]
        assert sum("worker" in command for command in commands) == workers
        fleet = run("submit", folder, "--wait", "--json", env=running.env)
        status, family = running.stop(stop)

    assert (status, list(filter(is_alive, family))) == (0, [])
    assert alone.returncode == fleet.returncode == 1
    assert len(json_lines(alone)) == 8
    for expected, job in zip(json_lines(alone), json_lines(fleet), strict=True):
        assert expected == {field: job[field] for field in expected}


def test_every_part_is_restarted_and_no_job_is_lost(samples, tmp_path):
    samples = samples[:3]
    with up(tmp_path) as running:
        for words in ("worker embed", "redis-server", "minio", "gateway"):
            jobs = [running.client.submit(path, lane="bulk", thorough=True) for path in samples]
            assert not running.client.get(jobs[-1].id).is_finished
            running.part(words).kill()
            brands = [running.client.wait(job, timeout=120).final_brand for job in jobs]
            assert brands == list(map(brand_of, samples)), words
        assert len(list(running.client.jobs())) == 12


def test_data_outlives_even_a_killed_supervisor(samples, tmp_path):
    with up(tmp_path, "--workers", "single") as first:
        done = first.client.wait(first.client.submit(samples[0]))
        open_jobs = [first.client.submit(path, lane="bulk") for path in samples]
        _, family = first.stop(signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, family)))

    with up(tmp_path, "--workers", "single") as second:
        assert second.key == first.key
        assert second.client.get(done.id) == done
        assert {second.client.wait(job, timeout=120).status for job in open_jobs} == {"done"}


@pytest.mark.parametrize("parts", [1, 3, 8])
def test_ctrl_c_during_start_up_leaves_nothing(parts, tmp_path):
    with started([COMMAND, "up", "--data-dir", tmp_path, "--port", free_port()]) as process:
        eventually(lambda: len(process.children()) >= parts)
        family = process.children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert not any(map(is_alive, family))


def test_the_demo_needs_no_proxy_and_leaves_no_key_in_a_named_store(fleet, samples):
    proxy = {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}
    completed = run(
        "demo", samples[0], "--workers", "single", env=fleet.settings.environment() | proxy
    )
    assert completed.stdout.startswith("samsung")
    assert Keys(fleet.store).all() == []


def test_up_uses_the_servers_that_the_settings_name(fleet, samples, tmp_path):
    with up(tmp_path, "--workers", "single", env=fleet.settings.environment()) as running:
        job = running.client.wait(running.client.submit(samples[0]))
        assert len(running.process.children()) == 2
    assert fleet.archive.outcomes.get(job.id) == job


def test_a_cluster_is_ready_only_once_every_stage_has_a_worker(fleet, samples):
    env, port = fleet.settings.environment(), free_port()
    url, key = f"http://127.0.0.1:{port}", run("keys", "create", "k1", env=env).stdout
    with (
        started([COMMAND, "gateway", "--port", port], env),
        started([COMMAND, "worker", "embed", "classify", "fuse"], env),
        Client(url, key) as client,
    ):
        job = client.submit(samples[0])
        eventually(lambda: fleet.roster.workers(["embed"])["embed"])
        assert not is_ready(url)
        with started([COMMAND, "worker", "detect", "read"], env):
            eventually(lambda: is_ready(url))
            assert client.wait(job, timeout=120).final_brand == "samsung"


def test_a_worker_that_cannot_load_its_model_stops_and_says_why(fleet, tmp_path):
    (tmp_path / "file").touch()
    env = fleet.settings.environment() | {"PHONEBRAND_WEIGHTS_DIR": str(tmp_path / "file")}
    completed = run("worker", "detect", env=env)
    assert completed.returncode == 1
    assert "Cannot prepare" in completed.stderr.splitlines()[-1]
    assert "Traceback" not in completed.stderr
