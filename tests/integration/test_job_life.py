"""The order of writes, on a real Redis and MinIO, with the test in the workers' place."""

import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from redis import RedisError

from phonebrand import Model, ModelError, PhonebrandError
from phonebrand.stage import Resources
from phonebrand.verdict import Failure
from phonebrand_shared.fleet import Fleet, IdempotencyConflict
from phonebrand_shared.job import JobQuery
from phonebrand_shared.ledger import Move
from phonebrand_shared.queues import list_key
from phonebrand_shared.store import StoreUnavailable
from phonebrand_workers import feeder
from phonebrand_workers.leases import Leases
from phonebrand_workers.models import Models
from phonebrand_workers.recovery import refill_index, resume_open_jobs
from phonebrand_workers.runner import MAX_ATTEMPTS, Runner
from phonebrand_workers.sweeper import sweep
from tests.support import toy

KEYED = "a" * 32


def messages(fleet, stage="embed", lane="live"):
    """The job ids in each queued message, next first."""
    queued = reversed(fleet.redis.lrange(list_key(stage, lane), 0, -1))
    return [json.loads(base64.b64decode(json.loads(raw)["body"]))[0][1] for raw in queued]


def outlast_lease(fleet):
    time.sleep(fleet.settings.lease_seconds + 0.1)


def failing_with(error):
    def fail(*_):
        raise error

    return fail


@pytest.fixture
def leases(fleet):
    return Leases(fleet.ledger, fleet.settings.lease_seconds)


@pytest.fixture
def runner(fleet, leases):
    return Runner(fleet, Models(toy.BUNDLE.stages, Resources(None, "cpu")), leases)


def walk(runner, *jobs):
    for cursor in range(len(toy.BUNDLE.route)):
        runner.run_step(cursor, [job.id for job in jobs])


def test_a_finished_job_leaves_its_photo_and_outcome_and_nothing_else(fleet, runner):
    job = toy.accept(fleet)
    assert messages(fleet) == [[job.id]]
    walk(runner, job)
    assert fleet.find(job.id).final_brand == "apple"
    kept = sorted(name.partition("/")[0] for name in fleet.store.names(""))
    assert kept == ["fleet-id", "models", "outcome", "photos"]
    assert not any(queue.depth for queue in fleet.ledger.queues())


def test_a_repeated_message_does_nothing(fleet, runner):
    job = toy.accept(fleet)
    runner.run_step(0, [job.id])
    runner.run_step(0, [job.id])
    assert messages(fleet, "fuse") == [[job.id]]
    assert fleet.ledger.advance(0, [Move(job.id, 1, "fuse", "{}")]) == []


def test_of_racing_outcomes_one_stands_everywhere(fleet):
    job = toy.accept(fleet)
    outcomes = [toy.verdict("sony"), toy.verdict("lg"), Failure(code="x", message="y")] * 3
    with ThreadPoolExecutor(9) as pool:
        list(pool.map(lambda outcome: fleet.finish(job, outcome), outcomes))
    standing = fleet.archive.outcomes.get(job.id)
    fleet.finish(job, toy.verdict("nokia"))
    assert fleet.find(job.id) == fleet.archive.outcomes.get(job.id) == standing


def test_racing_photos_under_one_key_make_one_job(fleet):
    def submit(cue):
        try:
            return toy.accept(fleet, toy.photo(cue), id=KEYED).sha256
        except IdempotencyConflict:
            return None

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(submit, [10, 11] * 4))
    job = fleet.find(KEYED)
    assert sorted(answers, key=bool) == [None] * 4 + [job.sha256] * 4
    assert list(fleet.store.names("photos/")) == [f"{KEYED}-{job.sha256}"]
    assert messages(fleet) == [[KEYED]]


def test_a_key_outlives_the_index(fleet, runner):
    walk(runner, toy.accept(fleet, id=KEYED))
    fleet.ledger.trim(keep=0)
    assert not fleet.redis.keys("phonebrand:index:*")
    assert toy.accept(fleet, id=KEYED).status == "done"
    with pytest.raises(IdempotencyConflict):
        toy.accept(fleet, toy.photo(99), id=KEYED)


def test_bad_photos_fail_alone_in_their_chunk(fleet, runner):
    contents = [toy.photo(), toy.photo(toy.RAISES), toy.photo()[:45], toy.photo()]
    jobs = [toy.accept(fleet, content) for content in contents]
    walk(runner, *jobs)
    ended = [fleet.find(job.id) for job in jobs]
    codes = [job.error.code if job.error else job.status for job in ended]
    assert codes == ["done", "recognition_failed", "truncated_image", "done"]


def test_an_expired_lease_reruns_its_jobs_one_at_a_time(fleet):
    ids = [toy.accept(fleet).id for _ in range(3)]
    fleet.redis.delete(list_key("embed", "live"))
    fleet.roster.report_pace({"embed": 0.001})
    assert [claim.attempts for claim in fleet.ledger.claim(ids, 0, 1)] == [0, 0, 0]
    sweep(fleet)
    assert messages(fleet) == []
    outlast_lease(fleet)
    sweep(fleet)
    assert sorted(messages(fleet)) == sorted([job_id] for job_id in ids)


