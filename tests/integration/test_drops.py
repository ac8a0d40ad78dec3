"""The incoming bucket, with the test in the place of the gateway's chores."""

import hashlib
import io
import json
import threading
from datetime import timedelta

import httpx
import pytest
from minio import MinioAdmin
from minio.credentials import StaticProvider
from pydantic import SecretStr

from phonebrand import files
from phonebrand_gateway import intake as intake_module
from phonebrand_gateway.intake import Intake
from phonebrand_shared import incoming as incoming_module
from phonebrand_shared.incoming import Incoming
from phonebrand_shared.job import JobQuery
from phonebrand_shared.store import Store, StoreUnavailable
from tests.support import toy
from tests.support.processes import eventually, run
from tests.support.stepping import failing_with


@pytest.fixture
def intake(fleet):
    return Intake(fleet, lambda: toy.BUNDLE.version)


@pytest.fixture
def incoming(fleet, intake):
    return Incoming(fleet.store, fleet.settings)


def result(fleet, key):
    return json.loads(fleet.store.get(f"results/{key}.json"))


def listed(fleet, **filters):
    return fleet.search(JobQuery(**filters)).jobs


@pytest.mark.storage
def test_a_drop_becomes_a_result_and_leaves_the_bucket_empty(fleet, hands, intake, incoming):
    keys = ["k1/a b+c%20.png", "k1/背面/1.png", "k2/no-extension", "stray.png"]
    for key in keys:
        incoming.store.put(key, toy.photo())
    incoming.store.put("k1/notes.txt", b"text")
    incoming.store.delete("k2/no-extension")  # it was acknowledged, and only gets a delete marker
    intake.take_listed()
    hands.drain()
    assert [result(fleet, key)["final_brand"] for key in keys] == ["apple"] * 4
    assert result(fleet, "k1/notes.txt")["error"]["code"] == "not_an_image"
    assert [(job.file, job.lane) for job in listed(fleet, kiosk="k2")] == [("no-extension", "live")]
    assert list(incoming.drops()) == []


@pytest.mark.storage
def test_each_version_is_a_job_and_the_later_one_s_result_stands(fleet, hands, intake, incoming):
    for cue in (10, 11):
        incoming.store.put("k1/same.png", toy.photo(cue))
        intake.take_listed()
    later, earlier = listed(fleet)
    hands.walk(later)
    hands.walk(earlier)
    assert result(fleet, "k1/same.png")["sha256"] == hashlib.sha256(toy.photo(11)).hexdigest()


@pytest.mark.storage
def test_a_version_that_arrives_during_the_intake_is_kept(fleet, intake, incoming, monkeypatch):
    def accept_and_be_overwritten(*arguments, **options):
        monkeypatch.undo()
        incoming.store.put("k1/same.png", toy.photo(11))
        return fleet.accept(*arguments, **options)

    incoming.store.put("k1/same.png", toy.photo(10))
    monkeypatch.setattr(fleet, "accept", accept_and_be_overwritten)
    intake.take_listed()
    intake.take_listed()
    assert len({job.sha256 for job in listed(fleet)}) == 2


def test_a_crash_before_the_version_is_deleted_makes_no_second_job(
    fleet, hands, intake, incoming, monkeypatch
):
    incoming.store.put("k1/a.png", toy.photo())
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(Store, "delete", failing_with(StoreUnavailable("away")))
        intake.take_listed()
    hands.drain()
    fleet.redis.flushall()
    intake.take_listed()
    assert (len(list(fleet.archive.outcomes.ids())), list(fleet.archive.open.ids())) == (1, [])
    assert list(incoming.drops()) == []


def test_a_backlog_goes_to_the_bulk_lane(fleet, intake, incoming, monkeypatch):
    for number in range(30):
        incoming.store.put(f"back-online/{number}.png", toy.photo())
    incoming.store.put("usual/a.png", toy.photo())
    intake.take_listed()
    assert [job.lane for job in listed(fleet, kiosk="back-online")].count("bulk") >= 20
    assert [job.lane for job in listed(fleet, kiosk="usual")] == ["live"]

    monkeypatch.setattr(intake_module, "STALE_AFTER", timedelta(0))  # the fleet was what was away
    incoming.store.put("stale/a.png", toy.photo())
    intake.take_listed()
    assert [job.lane for job in listed(fleet, kiosk="stale")] == ["bulk"]


