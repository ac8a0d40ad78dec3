import pytest

from phonebrand_shared.batches import control
from phonebrand_shared.batches.record import BatchRequest
from phonebrand_shared.erasure import erase
from phonebrand_shared.job import Job
from phonebrand_shared.store import StoreUnavailable
from phonebrand_shared.webhooks import Webhooks
from phonebrand_workers.courier import Courier
from phonebrand_workers.recovery import restore_outbox, resume_open_jobs
from tests.support import toy
from tests.support.processes import eventually
from tests.support.receiver import receiving
from tests.support.stepping import failing_with, places


def deliver_all(fleet):
    courier = Courier(fleet)
    eventually(lambda: courier.deliver_due() or not fleet.outbox.count())
    assert "outbox" not in places(fleet)


def test_live_jobs_and_batches_are_announced_to_those_whom_they_concern(fleet, hands):
    with receiving(fleet.store) as everything, receiving(fleet.store, kiosk="k2") as only_k2:
        first, second = toy.accept(fleet), toy.accept(fleet, b"text", kiosk="k2")
        toy.accept(fleet, lane="bulk")
        fleet.store.put("day/a.png", toy.photo())
        batch = control.create(fleet, "a" * 24, "admin", BatchRequest(prefix="day/"), toy.BUNDLE)
        hands.drain()
        deliver_all(fleet)
    events = {event["id"]: event for event in everything.events}
    assert set(events) == {f"job-{first.id}", f"job-{second.id}", f"batch-{batch.id}"}
    assert Job(**events[f"job-{first.id}"]["data"]) == fleet.find(first.id)
    assert events[f"batch-{batch.id}"]["data"]["counts"]["accept"] == 1
    assert [(e["type"], e["data"]["status"]) for e in only_k2.events] == [
        ("job.finished", "failed")
    ]


def test_an_event_is_sent_until_it_is_taken_and_follows_no_redirect(fleet, hands):
    with receiving(fleet.store) as receiver:
        receiver.statuses = [307]
        hands.walk(toy.accept(fleet))
        Courier(fleet).deliver_to(*fleet.outbox.due_webhooks())
        assert (receiver.calls, receiver.events) == (1, [])
        deliver_all(fleet)
    assert (receiver.calls, len(receiver.events)) == (2, 1)


def test_an_event_outlives_a_crash_and_a_wipe(fleet, hands, monkeypatch):
    with receiving(fleet.store) as receiver:
        posted, crashed = toy.accept(fleet), toy.accept(fleet)
        hands.walk(posted)
        with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
            patch.setattr(fleet.outbox, "post", failing_with(StoreUnavailable("away")))
            fleet.finish(crashed, toy.verdict())
        fleet.redis.flushall()
        resume_open_jobs(fleet)
        restore_outbox(fleet)
        deliver_all(fleet)
    assert {event["data"]["id"] for event in receiver.events} == {posted.id, crashed.id}


def test_nothing_is_sent_of_an_erased_job_or_to_a_removed_webhook(fleet, hands):
    with receiving(fleet.store, "k1") as kept, receiving(fleet.store, "k2") as removed:
        erased, other = toy.accept(fleet), toy.accept(fleet, kiosk="k2")
        hands.drain()
        erase(fleet, fleet.find(erased.id))
        Webhooks(fleet.store).remove(fleet.outbox.webhooks()[1].id)
        fleet.outbox.webhooks.cache_clear()
        assert (fleet.outbox.count(), fleet.find(other.id).status) == (2, "done")
        deliver_all(fleet)
    assert (kept.calls, removed.calls) == (0, 0)


def test_an_address_that_keeps_failing_holds_up_no_other(fleet, hands):
    with receiving(fleet.store, "k1") as failing, receiving(fleet.store, "k2") as healthy:
        failing.statuses = [500] * 1000
        hands.walk(*(toy.accept(fleet) for _ in range(20)))
        hands.walk(toy.accept(fleet, kiosk="k2"))
        Courier(fleet).deliver_due()
        eventually(lambda: healthy.events and failing.calls)
    assert failing.calls == 1