def test_a_lost_message_is_told_from_a_long_backlog(fleet):
    lost = toy.accept(fleet)
    outlast_lease(fleet)
    patient = toy.accept(fleet)
    outlast_lease(fleet)
    sweep(fleet)
    assert messages(fleet) == [[lost.id], [patient.id]]
    fleet.redis.rpop(list_key("embed", "live"))
    sweep(fleet)
    sweep(fleet)
    assert messages(fleet) == [[patient.id], [lost.id]]


def test_an_outage_uses_up_no_attempts(fleet, runner, leases, monkeypatch):
    job = toy.accept(fleet)
    with monkeypatch.context() as patch:
        patch.setattr(fleet.archive, "photo", failing_with(StoreUnavailable("away")))
        for _ in range(MAX_ATTEMPTS + 2):
            runner.run_step(0, [job.id])
            leases.tend()
    walk(runner, job)
    assert fleet.find(job.id).status == "done"


def test_a_job_that_never_reached_redis_is_resumed(fleet, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(RedisError):
        patch.setattr(fleet.ledger, "enrol", failing_with(RedisError()))
        toy.accept(fleet, id=KEYED)
    resume_open_jobs(fleet)
    assert messages(fleet) == [[KEYED]]


def test_a_wiped_redis_is_rebuilt_from_the_store(fleet, runner):
    finished, half_way = toy.accept(fleet), toy.accept(fleet)
    walk(runner, finished)
    runner.run_step(0, [half_way.id])
    fleet.store.put(f"open/{'0' * 32}", b"damaged")
    fleet.redis.flushall()
    assert [fleet.find(job.id).status for job in (finished, half_way)] == ["done", "queued"]
    resume_open_jobs(fleet)
    refill_index(fleet)
    assert messages(fleet) == [[half_way.id]]
    walk(runner, half_way)
    assert [job.id for job in fleet.search(JobQuery(status="done")).jobs] == [
        half_way.id,
        finished.id,
    ]


def test_a_job_keeps_the_model_that_it_was_accepted_under(fleet, runner):
    short = toy.BUNDLE.having(preset="short", route=toy.BUNDLE.route[1:])
    fleet.registry.push(Model(short))
    job = toy.accept(fleet, model=short.version)
    assert messages(fleet, "fuse") == [[job.id]]
    runner.run_step(0, [job.id])
    assert fleet.find(job.id).status == "done"


def test_a_job_whose_model_never_loads_fails_visibly(fleet, runner, leases, monkeypatch):
    monkeypatch.setattr(toy.Embed, "__init__", failing_with(ModelError("no weights")))
    job = toy.accept(fleet)
    statuses = []
    for _ in range(3):
        runner.run_step(0, [job.id])
        leases.tend()
        statuses.append(fleet.find(job.id).status)
    assert statuses == ["running", "running", "failed"]
    assert fleet.find(job.id).error.code == "model_unavailable"


def test_two_stores_cannot_share_a_redis(fleet):
    with pytest.raises(PhonebrandError, match="another store"):
        Fleet(fleet.settings.model_copy(update={"s3_bucket": "another"})).prepare()


def test_bulk_is_fed_in_time_sized_chunks_as_the_queue_drains(fleet, runner):
    ids = [toy.accept(fleet, lane="bulk").id for _ in range(30)]
    fleet.roster.report_pace({"embed": 0.04, "fuse": 0.001})
    assert messages(fleet, lane="bulk") == []
    feeder.feed(fleet)
    feeder.feed(fleet)
    assert messages(fleet, lane="bulk") == [ids[start : start + 5] for start in (0, 5, 10, 15)]
    runner.run_step(0, ids[:5])
    feeder.feed(fleet)
    assert messages(fleet, lane="bulk")[4:] == [ids[20:25]]


def test_bulk_advances_behind_a_flood_of_live_photos(fleet, monkeypatch):
    bulk = toy.accept(fleet, lane="bulk")
    feeder.feed(fleet)
    live = toy.accept(fleet)
    fleet.roster.report("w", ["embed"], alive_seconds=60)
    feeder.hurry_starved(fleet)
    assert messages(fleet) == [[live.id]]
    monkeypatch.setattr(feeder, "STARVED_SECONDS", 0)
    feeder.hurry_starved(fleet)
    assert messages(fleet) == [[live.id], [bulk.id]]


def test_listing_filters_and_pages_without_gaps(fleet):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    jobs = [
        toy.accept(fleet, kiosk=f"k{n % 2}", created_at=start + timedelta(seconds=n))
        for n in range(12)
    ]
    for job in jobs[:9]:
        fleet.finish(job, toy.verdict("sony" if jobs.index(job) % 3 else "lg"))
    fleet.ledger.claim([jobs[11].id], 0, 60)
    numbers = {job.id: n for n, job in enumerate(jobs)}

    def listed(cursor=None, **filters):
        page = fleet.search(JobQuery(limit=2, cursor=cursor, **filters))
        rest = listed(page.next_cursor, **filters) if page.next_cursor else []
        return [numbers[job.id] for job in page.jobs] + rest

    assert listed() == list(range(11, -1, -1))
    assert listed(kiosk="k0", brand="sony") == [8, 4, 2]
    assert (listed(status="queued"), listed(status="running")) == ([10, 9], [11])
    assert listed(since=jobs[3].created_at, until=jobs[6].created_at) == [5, 4, 3]
    assert listed(reference="none") == []
