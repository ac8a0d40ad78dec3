"""The review queue, answers and the audit sample, on a real Redis and store."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from phonebrand.labels import read_labels
from phonebrand.verdict import Failure
from phonebrand_shared import erasure
from phonebrand_shared.batches import control
from phonebrand_shared.batches.record import BatchRequest
from phonebrand_shared.ledger import review as queue
from phonebrand_shared.previews import Preview
from phonebrand_shared.refusals import Conflict
from phonebrand_shared.review import audit, desk, labels, sets
from phonebrand_shared.store import StoreUnavailable
from phonebrand_workers.courier import Courier
from phonebrand_workers.recovery import restore_reviews, resume_open_jobs
from phonebrand_workers.retention import apply_retention
from tests.support import painted, toy
from tests.support.receiver import receiving
from tests.support.stepping import failing_with, places


def ended(fleet, decision="review", audited=False, content=None, **fields):
    fleet.settings = fleet.settings.model_copy(update={"audit_share": int(audited)})
    job = toy.accept(fleet, content or painted.photo(), **fields)
    fleet.finish(job, toy.verdict("apple", decision))
    return fleet.find(job.id)


def seated(fleet, seat, **wishes):
    job = desk.take_seat(fleet, seat, **wishes).job
    return job and job.id


def test_waiting_customers_come_first_then_the_rest_by_age_and_bulk_last(fleet, monkeypatch):
    bulk, spot_check, stale = ended(fleet, lane="bulk"), ended(fleet, "accept", True), ended(fleet)
    ended(fleet, "accept"), ended(fleet, "retake", True)
    assert [seated(fleet, seat) for seat in "abcd"] == [stale.id, spot_check.id, bulk.id, None]
    for seat in "abc":
        fleet.reviews.leave_seat(seat)
    monkeypatch.setattr(queue, "_FRESH_SECONDS", 0)
    assert [seated(fleet, seat) for seat in "abc"] == [spot_check.id, stale.id, bulk.id]


def test_racing_seats_never_share_a_photo_and_each_keeps_its_own(fleet):
    ids = {ended(fleet).id for _ in range(6)}
    with ThreadPoolExecutor(8) as seats:
        first, again = (list(seats.map(lambda s: seated(fleet, s), "abcdefgh")) for _ in range(2))
    assert sorted(filter(None, first)) == sorted(ids)
    assert again == first


def test_a_skipped_or_abandoned_photo_goes_to_another_seat(fleet, monkeypatch):
    monkeypatch.setattr(queue, "HELD_SECONDS", 1)
    job = ended(fleet)
    assert [seated(fleet, "a"), seated(fleet, "a", skip=job.id), seated(fleet, "a")] == [
        job.id, None, None,
    ]  # fmt: skip
    assert seated(fleet, "b") == job.id
    time.sleep(1.1)
    monkeypatch.undo()
    assert [seated(fleet, "c"), seated(fleet, "b", wanted=job.id)] == [job.id, None]


@pytest.mark.storage
def test_an_answer_stands_beside_the_verdict_and_reaches_the_kiosk_as_does_its_undoing(fleet):
    def told():
        Courier(fleet).deliver_to(*fleet.outbox.due_webhooks())
        event = receiver.events[-1]
        result = json.loads(fleet.store.get("results/k1/a.png.json"))
        assert result == event["data"]
        return event["type"], result["final_brand"]

    with receiving(fleet.store) as receiver:
        job = ended(fleet, file="a.png", dropped_at=datetime.now(UTC))
        assert told() == ("job.finished", None)
        answered = labels.answer(fleet, job, "sony", "desk-1")
        assert (answered.verdict, answered.label.reviewer) == (job.verdict, "desk-1")
        assert told() == ("job.labelled", "sony")

        fleet.finish(job, toy.verdict())  # a late worker
        assert (fleet.find(job.id), seated(fleet, "a")) == (answered, None)
        labels.withdraw(fleet, job)
        Courier(fleet).deliver_to(*fleet.outbox.due_webhooks())
    assert len({event["id"] for event in receiver.events}) == 3
    assert (receiver.events[-1]["data"]["final_brand"], seated(fleet, "a")) == (None, job.id)


def test_a_careful_answer_spares_another_s_but_can_be_repeated(fleet):
    job = ended(fleet)
    first = labels.answer(fleet, job, "sony", "desk-1", may_replace=False)
    assert labels.answer(fleet, job, "sony", "desk-1", may_replace=False) == first
    with pytest.raises(Conflict, match="desk-1 has answered"):
        labels.answer(fleet, job, "oppo", "desk-2", may_replace=False)
    assert labels.answer(fleet, job, "oppo", "desk-2").final_brand == "oppo"


def test_an_answer_that_a_crash_kept_from_the_kiosk_is_sent_when_its_photo_comes_up(fleet):
    job = ended(fleet)
    with receiving(fleet.store), pytest.MonkeyPatch.context() as patch:
        fleet.outbox.webhooks.cache_clear()
        patch.setattr(fleet.outbox, "post", failing_with(StoreUnavailable("away")))
        with pytest.raises(StoreUnavailable):
            labels.answer(fleet, job, "sony", "desk-1")
    assert (seated(fleet, "a"), fleet.outbox.count()) == (None, 1)


def test_the_queue_the_answers_and_the_audit_outlive_a_wipe_and_a_crash(fleet, monkeypatch):
    right, wrong, unanswered = (ended(fleet, "accept", True) for _ in range(3))
    for job, brand in ((right, "apple"), (wrong, "sony"), (ended(fleet, "review", True), "sony")):
        labels.answer(fleet, job, brand, "desk-1")
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(fleet.reviews, "enter", failing_with(StoreUnavailable("away")))
        ended(fleet)
    assert fleet.reviews.audit_score(right.model) == (1, 1)

    fleet.redis.flushall()
    resume_open_jobs(fleet)
    restore_reviews(fleet)
    assert fleet.reviews.waiting() == {"live": 1, "audit": 1, "bulk": 0}
    assert [seated(fleet, seat) for seat in "ab"][1] == unanswered.id
    assert fleet.reviews.audit_score(right.model) == (1, 1)
    assert labels.withdraw(fleet, wrong).final_brand == "apple"
    assert fleet.reviews.audit_score(right.model) == (1, 0)


@pytest.mark.parametrize("how", ["erasure", "retention"])
def test_nothing_of_a_review_is_left_by(fleet, how, monkeypatch):
    jobs = [ended(fleet), ended(fleet), ended(fleet, "accept", True)]
    for job in jobs[1:]:
        labels.answer(fleet, job, "sony", "desk-1")
        fleet.previews.put(job.id, Preview(region=(0, 0, 1, 1), jpeg=b"pixels"))
    if how == "erasure":
        for job in jobs:
            erasure.erase(fleet, job)
        with pytest.raises(Conflict, match="erased"):
            labels.answer(fleet, jobs[0], "sony", "desk-1")  # who still had it on screen
        monkeypatch.setattr(erasure, "WATCHED_FOR", timedelta(0))
        erasure.keep_erased(fleet)
    else:
        fleet.settings = fleet.settings.model_copy(update={"keep_results_days": 1e-9})
        apply_retention(fleet)
    assert places(fleet) == (["outcome"] if how == "erasure" else [])
    assert fleet.redis.keys("phonebrand:audit*") + fleet.redis.keys("phonebrand:to-review*") == []


def test_a_batch_s_photos_enter_only_on_request_and_up_to_the_cap(fleet, hands, monkeypatch):
    monkeypatch.setattr(toy.verdict, "__defaults__", ("apple", "review"))
    fleet.settings = fleet.settings.model_copy(update={"audit_share": 1})
    for number in range(3):
        fleet.store.put(f"day/{number}.png", toy.photo())
    batch = control.create(fleet, "a" * 24, "admin", BatchRequest(prefix="day/"), toy.BUNDLE)
    hands.drain()
    batch = fleet.batches.get(batch.id)
    assert seated(fleet, "a") is None
    assert [desk.enter_batch(fleet, batch, 2) for _ in range(2)] == [2, 2]
    assert fleet.reviews.waiting() == {"live": 0, "audit": 0, "bulk": 2}
    for _ in range(2):
        labels.answer(fleet, desk.take_seat(fleet, "a").job, "sony", "desk-1")
    assert desk.enter_batch(fleet, batch, 2) == 1
    assert [job.final_brand for job in next(control.jobs(fleet, batch))] == ["sony", "sony", None]


def test_the_audit_draws_its_share_of_references_whatever_their_verdicts():
    def drawn(decision, photo):
        jobs = (toy.job(photo, reference=f"T-{number}") for number in range(2000))
        return [audit.is_drawn(job.ended_with(toy.verdict("apple", decision)), 0.1) for job in jobs]

    accepted = drawn("accept", b"first try")
    assert 160 < sum(accepted) < 240
    assert drawn("review", b"retake") == accepted


def test_the_training_set_has_no_audited_photo_nor_its_copy_nor_its_retake(fleet, tmp_path):
    audited, twice, unreadable = (painted.photo() for _ in range(3))
    kept = [ended(fleet, content=twice), ended(fleet, content=twice), ended(fleet, reference="T-2")]
    expired = ended(fleet)
    others = [
        ended(fleet, "accept", True, audited, reference="T-1"),
        ended(fleet, reference="T-1"),
        ended(fleet, content=audited),
    ]
    for job in [*kept, expired, *others]:
        labels.answer(fleet, job, "oppo" if job is kept[0] else "sony", "desk-1")
    labels.answer(fleet, ended(fleet, content=unreadable), None, "desk-1")
    labels.withdraw(fleet, labels.answer(fleet, ended(fleet, "accept"), "oppo", "desk-1"))
    fleet.archive.delete_photo(expired)

    sets.export(fleet, sets.training_set(fleet, sets.reserved(fleet)), tmp_path)
    assert [job.id for job in sets.audit_set(fleet)] == [others[0].id]
    exported = {(e.path.stem, e.brand) for e in read_labels(tmp_path, toy.BUNDLE.catalogue)}
    assert exported == {(job.id, "sony") for job in kept[1:]}
    assert (tmp_path / "sony" / f"{kept[1].id}.png").read_bytes() == twice


@pytest.mark.parametrize("decision", ["accept", "review"])
def test_a_copy_of_an_audit_photo_is_kept_from_training_before_that_is_answered(fleet, decision):
    ended(fleet, decision, True, photo := painted.photo(), reference="T-1")
    for job in (ended(fleet, content=photo), other := ended(fleet)):
        labels.answer(fleet, job, "sony", "desk-1")
    assert [job.id for job in sets.training_set(fleet, sets.reserved(fleet))] == [other.id]


def test_a_job_without_a_verdict_takes_no_answer(fleet):
    job = toy.accept(fleet)
    fleet.finish(job, Failure(code="x", message="y"))
    with pytest.raises(Conflict, match="no verdict"):
        labels.answer(fleet, fleet.find(job.id), "sony", "desk-1")


def test_a_chunk_s_jobs_are_each_counted_once_in_the_hour_s_figures(fleet):
    verdicts = [toy.verdict("sony"), toy.verdict("sony"), toy.verdict(None, "retake")]
    chunk = [toy.accept(fleet, lane="bulk").ended_with(verdict) for verdict in verdicts]
    for _ in range(2):
        fleet.end(chunk)
    hour = sum(fleet.activity.minutes().values(), Counter())
    assert hour == {"lane:bulk": 3, "outcome:accept": 2, "outcome:retake": 1, "brand:sony": 2}
    kiosk = fleet.activity.kiosks()["k1"]
    assert (kiosk.photos, kiosk.retakes) == (3, 1)
