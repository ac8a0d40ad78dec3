"""The HTTP API and the client commands, against one `phonebrand up` with real models."""

import ipaddress
import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from phonebrand_cli.local.servers import SCRATCH
from phonebrand_shared.job import JobQuery
from tests.support.pictures import png_claiming
from tests.support.processes import eventually, json_lines, problem, run, up

ROOT = Path(__file__).parents[2]
WAIT = {"Prefer": "wait=60"}


@pytest.fixture(scope="module")
def running(tmp_path_factory, recognizer):  # it waits for the weights more cheaply
    with up(tmp_path_factory.mktemp("fleet")) as running:
        yield running


@pytest.fixture
def photo(samples):
    return samples[0].read_bytes()


def metrics(running):
    families = text_string_to_metric_families(running.http.get("/metrics").text)
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_body_is_acknowledged_and_then_fetched(running, photo):
    accepted = running.http.post("/v1/jobs?reference=T-1", content=photo)
    assert (accepted.status_code, accepted.json()["status"]) == (202, "queued")
    job = running.http.get(accepted.headers["Location"], headers=WAIT).json()
    assert (job["status"], job["final_brand"], job["reference"]) == ("done", "samsung", "T-1")
    assert "SAMSUNG" in [text["text"] for text in job["verdict"]["text"]]
    assert "error" not in job


def test_a_form_can_wait_for_its_verdict(running, photo):
    done = running.http.post("/v1/jobs", files={"file": ("华为 +%.jpg", photo)}, headers=WAIT)
    assert (done.status_code, done.json()["file"]) == (200, "华为 +%.jpg")


def test_an_idempotency_key_names_one_job(running, samples):
    headers = {"Idempotency-Key": uuid.uuid4().hex}
    first, again, other = (
        running.http.post("/v1/jobs", content=samples[n].read_bytes(), headers=headers)
        for n in (0, 0, 1)
    )
    assert first.json()["id"] == again.json()["id"]
    assert problem(other) == (409, "idempotency_conflict")


def test_bad_uploads_are_refused_with_their_cause(running):
    def refusal(content):
        return problem(running.http.post("/v1/jobs", content=content))

    assert refusal(b"") == (422, "empty_file")
    assert refusal(b"<html>") == (415, "not_an_image")
    assert refusal(png_claiming(20_000, 20_000)) == (413, "too_many_pixels")
    assert refusal(bytes(101_000_000)) == (413, "file_too_large")
    assert refusal(bytes(1_000_000) for _ in range(101)) == (413, "file_too_large")


def test_bad_requests_are_problem_documents(running):
    assert problem(running.http.get("/v1/jobs/..%5Ckeys")) == (404, "job_not_found")
    assert problem(running.http.get("/v1/jobs?stauts=done")) == (400, "invalid_request")
    assert problem(running.http.get("/v1/jobs?cursor=x")) == (400, "invalid_request")
    assert problem(running.http.get("/nowhere")) == (404, "not_found")


