"""Holds and reruns, on a real Redis and store."""

import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from phonebrand import Model
from phonebrand.errors import ModelError
from phonebrand_cli.changed_verdicts import Changes
from phonebrand_cli.commands import incident
from phonebrand_shared import erasure, reruns
from phonebrand_shared.batches import control
from phonebrand_shared.batches.record import BatchRequest
from phonebrand_shared.holds import Hold, Holds, wait_for_workers
from phonebrand_shared.job import JobQuery
from phonebrand_shared.review import labels
from phonebrand_shared.review.comparison import compare
from tests.support import painted, toy
from tests.support.stepping import places

GOOD, BIASED = painted.BUNDLE.version, painted.BIASED.version
EVER = (datetime(2000, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC))


@pytest.fixture
def recognised(fleet, hands):
    for bundle in (painted.BUNDLE, painted.BIASED):
        fleet.registry.push(Model(bundle))

    def recognised(brand="nokia", decision="accept", model=GOOD, **fields):
        job = toy.accept(fleet, painted.photo(brand, decision), model=model, **fields)
        hands.walk(job)
        return fleet.find(job.id)

    return recognised


@contextmanager
def working(hands):
    def work():
        while not done.wait(0.01):
            hands.drain()

    done, thread = threading.Event(), threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def changes(fleet, hands):
    with working(hands):
        jobs = fleet.outcomes(reruns.select(fleet, BIASED, *EVER))
        found = Changes(reruns.rerun(fleet, jobs, GOOD))
        return "".join(found.as_csv()), found.counts


@pytest.mark.parametrize(
    ("hold", "held"),
    [
        (Hold(brand="nokia"), [True, True, False]),
        (Hold(kiosk="k2"), [False, True, True]),
        (Hold(brand="nokia", kiosk="k2"), [False, True, False]),
        (Hold(), [True, True, True]),
    ],
)
def test_a_hold_sends_its_accepts_to_review_though_redis_is_wiped(fleet, recognised, hold, held):
    fleet.holds.place(hold)
    fleet.redis.flushall()
    jobs = [recognised(), recognised(kiosk="k2"), recognised("oppo", kiosk="k2")]
    assert [(job.verdict.decision, job.hold, not job.final_brand) for job in jobs] == [
        ("review", hold.name, True) if is_held else ("accept", None, False) for is_held in held
    ]
    assert fleet.reviews.waiting()["live"] == sum(held)
    assert recognised(decision="retake", kiosk="k2").verdict.decision == "retake"
    fleet.holds.release(hold.name)
    assert recognised(kiosk="k2").final_brand == "nokia"


def test_a_slow_read_from_before_a_hold_is_not_relied_on_after_it(fleet, monkeypatch):
    def overtaken_read(_key):
        monkeypatch.undo()
        Holds(fleet.store).place(Hold())
        wait_for_workers()

    monkeypatch.setattr(fleet.store, "get", overtaken_read)
    accepted = toy.job().ended_with(toy.verdict())
    assert [fleet.holds.applied_to(accepted).hold for _ in range(2)] == [None, "the fleet"]


def test_a_hold_is_refused_in_a_bucket_that_no_fleet_serves_from(fleet):
    with pytest.raises(ModelError, match="No gateway has run"):
        incident._named(fleet.store, None, None, is_fleet=True)


def test_a_rerun_takes_one_model_s_period_even_from_beyond_the_index(fleet, recognised):
    _, first, last, after = (recognised(model=BIASED) for _ in range(4))
    recognised(created_at=first.created_at)
    period = (first.created_at, after.created_at)
    assert reruns.select(fleet, BIASED, *period) == [first.id, last.id]
    fleet.redis.flushall()
    assert reruns.select(fleet, BIASED, *period) == [first.id, last.id]


@pytest.mark.storage
def test_a_rerun_lists_what_changed_or_is_gone_and_tells_no_kiosk(fleet, hands, recognised):
    changed = recognised(model=BIASED, reference="=1+1")
    recognised("sony", "review", BIASED)
    fleet.archive.delete_photo(expired := recognised("sony", model=BIASED))
    for name in ("kept", "replaced"):
        fleet.store.put(f"day/{name}.png", painted.photo("sony"))
    control.create(fleet, "a" * 24, "admin", BatchRequest(prefix="day/"), painted.BIASED)
    hands.drain()
    fleet.store.put("day/replaced.png", painted.photo("oppo"))
    fleet.holds.place(Hold())

    table, counts = changes(fleet, hands)
    assert counts == {"changed": 1, "unchanged": 2, "failed": 2}
    _, first, second, third = table.splitlines()
    assert f'"{changed.id}","k1","\'=1+1"' in first
    assert '"oppo","accept","nokia","accept"' in first
    assert (expired.id in second, "day/replaced.png" in third) == (True, True)
    assert all(row.endswith('"photo_missing"') for row in (second, third))

    assert fleet.find(changed.id) == changed
    assert len(fleet.search(JobQuery(kiosk="k1")).jobs) == 3
    assert fleet.reviews.waiting() == {"live": 1, "audit": 0, "bulk": 0}
    stored = list(fleet.archive.outcomes.ids())
    assert (changes(fleet, hands)[0], list(fleet.archive.outcomes.ids())) == (table, stored)


@pytest.mark.parametrize("model", [BIASED, GOOD])
def test_a_job_and_its_rerun_are_erased_together(fleet, hands, recognised, model, monkeypatch):
    recognised(model=BIASED, file="private.png")
    changes(fleet, hands)
    erasure.erase(fleet, *fleet.search(JobQuery(model=model)).jobs)
    monkeypatch.setattr(erasure, "WATCHED_FOR", timedelta(0))
    erasure.keep_erased(fleet)
    assert places(fleet) == ["outcome"]
    assert [fleet.find(each).is_erased for each in fleet.archive.outcomes.ids()] == [True, True]


def test_models_are_compared_on_the_audit_sample_alone(fleet, hands, recognised):
    labels.answer(fleet, recognised("nokia", "review"), "oppo", "desk-1")
    fleet.settings = fleet.settings.model_copy(update={"audit_share": 1})
    fleet.holds.place(Hold())  # which is neither model's doing
    audited = [recognised(), recognised(), recognised("sony"), recognised("sony")]
    for job, brand in zip(audited, ("nokia", "nokia", None, "sony"), strict=True):
        labels.answer(fleet, job, brand, "desk-1")
    fleet.archive.delete_photo(audited[3])
    with working(hands):
        worse, better = compare(fleet, BIASED, GOOD), compare(fleet, GOOD, BIASED)
    assert (worse.photos, worse.candidate.right, worse.serving.right) == (3, 0, 2)
    assert worse.candidate.wrong_accepts == {"oppo": 2, "sony": 1}
    assert worse.serving.wrong_accepts == {"sony": 1}
    assert (len(worse.objections), better.objections) == (2, [])
