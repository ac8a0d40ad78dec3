"""Batches on a real Redis and store, with pages of four so that a few photos cross several."""

import io
from datetime import timedelta
from unittest.mock import Mock

import pytest

from phonebrand import Model
from phonebrand.bundle import Step
from phonebrand.verdict import Failure
from phonebrand_shared.batches import control, listing, manifests, sheets, tally
from phonebrand_shared.batches.record import BatchRequest, Counts, job_id
from phonebrand_shared.job import JobQuery
from phonebrand_shared.refusals import Conflict, Unusable
from phonebrand_shared.store import StoreUnavailable
from phonebrand_workers import batches as batch_chores
from phonebrand_workers.batches import list_batches, resume_batches, tend_batches
from phonebrand_workers.feeder import feed
from tests.support import toy
from tests.support.stepping import failing_with, messages, places

FIRST, SECOND = "a" * 24, "b" * 24


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    for module in (manifests, listing, tally):
        monkeypatch.setattr(module, "PAGE_SIZE", 4)


def start(fleet, count=10, batch_id=FIRST, prefix="day/", bad=()):
    for number in range(count):
        fleet.store.put(f"{prefix}{number:02}.png", b"text" if number in bad else toy.photo())
    return control.create(fleet, batch_id, "admin", BatchRequest(prefix=prefix), toy.BUNDLE)


def latest(fleet, batch_id=FIRST):
    return fleet.batches.get(batch_id)


def progress(fleet, batch_id=FIRST):
    return control.progress(fleet, latest(fleet, batch_id))


def jobs(fleet, batch_id=FIRST):
    return [job for page in control.jobs(fleet, latest(fleet, batch_id)) for job in page]


@pytest.mark.storage
@pytest.mark.parametrize("count", [8, 9])
def test_each_photo_gets_one_outcome_and_a_bad_one_fails_alone(fleet, hands, count):
    for other in ("day/notes.txt", "day/.DS_Store", "day/._00.png", "days/elsewhere.png"):
        fleet.store.put(other, b"not for this batch")
    start(fleet, count, bad=[5])
    hands.drain()
    batch = progress(fleet)
    assert (batch.status, batch.total, batch.skipped) == ("done", count, 3)
    assert batch.counts == Counts(accept=count - 1, failed=1)
    assert [job.file for job in jobs(fleet)] == [f"day/{n:02}.png" for n in range(count)]
    [failed] = fleet.search(JobQuery(batch=FIRST, status="failed")).jobs
    assert (failed.file, failed.error.code) == ("day/05.png", "not_an_image")
    assert {"open", "open-batches", "originals", "work"}.isdisjoint(places(fleet))


def test_an_export_reads_only_the_outcomes_that_its_sheets_lack(fleet, hands, monkeypatch):
    for module in (sheets, control):
        monkeypatch.setattr(module, "SHEET_SIZE", 3)
    start(fleet, 7, bad=[5])
    hands.drain()
    outcomes = [fleet.find(job_id(FIRST, number)) for number in range(7)]
    fleet.store.delete(f"batch-sheets/{FIRST}/00000001")
    get = Mock(wraps=fleet.archive.outcomes.get)
    monkeypatch.setattr(fleet.archive.outcomes, "get", get)
    assert jobs(fleet) == outcomes
    assert {call.args[0] for call in get.mock_calls} == {job.id for job in outcomes[3:6]}


def test_a_sheet_that_cannot_be_written_fails_nothing(fleet, hands, monkeypatch):
    monkeypatch.setattr(fleet.sheets, "_write", failing_with(StoreUnavailable("busy")))
    start(fleet, 2)
    list_batches(fleet)
    fleet.cancel([fleet.find(job_id(FIRST, 0))])
    hands.drain()
    assert [job.status for job in jobs(fleet)] == ["cancelled", "done"]


def test_the_whole_bucket_as_a_prefix_takes_none_of_the_fleet_s_objects(fleet, hands):
    hands.walk(toy.accept(fleet))
    fleet.store.put("a-bare-id", toy.photo())
    start(fleet, 1, prefix="")
    hands.drain()
    assert [(job.file, job.status) for job in jobs(fleet)] == [
        ("00.png", "done"),
        ("a-bare-id", "done"),
    ]