def test_a_truncated_photo_is_a_visible_failure(running, photo):
    job = running.client.wait(running.client.submit(photo[: len(photo) // 2]))
    assert (job.status, job.error.code) == ("failed", "truncated_image")
    assert job in running.client.jobs(JobQuery(status="failed", limit=1))


def test_only_probes_and_docs_need_no_key(running):
    for path in ("/v1/jobs", "/v1/jobs/x", "/v1/status", "/metrics"):
        assert problem(httpx.get(running.url + path)) == (401, "unauthorized")
    assert problem(running.http_as("pb_wrong").post("/v1/jobs")) == (401, "unauthorized")
    for path in ("/healthz", "/readyz", "/docs", "/openapi.json"):
        assert httpx.get(running.url + path).is_success


def test_the_openapi_page_loads_nothing_from_elsewhere(running):
    assets = re.findall(r'(?:src|href)="([^"]+)"', running.http.get("/docs").text)
    assert assets
    assert all(asset.startswith("/") and running.http.get(asset).is_success for asset in assets)


def test_a_kiosk_sees_its_own_jobs_until_its_key_is_revoked(running, photo):
    data = ("--data-dir", running.data_dir)
    kiosk = running.http_as(run("keys", "create", "mall-7", *data).stdout.strip())
    own, other = (http.post("/v1/jobs", content=photo).json() for http in (kiosk, running.http))
    assert own["kiosk"] == "mall-7"
    assert [job["id"] for job in kiosk.get("/v1/jobs").json()["jobs"]] == [own["id"]]
    assert problem(kiosk.get(f"/v1/jobs/{other['id']}")) == (404, "job_not_found")
    assert problem(kiosk.get("/v1/jobs?kiosk=admin")) == (403, "forbidden")
    assert problem(kiosk.get("/metrics")) == (403, "forbidden")

    key_id = re.search(r"(\w+) +mall-7", run("keys", "list", *data).stdout)[1]
    assert run("keys", "revoke", key_id, *data).returncode == 0
    eventually(lambda: kiosk.get("/v1/jobs").status_code == 401)


def test_the_gateway_shows_every_part_s_metrics(running, samples):
    eventually(lambda: all(job.is_finished for job in running.client.jobs()))
    before = metrics(running)
    assert before["phonebrand_jobs_total", "meizu", "review", "live", "done"] == 0
    assert before["phonebrand_queue_depth", "live", "read"] == 0
    assert before["phonebrand_queue_oldest_age_seconds", "bulk", "embed"] == 0
    running.client.wait(running.client.submit(samples[4]))
    counted = [
        ("phonebrand_jobs_total", "nokia", "accept", "live", "done"),
        ("phonebrand_job_seconds_count", "live"),
        ("phonebrand_confidence_count",),
        *(("phonebrand_stage_seconds_count", stage) for stage in running.client.status().workers),
    ]
    eventually(lambda: all(metrics(running)[series] > before[series] for series in counted))


def test_everything_listens_on_loopback_behind_a_password(running):
    listening = [
        connection.laddr
        for process in running.process.children(recursive=True)
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert len(listening) >= 3
    assert all(ipaddress.ip_address(address.ip).is_loopback for address in listening)

    config = (running.data_dir / "redis" / "redis.conf").read_text()
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", int(re.search(r"port (\d+)", config)[1]), retry=None).ping()
    store = json.loads((running.data_dir / SCRATCH / "access.json").read_text())
    assert httpx.get(f"{store['s3_url']}/phonebrand").status_code == 403


def test_no_part_loads_a_framework_that_it_does_not_use(running, photo):
    running.client.wait(running.client.submit(photo))

    def frameworks(words):
        part = running.part(words)
        files = " ".join(m.path for p in (part, *part.children()) for m in p.memory_maps())
        names = ("openvino", "onnxruntime", "torch", "tensorflow", "sklearn", "lightgbm")
        return {name for name in names if f"-packages/{name}/" in files}

    for words in ("gateway", "worker classify", "worker fuse"):
        assert frameworks(words) == set(), words
    for words in ("worker embed", "worker detect", "worker read"):
        assert len(frameworks(words)) == 1, words


def test_the_key_is_kept_only_in_its_own_private_file(running):
    files = [path for path in running.data_dir.rglob("*") if path.is_file()]
    holders = [path for path in files if running.key.encode() in path.read_bytes()]
    assert holders == [running.data_dir / "api-key"]
    assert holders[0].stat().st_mode & 0o077 == 0


def test_submit_then_result(running, samples):
    [queued] = json_lines(run("submit", samples[1], "--json", env=running.env))
    assert (queued["status"], queued["lane"]) == ("queued", "bulk")
    completed = run("result", "nonsense", queued["id"], "--wait", "--json", env=running.env)
    unknown, done = json_lines(completed)
    assert (completed.returncode, unknown["error"]["code"]) == (1, "job_not_found")
    assert done["verdict"]["brand"] == "huawei"
    assert "classify" in run("status", env=running.env).stdout


def test_the_manual_s_python_and_curl_examples_name_the_brand(running, samples, tmp_path):
    manual = "".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    programs = re.findall(r"```python\n(.*?)```", manual, re.S)
    commands = re.findall(r"```sh\n(curl .*?)```", manual, re.S)
    examples = [[sys.executable, "-c", code] for code in programs]
    examples += [["sh", "-c", code] for code in commands]
    assert len(examples) >= 4
    shutil.copy(samples[0], tmp_path / "back.jpg")
    for example in examples:
        env = os.environ | running.env
        assert "samsung" in subprocess.check_output(example, cwd=tmp_path, env=env, text=True)


def test_a_second_fleet_cannot_share_the_data(running):
    assert "Another fleet" in run("up", "--data-dir", running.data_dir).stderr
