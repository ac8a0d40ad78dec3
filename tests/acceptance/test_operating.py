"""Batches, drops, roles and limits, over HTTP and through the command, on the toy preset."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from phonebrand_shared.previews import Preview
from tests.support import toy
from tests.support.cluster import Cluster
from tests.support.processes import eventually, json_lines, problem, run
from tests.support.receiver import receiving


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), gateways=2, live_queue_limit=3) as cluster:
        yield cluster


def command(cluster, *arguments):
    return run(*arguments, env=cluster.env)


def test_a_folder_runs_as_one_batch_into_a_spreadsheet(cluster, tmp_path):
    folder = tmp_path / "photos"
    (folder / "背面").mkdir(parents=True)
    plain = ["背面/a b+%.PNG", 'a;=1,"x".png']
    formulas = ["=SUM(1+1).png", "@x.png", "-1.png", " +1.png"]
    for name in plain + formulas:
        (folder / name).write_bytes(toy.photo())
    for other_encoding in (b"\xbb\xaa.png", b"\xce\xaa\xff.png"):
        (folder / os.fsdecode(other_encoding)).write_bytes(toy.photo())
    (folder / "broken.jpg").write_bytes(b"text")
    (folder / "Thumbs.db").write_bytes(b"text")

    completed = command(cluster, "batch", folder, "--out", tmp_path / "out.csv", "--json")
    [batch] = json_lines(completed)
    assert (completed.returncode, batch["status"], batch["finished"]) == (1, "done", 9)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["file"]: row for row in csv.DictReader(file)}
    assert len(rows) == 9
    assert {rows[name]["brand"] for name in plain + [f"'{name}" for name in formulas]} == {"apple"}
    assert rows["broken.jpg"]["error"] == "not_an_image"

    lines = json_lines(command(cluster, "batch", "results", batch["id"]))
    assert {*plain, *formulas} < {line["file"] for line in lines}
    failed = command(cluster, "jobs", "list", "--batch", batch["id"], "--status", "failed")
    assert re.fullmatch(r"error .* broken.jpg +\(not_an_image: .*\)\n", failed.stdout)
    [retry] = json_lines(command(cluster, "batch", "retry", batch["id"], "--wait", "--json"))
    assert (retry["retry_of"], retry["total"]) == (batch["id"], 1)
    assert batch["id"] in command(cluster, "batch", "list").stdout


def test_a_prefix_of_another_bucket_is_paused_resumed_and_announced(cluster):
    archive = cluster.fleet.store.in_bucket("archive")
    archive.ensure_bucket()
    for name in ("day/0012", "day/b.png"):
        archive.put(name, toy.photo())
    with receiving() as receiver:
        receiver.secret = command(cluster, "webhooks", "add", receiver.url).stdout.strip()
        cluster.kill("worker")
        batch_id = command(cluster, "batch", "s3://archive/day/").stdout.split()[0]
        assert "paused" in command(cluster, "batch", "pause", batch_id).stdout
        cluster.start("worker")
        assert eventually(lambda: cluster.client.batches.get(batch_id).total) == 2
        assert cluster.client.batches.act(batch_id, "resume").finished == 0
        eventually(lambda: any(event["id"] == f"batch-{batch_id}" for event in receiver.events))
        webhook_id = re.search(r"(\w+) +\(all\)", command(cluster, "webhooks", "list").stdout)[1]
        assert command(cluster, "webhooks", "remove", webhook_id).returncode == 0

    reviewer, path = cluster.http_as("reviewer", gateway=1), f"/v1/batches/{batch_id}"
    table = reviewer.get(f"{path}/results", headers={"Accept": "text/csv"}).text
    assert [row[2] for row in csv.reader(io.StringIO(table))] == ["status", "done", "done"]
    assert problem(cluster.http_as("admin").post(f"{path}/cancel")) == (409, "wrong_batch_status")


def test_a_wrong_source_gets_one_line(cluster, tmp_path):
    for source in ("s3://no-such-bucket/x", "s3://phonebrand/nothing/", tmp_path / "none"):
        completed = command(cluster, "batch", source)
        assert (completed.returncode, len(completed.stderr.splitlines())) == (1, 1)


def test_a_kiosk_uploads_straight_to_the_store(cluster):
    kiosk = cluster.http_as("kiosk", "mall-7")
    upload = kiosk.post("/v1/uploads", json={"reference": "T-9"}).json()
    httpx.post(upload["url"], data=upload["fields"], files={"file": toy.photo()}).raise_for_status()
    eventually(lambda: httpx.get(upload["result_url"]).is_success)
    assert kiosk.get("/v1/jobs?reference=T-9").json()["jobs"] == [
        httpx.get(upload["result_url"]).json()
    ]
    assert problem(kiosk.post("/v1/uploads", json={"kiosk": "k2"})) == (403, "forbidden")
    assert problem(kiosk.post("/v1/uploads", json={"name": "../k2/a"})) == (422, "invalid_name")


def test_a_failed_job_is_retried_and_then_erased(cluster):
    failed = cluster.client.wait(cluster.client.submit(toy.photo(toy.RAISES)))
    [retry] = json_lines(command(cluster, "jobs", "retry", failed.id, "--wait", "--json"))
    assert (retry["retry_of"], retry["status"]) == (failed.id, "failed")
    assert command(cluster, "jobs", "erase", failed.id).returncode == 0
    admin = cluster.http_as("admin", gateway=1)
    assert problem(admin.get(f"/v1/jobs/{retry['id']}")) == (404, "job_erased")
    assert admin.delete(f"/v1/jobs/{failed.id}").status_code == 204


@pytest.mark.parametrize(
    ("request_", "allowed"),
    [
        ("POST /v1/jobs", {"kiosk"}),
        ("POST /v1/uploads", {"kiosk"}),
        ("GET /v1/jobs", {"kiosk", "reviewer"}),
        ("GET /v1/jobs/x", {"kiosk", "reviewer"}),
        ("POST /v1/jobs/x/retry", {"kiosk"}),
        ("POST /v1/jobs/x/cancel", {"kiosk"}),
        ("DELETE /v1/jobs/x", set()),
        ("GET /v1/batches", {"reviewer"}),
        ("GET /v1/batches/x", {"reviewer"}),
        ("GET /v1/batches/x/results", {"reviewer"}),
        *(
            (f"POST /v1/batches{rest}", set())
            for rest in ("", "/x/photos", "/x/retry", "/x/rerun", "/x/cancel")
        ),
        ("GET /v1/status", {"read-only"}),
        ("GET /metrics", {"read-only"}),
    ],
)
def test_each_role_may_do_only_its_own_work(cluster, request_, allowed):
    method, path = request_.split()
    roles = ("kiosk", "reviewer", "read-only", "admin")
    statuses = {role: cluster.http_as(role).request(method, path).status_code for role in roles}
    assert {role for role, status in statuses.items() if status != 403} == allowed | {"admin"}
    assert httpx.request(method, cluster.urls[0] + path).status_code == 401


def test_a_kiosk_cannot_touch_another_s_job(cluster):
    job, kiosk = cluster.client.submit(toy.photo(), wait=20), cluster.http_as("kiosk")
    for action in ("retry", "cancel"):
        assert problem(kiosk.post(f"/v1/jobs/{job.id}/{action}")) == (404, "job_not_found")


def test_a_key_past_its_rate_is_told_when_to_come_back(cluster):
    slow = cluster.http_as("kiosk", rate=1)
    refusal = eventually(lambda: (r := slow.get("/v1/jobs")).status_code == 429 and r)
    assert (problem(refusal), refusal.headers["Retry-After"]) == ((429, "rate_limited"), "1")
    assert cluster.http_as("kiosk").get("/v1/jobs").is_success
    eventually(lambda: slow.get("/v1/jobs").is_success)


def test_a_full_live_queue_turns_away_only_new_live_photos(cluster):
    admin = cluster.http_as("admin")
    eventually(lambda: all(job.is_finished for job in cluster.client.jobs()))
    cluster.kill("worker")

    def submit(key, lane="live"):
        headers = {"Idempotency-Key": key}
        return admin.post(f"/v1/jobs?lane={lane}", content=toy.photo(), headers=headers)

    answers = [submit(key) for key in "abcda"] + [submit("e", "bulk")]
    cancelled = admin.post(f"{answers[0].headers['Location']}/cancel").json()
    cluster.start("worker")
    assert [answer.status_code for answer in answers] == [202, 202, 202, 429, 202, 202]
    assert (problem(answers[3])[1], answers[3].headers["Retry-After"]) == ("queue_full", "2")
    assert cancelled["status"] == "cancelled"
    assert cluster.client.wait(cluster.client.submit(toy.photo())).status == "done"


def test_schemathesis_finds_no_server_error(cluster, tmp_path):
    job = cluster.client.submit(toy.photo(toy.RAISES), wait=20)
    cluster.fleet.previews.put(job.id, Preview(region=(0, 0, 8, 8), jpeg=b""))  # no worker draws
    admin = cluster.http_as("admin")
    batch = admin.post("/v1/batches", json={"upload": True}).json()
    known = {"job_id": job.id, "batch_id": batch["id"], "Prefer": "wait=0"}
    lines = (f"{name} = {json.dumps(value)}" for name, value in known.items())
    (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    completed = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            *(f"{cluster.urls[0]}/openapi.json", "--checks", "not_a_server_error"),
            *("--header", f"Authorization: Bearer {cluster.key}", "--phases", "fuzzing"),
            *("--seed", "1", "--max-examples", os.environ.get("SCHEMATHESIS_EXAMPLES", "15")),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert completed.returncode == 0, completed.stdout + completed.stderr
    assert int(re.search(r"Tested: (\d+)", completed.stdout)[1]) >= 29
