"""Erasure and retention."""

import io
import time
from datetime import UTC, datetime, timedelta

import pytest

from phonebrand.verdict import Failure
from phonebrand_shared import erasure, results
from phonebrand_shared.batches import control
from phonebrand_shared.batches.record import BatchRequest, job_id
from phonebrand_shared.erasure import erase, keep_erased
from phonebrand_shared.job import JobQuery
from phonebrand_shared.refusals import Conflict
from phonebrand_shared.retries import retry
from phonebrand_shared.store import StoreUnavailable
from phonebrand_workers import retention
from phonebrand_workers.recovery import refill_index, resume_open_jobs
from tests.support import toy
from tests.support.stepping import failing_with, places

PREFIXED, UPLOADED = "a" * 24, "b" * 24
A_MOMENT = 1e-9


def dropped(fleet, **fields):
    private = {"file": "private.png", "reference": "private-1", "dropped_at": datetime.now(UTC)}
    return toy.accept(fleet, **private | fields)


def assert_no_trace(fleet, monkeypatch):
    monkeypatch.setattr(erasure, "WATCHED_FOR", timedelta(0))
    keep_erased(fleet)
    assert places(fleet) == ["outcome"]
    stored = b"".join(fleet.store.get(f"outcome/{name}") for name in fleet.archive.outcomes.ids())
    cached = "".join(fleet.redis.keys() + fleet.redis.mget(fleet.redis.keys("phonebrand:filed:*")))
    assert not any(word in stored.decode() + cached for word in ("private", "apple"))
    assert not fleet.redis.keys("phonebrand:job:*")
    assert fleet.search(JobQuery()).jobs == []


def start_batches(fleet):
    fleet.store.put("day/a.png", toy.photo())
    control.create(fleet, PREFIXED, "admin", BatchRequest(prefix="day/"), toy.BUNDLE)
    batch = control.create(fleet, UPLOADED, "admin", BatchRequest(upload=True), toy.BUNDLE)
    control.add_photo(fleet, batch, "a.png", io.BytesIO(toy.photo()))
    control.act(fleet, batch, "start")


def expire(fleet, **days):
    fleet.settings = fleet.settings.model_copy(update=days)
    retention.apply_retention(fleet)


@pytest.mark.storage
@pytest.mark.parametrize("steps", [0, 1, 2])
def test_erasing_at_any_step_leaves_only_a_tombstone(fleet, hands, steps, monkeypatch):
    job = dropped(fleet, id="c" * 32)
    for cursor in range(steps):
        hands.run_step(cursor, [job.id])
    erase(fleet, fleet.find(job.id))
    assert places(fleet) == ["erasing", "outcome"]
    hands.drain()
    with pytest.raises(Conflict, match="erased"):
        dropped(fleet, id=job.id)
    fleet.redis.flushall()
    resume_open_jobs(fleet)
    refill_index(fleet)
    assert_no_trace(fleet, monkeypatch)


def test_no_late_worker_brings_a_copy_back(fleet, hands, monkeypatch):
    job = dropped(fleet)
    hands.walk(job)
    finished = fleet.find(job.id)
    erase(fleet, finished)

    fleet.finish(job, toy.verdict())  # one that was still working
    fleet.settle([finished])  # one that had written the outcome just before
    assert places(fleet) == ["erasing", "outcome"]

    results.publish(fleet.store, finished)  # writes that arrive after their worker has died
    fleet.store.put(f"work/{job.id}", b"pixels")
    assert_no_trace(fleet, monkeypatch)


def test_an_erasure_that_is_cut_short_is_finished_by_the_workers(fleet, hands, monkeypatch):
    job = dropped(fleet)
    hands.walk(job)
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(fleet.archive, "delete_photo", failing_with(StoreUnavailable("away")))
        erase(fleet, fleet.find(job.id))
    assert_no_trace(fleet, monkeypatch)


@pytest.mark.parametrize("which", [0, 1])
def test_a_job_and_its_retry_are_erased_together(fleet, hands, which, monkeypatch):
    job = dropped(fleet)
    fleet.finish(job, Failure(code="x", message="y"))
    again = retry(fleet, fleet.find(job.id), job.model)
    hands.drain()
    erase(fleet, fleet.find([job, again][which].id))
    assert_no_trace(fleet, monkeypatch)


def test_erasing_an_earlier_drop_leaves_the_later_one_s_result(fleet, hands):
    earlier, later = dropped(fleet), dropped(fleet)
    hands.drain()
    erase(fleet, fleet.find(earlier.id))
    assert later.id.encode() in fleet.store.get("results/k1/private.png.json")