@pytest.mark.parametrize(
    "request_",
    [
        {"prefix": "nothing/"},
        {"prefix": "models/"},
        {"prefix": "", "bucket": "no-such-bucket"},
        {"prefix": "", "bucket": "Not A Name"},
        {"prefix": "day/", "upload": True},
        {"prefix": "day/", "model": "toy-00000000"},
        {},
    ],
)
def test_a_batch_that_cannot_work_is_refused_at_once(fleet, request_):
    fleet.store.put("day/a.png", toy.photo())
    with pytest.raises(Unusable):
        control.create(fleet, FIRST, "admin", BatchRequest(**request_), toy.BUNDLE)


def test_a_prefix_with_no_photos_fails_visibly(fleet, hands):
    fleet.store.put("day/notes.txt", b"")
    start(fleet, 0)
    hands.drain()
    assert (latest(fleet).status, latest(fleet).error.code) == ("failed", "no_photos")


def test_the_same_request_is_the_same_batch(fleet):
    assert start(fleet, 1).created_at == start(fleet, 1).created_at
    with pytest.raises(Conflict):
        start(fleet, 1, prefix="night/")


def test_a_job_is_found_by_its_id_before_it_is_fed(fleet):
    start(fleet)
    list_batches(fleet)
    assert fleet.find(job_id(FIRST, 9)).status == "queued"
    assert fleet.find(job_id(FIRST, 10)) is None


def test_a_paused_batch_stands_still_until_it_is_resumed(fleet, hands):
    start(fleet)
    hands.one_round()
    stale = latest(fleet)
    assert progress(fleet).seconds_left is not None
    control.act(fleet, stale, "pause")
    tally.tally(fleet, stale)  # a chore that read the record just before
    hands.drain()
    assert (progress(fleet).status, progress(fleet).finished) == ("paused", 4)
    control.act(fleet, stale, "resume")
    hands.drain()
    assert (progress(fleet).status, progress(fleet).finished) == ("done", 10)
    with pytest.raises(Conflict):
        control.act(fleet, stale, "pause")


def test_cancelling_keeps_the_results_so_far_and_ends_every_other_job(fleet, hands):
    start(fleet)
    hands.one_round()
    feed(fleet)
    batch = control.act(fleet, latest(fleet), "cancel")
    hands.drain()
    assert (batch.status, batch.counts) == ("cancelled", Counts(accept=4, cancelled=6))
    assert [job.status for job in jobs(fleet)] == ["done"] * 4 + ["cancelled"] * 6
    assert [fleet.find(job.id) for job in jobs(fleet)] == jobs(fleet)
    assert not fleet.search(JobQuery(status="queued")).jobs


@pytest.mark.storage
def test_a_retry_takes_the_failures_and_a_rerun_takes_all_under_a_newer_model(fleet, hands):
    bad = [1, 2, 4, 6, 7, 9]
    start(fleet, bad=bad)
    with pytest.raises(Conflict):
        control.repeat(fleet, SECOND, latest(fleet), "retry", toy.BUNDLE)
    hands.drain()
    for number in bad:
        fleet.store.put(f"day/{number:02}.png", toy.photo())
    control.repeat(fleet, SECOND, latest(fleet), "retry", toy.BUNDLE)
    listing.list_more(fleet, latest(fleet, SECOND), seconds=0)  # one page, and then another's turn
    hands.drain()
    retried = [(job.retry_of, job.status) for job in jobs(fleet, SECOND)]
    assert retried == [(job_id(FIRST, number), "done") for number in bad]
    assert latest(fleet).counts.failed == len(bad)

    newer = toy.BUNDLE.with_thresholds(accept=0.5)
    fleet.registry.push(Model(newer))
    fleet.store.put("day/late.png", toy.photo())
    control.repeat(fleet, "c" * 24, latest(fleet), "rerun", newer)
    hands.drain()
    rerun = [(job.file, job.model, job.status) for job in jobs(fleet, "c" * 24)]
    assert rerun == [(job.file, newer.version, "done") for job in jobs(fleet)]


