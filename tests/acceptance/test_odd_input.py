"""Odd folders and oversized requests, at a real gateway that is short of memory."""

import asyncio
import http.client
import json
import resource
import uuid
from contextlib import closing

import httpx
import pytest
from PIL import Image

from phonebrand import Model
from phonebrand.files import MAX_BYTES
from phonebrand.photo import decode
from phonebrand_cli.ports import free_port
from phonebrand_gateway import bodies
from phonebrand_gateway.app import create_app
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.incoming import Incoming
from phonebrand_shared.job import JobQuery
from phonebrand_shared.keys import Keys
from tests.support import toy
from tests.support.pictures import in_every_format, png_claiming
from tests.support.processes import COMMAND, eventually, json_lines, problem, run, started
from tests.support.stepping import Hands

SPARE_MEMORY = 400_000_000
PICTURES = {
    f"{folder}{name}": content
    for folder, (name, content) in zip(
        ["", "a b+c%20", "背面/", "x/y/", "", "", "", "", ""],
        in_every_format(Image.linear_gradient("L").convert("RGB").crop((0, 99, 64, 163))).items(),
        strict=True,
    )
}
FAKES = {"fake.JPG": b"<html>", "x/empty.png": b""}
LITTER = {".DS_Store": b"\0", "x/._a.jpg": b"\0\5", "Thumbs.db": b"\xd0"}
EXPECTED = dict.fromkeys(PICTURES, "done") | {
    "fake.JPG": "not_an_image",
    "x/empty.png": "empty_file",
}
JSON_ROUTES = [("POST", "/v1/uploads"), ("POST", "/v1/batches"), ("PUT", "/v1/jobs/{job}/label")]
PHOTO_ROUTES = [("POST", "/v1/jobs"), ("POST", "/v1/batches/{batch}/photos?file=a.jpg")]


class Gateway:
    def __init__(self, fleet, port):
        self.fleet, self.port, self.hands = fleet, port, Hands(fleet)
        url, key = f"http://127.0.0.1:{port}", Keys(fleet.store).create("admin", "admin")
        self.env = {"PHONEBRAND_URL": url, "PHONEBRAND_API_KEY": key}
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self.http = httpx.Client(base_url=url, headers=self.headers, timeout=60)

    def is_up(self):
        try:
            return self.http.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def path(self, route):
        batch = "batch}" in route and self.http.post("/v1/batches", json={"upload": True}).json()
        return route.format(job="0" * 32, batch=batch and batch["id"])

    def claiming(self, length, method, route, body):
        """The status for a body sent under that Content-Length."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = self.headers | {"Content-Length": length}
        connection.request(method, self.path(route), body, headers)
        with closing(connection):
            return connection.getresponse().status


@pytest.fixture(scope="module")
def gateway(servers):
    fleet = Fleet(servers.model_copy(update={"s3_bucket": f"test-{uuid.uuid4().hex}"}))
    fleet.redis.flushall()
    fleet.prepare()
    fleet.registry.push(Model(toy.BUNDLE))
    fleet.registry.promote(toy.BUNDLE.version)
    gateway = Gateway(fleet, free_port())
    env = fleet.settings.environment() | {"MALLOC_ARENA_MAX": "1"}  # or each thread reserves 64 MB
    with started([COMMAND, "gateway", "--port", gateway.port], env) as process:
        eventually(gateway.is_up)
        if hasattr(process, "rlimit"):  # Linux
            process.rlimit(resource.RLIMIT_AS, [process.memory_info().vms + SPARE_MEMORY] * 2)
        yield gateway


@pytest.fixture
def folder(tmp_path):
    for name, content in (PICTURES | FAKES | LITTER | {"notes.txt": b"May"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    return tmp_path


@pytest.fixture
def finish(gateway, monkeypatch):
    """Does the queued work, in which the first stage must see the library's very pixels."""
    seen = set()

    def note(_, states):
        seen.update(state.pixels.tobytes() for state in states)
        return states

    def finish():
        gateway.hands.drain()
        assert seen == {decode(content).pixels.tobytes() for content in PICTURES.values()}

    monkeypatch.setattr(toy.Embed, "__call__", note)
    return finish


def end_of(result):
    return result["error"]["code"] if "error" in result else result["status"]


def batch_ends(gateway, batch_id):
    lines = gateway.http.get(f"/v1/batches/{batch_id}/results").iter_lines()
    return {job["file"].removeprefix("may/"): end_of(job) for job in map(json.loads, lines)}