def test_an_oversized_drop_or_a_name_too_long_holds_up_nothing(
    fleet, hands, intake, incoming, monkeypatch
):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    incoming.store.put("k1/large.png", bytes(1001))
    incoming.store.put(f"k2/{'n' * 255}", toy.photo())  # with .json, more than MinIO can hold
    intake.take_listed()
    hands.drain()
    assert result(fleet, "k1/large.png")["error"]["code"] == "file_too_large"
    assert [job.status for job in listed(fleet, kiosk="k2")] == ["done"]
    assert (list(incoming.drops()), list(fleet.archive.open.ids())) == ([], [])


def test_an_event_brings_a_drop_in_without_any_listing(fleet, intake, incoming):
    threading.Thread(target=intake.take_announced, daemon=True).start()
    eventually(lambda: incoming.store.put("k1/a b+c.png", toy.photo()) or listed(fleet))
    assert listed(fleet)[0].file == "a b+c.png"
    eventually(lambda: intake.take_listed() or not list(incoming.drops()))


@pytest.mark.storage
def test_a_presigned_upload_takes_one_name_within_the_size_limit(
    fleet, hands, intake, incoming, monkeypatch
):
    monkeypatch.setattr(incoming_module, "MAX_BYTES", 1000)
    upload = incoming.presign("k1", "背 面.png", "单 50%")

    def post(content, **fields):
        return httpx.post(upload.url, data=upload.fields | fields, files={"file": content})

    assert not post(bytes(1001)).is_success
    assert not post(toy.photo(), key="k2/a.png").is_success
    assert httpx.get(upload.result_url).status_code == 404
    assert post(toy.photo()).is_success
    intake.take_listed()
    hands.drain()
    job = httpx.get(upload.result_url).json()
    assert (job["kiosk"], job["reference"], job["status"]) == ("k1", "单 50%", "done")
    assert len(listed(fleet)) == 1


def test_the_printed_policy_confines_a_kiosk_to_its_own_prefixes(fleet, hands, intake, tmp_path):
    settings, policy = fleet.settings, tmp_path / "policy.json"
    policy.write_text(run("keys", "policy", "k1", env=settings.environment()).stdout)
    admin = MinioAdmin(
        endpoint=f"{settings.s3_url.host}:{settings.s3_url.port}",
        credentials=StaticProvider(
            settings.s3_access_key, settings.s3_secret_key.get_secret_value()
        ),
        secure=False,
    )
    admin.user_add("kiosk-k1", "its-own-secret")
    admin.policy_add("kiosk-k1", str(policy))
    admin.policy_set("kiosk-k1", user="kiosk-k1")
    own_keys = {"s3_access_key": "kiosk-k1", "s3_secret_key": SecretStr("its-own-secret")}
    main = Store(settings.model_copy(update=own_keys))
    drops = main.in_bucket(settings.incoming_bucket)

    drops.put("k1/a.png", io.BytesIO(toy.photo()))
    assert main.get("results/k1/a.png.json") is None
    intake.take_listed()
    hands.drain()
    assert json.loads(main.get("results/k1/a.png.json"))["status"] == "done"
    assert list(main.names("results/k1/")) == ["a.png.json"]
    for forbidden in (
        lambda: drops.put("k10/a.png", b"x"),
        lambda: list(drops.names("")),
        lambda: main.put("results/k1/a.png.json", b"{}"),
        lambda: main.get("results/k10/a.png.json"),
        lambda: main.get("fleet-id"),
        lambda: list(main.names("results/")),
    ):
        with pytest.raises(StoreUnavailable, match="Access Denied"):
            forbidden()


@pytest.mark.storage
def test_a_result_s_name_that_is_taken_by_a_folder_holds_up_nothing(fleet, hands, intake, incoming):
    for key in ("k1/c.json/d", "k1/c"):
        incoming.store.put(key, toy.photo())
        intake.take_listed()
        hands.drain()
    assert [job.status for job in listed(fleet)] == ["done", "done"]
    assert list(fleet.archive.open.ids()) == []


def test_a_live_drop_does_not_wait_for_another_kiosk_s_backlog(
    fleet, intake, incoming, monkeypatch
):
    monkeypatch.setattr(intake_module, "_BACKLOG_AT_ONCE", 2)
    for key in [*(f"a/{number}.png" for number in range(20)), "z/now.png"]:
        incoming.store.put(key, toy.photo())
    intake.take_listed()
    assert [job.lane for job in listed(fleet, kiosk="z")] == ["live"]
    assert list(incoming.drops("a/"))