@pytest.mark.storage
def test_after_a_wipe_a_batch_goes_on_where_it_was(fleet, hands):
    start(fleet, bad=[4])
    hands.one_round()
    tend_batches(fleet)
    feed(fleet)
    fleet.finish(fleet.find(job_id(FIRST, 4)), Failure(code="not_an_image", message=""))
    fleet.finish(fleet.find(job_id(FIRST, 6)), toy.verdict())
    fleet.redis.flushall()
    resume_batches(fleet)
    assert progress(fleet).finished == 6
    feed(fleet)
    assert messages(fleet, lane="bulk") == [[job_id(FIRST, 5)], [job_id(FIRST, 7)]]
    hands.drain()
    assert latest(fleet).counts == Counts(accept=9, failed=1)


def test_two_listers_write_one_manifest(fleet, hands):
    batch = start(fleet)
    listing.list_more(fleet, batch, seconds=0)
    fleet.store.put("day/00a.png", toy.photo())
    listing.list_more(fleet, batch, seconds=60)  # from the same stale record
    hands.drain()
    assert [job.file for job in jobs(fleet)] == [f"day/{n:02}.png" for n in range(10)]


def test_a_small_batch_and_the_backlog_do_not_wait_for_a_large_batch(fleet, hands):
    start(fleet, 30)
    hands.one_round()
    start(fleet, 1, SECOND, "other/")
    single = toy.accept(fleet, lane="bulk")
    hands.one_round()
    assert (progress(fleet, SECOND).finished, fleet.find(single.id).status) == (1, "done")
    assert progress(fleet).finished == 6


def test_an_outage_of_the_store_does_not_draw_the_whole_batch_in(fleet, hands, monkeypatch):
    start(fleet, 60)
    monkeypatch.setattr(fleet.archive, "photo", failing_with(StoreUnavailable("away")))
    while hands.one_round():
        hands.leases.tend()
    assert 0 < fleet.batch_ledger.fed(FIRST) < 40
    assert progress(fleet).finished == 0


def test_a_source_that_goes_missing_fails_its_own_job(fleet, hands):
    start(fleet, 2)
    list_batches(fleet)
    fleet.store.delete("day/00.png")
    hands.drain()
    assert [job.error and job.error.code for job in jobs(fleet)] == ["photo_missing", None]


def test_an_upload_that_is_cancelled_leaves_no_photos(fleet, hands):
    batch = control.create(fleet, FIRST, "admin", BatchRequest(upload=True), toy.BUNDLE)
    control.add_photo(fleet, batch, "a.png", io.BytesIO(toy.photo()))
    control.act(fleet, batch, "cancel")
    with pytest.raises(Conflict):
        control.add_photo(fleet, batch, "late.png", io.BytesIO(toy.photo()))
    hands.drain()
    assert places(fleet) == ["batch-records"]


def test_an_upload_that_is_never_started_is_given_up(fleet, hands, monkeypatch):
    batch = control.create(fleet, FIRST, "admin", BatchRequest(upload=True), toy.BUNDLE)
    hands.drain()
    assert latest(fleet).status == "uploading"
    monkeypatch.setattr(batch_chores, "UPLOAD_LASTS", timedelta(0))
    hands.drain()
    with pytest.raises(Conflict):
        control.add_photo(fleet, batch, "late.png", io.BytesIO(toy.photo()))
    assert (latest(fleet).status, places(fleet)) == ("cancelled", ["batch-records"])


def test_a_job_held_since_before_a_wipe_cannot_outlive_a_cancellation(fleet, hands):
    start(fleet)
    hands.one_round()
    feed(fleet)
    held = fleet.find(job_id(FIRST, 5))
    fleet.redis.flushall()
    control.act(fleet, latest(fleet), "cancel")
    fleet.finish(held, toy.verdict())
    assert fleet.find(held.id).status == "cancelled"


def test_a_batch_whose_stage_has_no_worker_holds_up_no_other(fleet, hands):
    unserved = toy.BUNDLE.having(route=(Step(stage="read", model="toy"), *toy.BUNDLE.route))
    fleet.registry.push(Model(unserved))
    start(fleet)
    list_batches(fleet)
    control.repeat(fleet, SECOND, latest(fleet), "rerun", unserved)
    hands.one_round()
    single = toy.accept(fleet, lane="bulk")
    hands.drain()
    assert (latest(fleet).status, fleet.find(single.id).status) == ("done", "done")
    assert (progress(fleet, SECOND).finished, len(messages(fleet, "read", "bulk"))) == (0, 4)