def test_erasure_takes_an_uploaded_photo_but_never_a_source(fleet, hands):
    start_batches(fleet)
    hands.drain()
    for batch_id in (PREFIXED, UPLOADED):
        erase(fleet, fleet.find(job_id(batch_id, 0)))
        assert list(control.jobs(fleet, fleet.batches.get(batch_id))) == [[]]
    assert "batch-photos" not in places(fleet)
    assert fleet.store.get("day/a.png") == toy.photo()


@pytest.mark.storage
def test_retention_takes_what_is_old_and_finished_and_ours(fleet, hands):
    job = dropped(fleet)
    start_batches(fleet)
    hands.drain()
    everything = places(fleet)
    expire(fleet)
    expire(fleet, keep_photos_days=1, keep_results_days=1)
    assert places(fleet) == everything

    expire(fleet, keep_photos_days=A_MOMENT)
    assert set(everything) - set(places(fleet)) == {"originals", "batch-photos"}
    assert fleet.find(job.id).status == "done"

    expire(fleet, keep_results_days=A_MOMENT)
    assert places(fleet) == ["day"]
    assert (fleet.find(job.id), fleet.redis.keys("phonebrand:index:*")) == (None, [])


def test_a_sheet_goes_with_its_batch_however_new_it_is(fleet, hands):
    start_batches(fleet)
    hands.drain()
    fleet.store.delete(f"batch-records/{PREFIXED}")  # as retention does once it is old
    expire(fleet, keep_results_days=1)
    assert [name[:24] for name in fleet.store.names("batch-sheets/")] == [UPLOADED]


def test_retention_spares_what_unfinished_work_needs(fleet, hands):
    job = toy.accept(fleet)
    start_batches(fleet)
    expire(fleet, keep_results_days=A_MOMENT)
    hands.one_round()
    expire(fleet, keep_results_days=A_MOMENT)  # the batches have outcomes, but are not yet closed
    hands.drain()
    ids = [job_id(PREFIXED, 0), job_id(UPLOADED, 0)]
    assert [fleet.find(each).status for each in ids] == ["done", "done"]
    assert fleet.find(job.id) is None


def test_a_stale_working_copy_is_dropped_and_its_job_still_finishes(fleet, hands, monkeypatch):
    monkeypatch.setattr(toy.Fuse, "needs_pixels", True)
    job = toy.accept(fleet)
    hands.run_step(0, [job.id])
    retention.drop_stale_working_copies(fleet)
    assert "work" in places(fleet)
    monkeypatch.setattr(retention, "_WORKING_COPIES_LAST", timedelta(0))
    time.sleep(0.01)
    retention.drop_stale_working_copies(fleet)
    assert "work" not in places(fleet)
    hands.drain()
    assert fleet.find(job.id).status == "done"


@pytest.mark.parametrize("erased_in", ["a", "b", "c"])
def test_a_batch_s_job_is_erased_with_its_retry_its_rerun_and_its_name(fleet, hands, erased_in):
    def repeat(letter, kind):
        earlier = fleet.batches.get(PREFIXED)
        control.repeat(fleet, letter * 24, earlier, kind, toy.BUNDLE)
        hands.drain()

    def files(letter):
        pages = control.jobs(fleet, fleet.batches.get(letter * 24))
        return [job.file for page in pages for job in page]

    for name in ("other.png", "private.png"):
        fleet.store.put(f"day/{name}", b"fails")
    control.create(fleet, PREFIXED, "admin", BatchRequest(prefix="day/"), toy.BUNDLE)
    hands.drain()
    repeat("b", "retry")
    repeat("c", "rerun")
    erase(fleet, fleet.find(job_id(erased_in * 24, 1)))
    repeat("d", "rerun")
    assert [files(letter) for letter in "abcd"] == [["day/other.png"]] * 4
    holders = [key for key in fleet.store.names("") if b"private" in fleet.store.get(key)]
    assert {key.partition("/")[0] for key in holders} == {"erasing"}


@pytest.mark.storage
def test_a_late_copy_onto_a_sheet_brings_no_erased_result_back(fleet, hands):
    start_batches(fleet)
    hands.drain()
    finished = fleet.find(job_id(PREFIXED, 0))
    key = next(fleet.store.names(f"batch-sheets/{PREFIXED}/"))
    fleet.store.delete(f"batch-sheets/{PREFIXED}/{key}")  # as if its worker had not got that far
    erase(fleet, finished)
    fleet.sheets.copy([finished])
    assert list(control.jobs(fleet, fleet.batches.get(PREFIXED))) == [[]]
    assert b"apple" not in fleet.store.get(f"batch-sheets/{PREFIXED}/{key}")