def test_submit_takes_an_odd_folder(gateway, folder, finish):
    completed = run("submit", folder, "--json", env=gateway.env)
    finish()
    ends = {
        line["file"].removeprefix(f"{folder}/"): end_of(
            gateway.http.get(f"/v1/jobs/{line['id']}").json() if "id" in line else line
        )
        for line in json_lines(completed)
    }
    assert (completed.returncode, ends) == (1, EXPECTED)


def test_a_batch_takes_an_odd_folder(gateway, folder, finish):
    [batch] = json_lines(run("batch", "start", folder, "--json", env=gateway.env))
    finish()
    assert batch_ends(gateway, batch["id"]) == EXPECTED


def test_a_batch_takes_an_odd_prefix(gateway, finish):
    bare_ids = dict.fromkeys(["7f3a", "1714567890.25", "2024.05.01-7"], PICTURES["a.webp"])
    for name, content in (PICTURES | FAKES | LITTER | bare_ids | {"notes.txt": b"May"}).items():
        gateway.fleet.store.put(f"may/{name}", content)
    batch = gateway.http.post("/v1/batches", json={"prefix": "may/"}).json()
    finish()
    assert batch_ends(gateway, batch["id"]) == EXPECTED | dict.fromkeys(bare_ids, "done")


def test_an_odd_folder_may_be_synced_to_the_drop_bucket(gateway, finish):
    incoming = Incoming(gateway.fleet.store, gateway.fleet.settings)
    for name, content in (PICTURES | FAKES | LITTER).items():
        incoming.store.put(f"synced/{name}", content)
    eventually(lambda: not list(incoming.drops()))
    finish()
    jobs = gateway.fleet.search(JobQuery(kiosk="synced")).jobs
    assert {job.file: job.error.code if job.error else job.status for job in jobs} == EXPECTED


@pytest.mark.parametrize("name", ["._a.jpg", "a\0.jpg", "\ud800.jpg"], ids=ascii)
def test_no_upload_is_presigned_for_a_name_that_would_get_no_result(gateway, name):
    refused = gateway.http.post("/v1/uploads", content=json.dumps({"name": name}))
    assert problem(refused) == (422, "invalid_name")


@pytest.mark.parametrize(("method", "route"), JSON_ROUTES)
def test_json_past_a_limit_is_refused(gateway, method, route):
    def refusal(content):
        return problem(gateway.http.request(method, gateway.path(route), content=content))

    endless = (b"[]," * 300_000 for _ in range(100))  # gigabytes, once parsed
    assert refusal(endless) == (413, "body_too_large")
    assert gateway.claiming(10**12, method, route, b"{}") == 413
    assert gateway.claiming(3, method, route, b'{"a": 1}') == 400
    for content in (b"[" * 30_000 + b"]" * 30_000, b"[" * 500 + b"]" * 500, b"9" * 9000, b"\xff"):
        assert refusal(content) == (400, "invalid_request")


@pytest.mark.parametrize(("method", "route"), PHOTO_ROUTES)
def test_a_photo_past_a_limit_is_refused(gateway, method, route):
    endless = (bytes(MAX_BYTES // 100) for _ in range(101))
    answer = gateway.http.request(method, gateway.path(route), content=endless)
    assert problem(answer) == (413, "file_too_large")
    assert gateway.claiming(10**12, method, route, toy.photo()) == 413


def test_a_small_file_of_too_many_pixels_is_refused(gateway):
    answer = gateway.http.post("/v1/jobs", content=png_claiming(60_000, 60_000))
    assert problem(answer) == (413, "too_many_pixels")


@pytest.mark.parametrize("route", ["/v1/jobs", "/v1/batches"])
def test_a_body_that_stops_short_of_its_length_is_not_awaited_for_ever(gateway, route, monkeypatch):
    async def half():
        yield b"{"
        await asyncio.Event().wait()

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            headers = gateway.headers | {"Content-Length": "2"}
            return await client.post(f"http://127.0.0.1{route}", content=half(), headers=headers)

    monkeypatch.setattr(bodies, "SILENT_SECONDS", 0.01)
    monkeypatch.setattr("phonebrand_gateway.app.every", lambda *_: None)
    app = create_app(gateway.fleet.settings.model_copy(update={"accept_drops": False}), toy.BUNDLE)
    assert problem(asyncio.run(post())) == (408, "request_timeout")
