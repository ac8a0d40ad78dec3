"""The order of writes, on a real Redis and MinIO, with the test in the workers' place."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from redis import RedisError

from phonebrand import Model, ModelError, PhonebrandError
from phonebrand.verdict import Failure
from phonebrand_shared.connection import server_time
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import JobQuery
from phonebrand_shared.ledger import jobs as ledger_jobs
from phonebrand_shared.ledger.jobs import Move
from phonebrand_shared.queues import list_key
from phonebrand_shared.refusals import Conflict
from phonebrand_shared.retries import retry
from phonebrand_shared.store import StoreUnavailable
from phonebrand_workers import feeder
from phonebrand_workers.recovery import refill_index, resume_open_jobs
from phonebrand_workers.runner import MAX_ATTEMPTS
from phonebrand_workers.sweeper import sweep
from tests.support import toy
from tests.support.processes import eventually
from tests.support.stepping import Hands, failing_with, messages, outlast_lease, places

KEYED = "a" * 32


@pytest.mark.storage
def test_a_finished_job_leaves_its_photo_and_outcome_and_nothing_else(fleet, hands):
    job = toy.accept(fleet)
    assert messages(fleet) == [[job.id]]
    hands.walk(job)
    assert fleet.find(job.id).final_brand == "apple"
    assert places(fleet) == ["originals", "outcome"]
    assert not any(queue.depth for queue in fleet.ledger.queues())


def test_a_repeated_message_does_nothing(fleet, hands):
    job = toy.accept(fleet)
    hands.run_step(0, [job.id])
    hands.run_step(0, [job.id])
    assert messages(fleet, "fuse") == [[job.id]]
    assert fleet.ledger.advance(0, [Move(job.id, 1, "fuse", "{}")]) == []


@pytest.mark.storage
def test_of_racing_outcomes_one_stands_everywhere(fleet):
    job = toy.accept(fleet)
    outcomes = [toy.verdict("sony"), toy.verdict("lg"), Failure(code="x", message="y")] * 3
    with ThreadPoolExecutor(9) as pool:
        list(pool.map(lambda outcome: fleet.finish(job, outcome), outcomes))
    standing = fleet.archive.outcomes.get(job.id)
    fleet.finish(job, toy.verdict("nokia"))
    assert fleet.find(job.id) == fleet.archive.outcomes.get(job.id) == standing


@pytest.mark.storage
def test_racing_photos_under_one_key_make_one_job(fleet):
    def submit(cue):
        try:
            return toy.accept(fleet, toy.photo(cue), id=KEYED).sha256
        except Conflict:
            return None

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(submit, [10, 11] * 4))
    job = fleet.find(KEYED)
    assert sorted(answers, key=bool) == [None] * 4 + [job.sha256] * 4
    assert list(fleet.store.names("originals/")) == [f"{KEYED}-{job.sha256}"]
    assert messages(fleet) == [[KEYED]]


@pytest.mark.storage
def test_a_key_outlives_the_index(fleet, hands):
    hands.walk(toy.accept(fleet, id=KEYED))
    fleet.index.trim(keep=0)
    assert not fleet.redis.keys("phonebrand:index:*")
    assert toy.accept(fleet, id=KEYED).status == "done"
    with pytest.raises(Conflict):
        toy.accept(fleet, toy.photo(99), id=KEYED)


def test_bad_photos_fail_alone_in_their_chunk(fleet, hands):
    contents = [toy.photo(), toy.photo(toy.RAISES), toy.photo()[:45], toy.photo()]
    jobs = [toy.accept(fleet, content) for content in contents]
    hands.walk(*jobs)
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


def test_an_outage_uses_up_no_attempts_and_is_retried_ever_later(fleet, hands, monkeypatch):
    monkeypatch.setattr(ledger_jobs, "FIRST_DELAY_SECONDS", 0.02)
    job, delays = toy.accept(fleet), []
    with monkeypatch.context() as patch:
        patch.setattr(fleet.archive, "photo", failing_with(StoreUnavailable("away")))
        for _ in range(MAX_ATTEMPTS + 2):
            hands.run_step(0, [job.id])
            before = server_time(fleet.redis)
            hands.leases.tend()
            delays.append(fleet.redis.zscore("phonebrand:delayed", job.id) - before)
            eventually(fleet.ledger.end_delays)
    assert all(delay >= 0.019 * 2**number for number, delay in enumerate(delays))
    hands.walk(job)
    assert fleet.find(job.id).status == "done"


def test_a_job_that_never_reached_redis_is_resumed(fleet, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(RedisError):
        patch.setattr(fleet.ledger, "enrol", failing_with(RedisError()))
        toy.accept(fleet, id=KEYED)
    resume_open_jobs(fleet)
    assert messages(fleet) == [[KEYED]]


@pytest.mark.storage
def test_a_wiped_redis_is_rebuilt_from_the_store(fleet, hands):
    finished, half_way = toy.accept(fleet), toy.accept(fleet)
    hands.walk(finished)
    hands.run_step(0, [half_way.id])
    fleet.store.put(f"open/{'0' * 32}", b"damaged")
    fleet.redis.flushall()
    assert [fleet.find(job.id).status for job in (finished, half_way)] == ["done", "queued"]
    resume_open_jobs(fleet)
    refill_index(fleet)
    assert messages(fleet) == [[half_way.id]]
    hands.walk(half_way)
    assert [job.id for job in fleet.search(JobQuery(status="done")).jobs] == [
        half_way.id,
        finished.id,
    ]


def test_a_job_keeps_the_model_that_it_was_accepted_under(fleet, hands):
    short = toy.BUNDLE.having(preset="short", route=toy.BUNDLE.route[1:])
    fleet.registry.push(Model(short))
    job = toy.accept(fleet, model=short.version)
    assert messages(fleet, "fuse") == [[job.id]]
    hands.run_step(0, [job.id])
    assert fleet.find(job.id).status == "done"


def test_a_job_whose_model_never_loads_fails_visibly(fleet, hands, monkeypatch):
    monkeypatch.setattr(toy.Embed, "__init__", failing_with(ModelError("no weights")))
    job = toy.accept(fleet)
    statuses = []
    for _ in range(3):
        hands.run_step(0, [job.id])
        hands.leases.tend()
        statuses.append(fleet.find(job.id).status)
        eventually(lambda: fleet.ledger.end_delays() or fleet.find(job.id).is_finished)
    assert statuses == ["running", "running", "failed"]
    assert fleet.find(job.id).error.code == "model_unavailable"


def test_two_stores_cannot_share_a_redis(fleet):
    with pytest.raises(PhonebrandError, match="another store"):
        Fleet(fleet.settings.model_copy(update={"s3_bucket": "another"})).prepare()


def test_bulk_is_fed_in_time_sized_tasks_as_the_queue_drains(fleet, hands):
    ids = [toy.accept(fleet, lane="bulk").id for _ in range(30)]
    fleet.roster.report_pace({"embed": 0.2, "fuse": 0.001})
    assert messages(fleet, lane="bulk") == []
    feeder.feed(fleet)
    feeder.feed(fleet)
    assert messages(fleet, lane="bulk") == [ids[start : start + 5] for start in (0, 5, 10, 15)]
    hands.run_step(0, ids[:5])
    feeder.feed(fleet)
    assert messages(fleet, lane="bulk")[4:] == [ids[20:25]]


def test_a_bulk_task_makes_way_for_a_live_photo_and_puts_the_rest_back(fleet, hands, monkeypatch):
    ids = [toy.accept(fleet, lane="bulk").id for _ in range(5)]
    fleet.ledger.admit(5)
    embedded, live = [], []

    def embed(_, states):
        embedded.extend(states)
        if len(embedded) == 2:
            live.append(toy.accept(fleet))
        return list(states)

    monkeypatch.setattr(toy.Embed, "__call__", embed)
    hands.run_step(0, ids)
    assert messages(fleet, "fuse", "bulk") == [[job_id] for job_id in ids[:2]]
    assert messages(fleet, "embed", "bulk") == [[job_id] for job_id in ids[2:]]
    hands.drain()
    assert len(embedded) == 6
    for job_id in [*ids, live[0].id]:
        assert [step.stage for step in fleet.find(job_id).steps] == ["embed", "fuse"]


def test_a_worker_that_meets_an_outage_releases_no_job_that_it_has_put_back(fleet, hands):
    ids = [toy.accept(fleet, lane="bulk").id for _ in range(3)]
    fleet.ledger.admit(3)
    with pytest.raises(StoreUnavailable), hands.leases.hold(ids, 0, 1):
        hands.leases.put_back(ids[1:], 0)
        assert len(fleet.ledger.claim(ids[1:], 0, 60)) == 2  # by another worker
        raise StoreUnavailable("away")
    hands.leases.tend()
    assert fleet.ledger.count_delayed() == 1


def test_a_bulk_task_goes_on_while_a_live_photo_waits_for_another_worker(fleet, hands):
    ids = [toy.accept(fleet, lane="bulk").id for _ in range(3)]
    fleet.ledger.admit(3)
    hands.run_step(0, [toy.accept(fleet).id])
    assert fleet.ledger.depths("live")["fuse"] == 1
    Hands(fleet, ["embed"]).run_step(0, ids)
    assert fleet.ledger.depths("bulk")["fuse"] == 3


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


def test_the_index_keeps_open_jobs_and_the_newest_finished_ones(fleet):
    oldest_and_open, *finished = (toy.accept(fleet) for _ in range(5))
    fleet.cancel(finished)
    fleet.index.trim(keep=2)
    assert fleet.search(JobQuery()).jobs == [
        fleet.find(job.id) for job in (finished[3], finished[2], oldest_and_open)
    ]
    assert fleet.find(finished[0].id).status == "cancelled"


def test_a_cancelled_job_stays_cancelled_when_its_worker_finishes(fleet, hands):
    job = toy.accept(fleet)
    hands.run_step(0, [job.id])
    fleet.cancel([job])
    fleet.finish(job, toy.verdict())
    assert fleet.find(job.id).status == "cancelled"
    assert places(fleet) == ["originals", "outcome"]


def test_a_retry_is_one_new_job_and_leaves_the_failure_as_it_was(fleet, hands):
    job = toy.accept(fleet, reference="T-1")
    with pytest.raises(Conflict, match="queued"):
        retry(fleet, job, job.model)
    fleet.finish(job, Failure(code="worker_crashed", message=""))
    failed = fleet.find(job.id)
    first, again = (retry(fleet, failed, job.model) for _ in range(2))
    hands.drain()
    done = fleet.find(first.id)
    assert (again.id, done.status, done.retry_of, done.reference) == (
        first.id,
        "done",
        job.id,
        "T-1",
    )
    assert fleet.search(JobQuery(status="failed")).jobs == [failed]


@pytest.mark.parametrize(("kind", "copied"), [("PNG", True), ("JPEG", False)])
def test_only_a_small_jpeg_goes_without_a_working_copy(fleet, hands, kind, copied):
    hands.run_step(0, [toy.accept(fleet, toy.photo(kind=kind)).id])
    assert ("work" in places(fleet)) == copied


def test_a_key_is_used_again_once_its_job_has_gone_from_the_store(fleet, hands):
    hands.walk(toy.accept(fleet, id=KEYED))
    fleet.archive.outcomes.delete(KEYED)  # as a rule of the bucket's own might
    toy.accept(fleet, toy.photo(99), id=KEYED)
    hands.drain()
    assert fleet.find(KEYED).status == "done"


def test_a_kiosk_s_cursor_names_its_own_job(fleet):
    own = [toy.accept(fleet, kiosk=kiosk, reference="T") for kiosk in ("k1", "k2", "k1")][-1]
    for _ in range(3):
        toy.accept(fleet)
    assert fleet.search(JobQuery(kiosk="k1", reference="T", limit=1)).next_cursor.endswith(own.id)


def test_a_thin_bulk_task_is_filled_up_but_never_with_a_job_that_must_run_alone(fleet):
    suspect, *others = (toy.accept(fleet, lane="bulk").id for _ in range(5))
    live = [toy.accept(fleet).id for _ in range(2)]
    fleet.ledger.admit(1)
    fleet.ledger.claim([suspect], 0, seconds=0)
    fleet.ledger.expire_leases()
    fleet.ledger.admit(4)

    def claimed(job_id):
        return [claim.job.id for claim in fleet.ledger.claim([job_id], 0, 60, fill_to=3)]

    assert (claimed(live[0]), len(claimed(others[0]))) == (live[:1], 3)
    assert claimed(suspect) == [suspect]
