"""A job's life under any order of work and faults, on a real Redis and MinIO."""

import uuid
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from phonebrand_shared.erasure import erase
from phonebrand_shared.job import LANES
from phonebrand_shared.ledger import jobs as ledger_jobs
from phonebrand_shared.queues import list_key
from phonebrand_shared.refusals import Conflict
from phonebrand_shared.retries import retry
from phonebrand_shared.store import StoreUnavailable
from phonebrand_workers.feeder import feed
from phonebrand_workers.recovery import resume_open_jobs
from phonebrand_workers.runner import MAX_ATTEMPTS
from phonebrand_workers.sweeper import sweep
from tests.support import toy
from tests.support.stepping import Hands, failing_with, messages

STAGES = [step.stage for step in toy.BUNDLE.route]
ENDS = {
    toy.photo(): "done",
    toy.photo(toy.RAISES): "recognition_failed",
    toy.photo()[:45]: "truncated_image",
}
PHOTOS = st.sampled_from([toy.photo(), *ENDS])
PICK = st.integers(0, 3)


def end_of(job):
    return "erased" if job.is_erased else job.error.code if job.error else job.status


class JobLife(RuleBasedStateMachine):
    jobs = Bundle("jobs")

    def __init__(self, fleet):
        super().__init__()
        self.fleet, self.hands = fleet, Hands(fleet)
        self.photos, self.crashes, self.outcomes, self.demanded = {}, {}, {}, {}
        self.accepted, self.delivered = {}, []
        fleet.redis.flushall()

    def acknowledged(self, job, photo):
        self.accepted[job.id], self.photos[job.id] = job, photo
        self.crashes.setdefault(job.id, 0)
        return job

    def next_message(self, pick):
        """Taken off one of the queues that have any."""
        queues = [(s, lane) for s in STAGES for lane in LANES if messages(self.fleet, s, lane)]
        if not queues:
            return 0, []
        stage, lane = queues[pick % len(queues)]
        self.delivered.append((STAGES.index(stage), messages(self.fleet, stage, lane)[0]))
        self.fleet.redis.rpop(list_key(stage, lane))
        return self.delivered[-1]

    @initialize(target=jobs, lane=st.sampled_from(LANES))
    def start(self, lane):
        return self.submit(toy.photo(), lane)

    @rule(target=jobs, photo=PHOTOS, lane=st.sampled_from(LANES))
    def submit(self, photo, lane):
        job = toy.accept(self.fleet, photo, id=uuid.uuid4().hex, lane=lane)
        feed(self.fleet)
        return self.acknowledged(job, photo)

    @rule(job=jobs, photo=PHOTOS)
    def submit_again(self, job, photo):
        if photo == self.photos[job.id] and self.demanded.get(job.id) != "erased":
            assert toy.accept(self.fleet, photo, id=job.id).created_at == job.created_at
        else:
            with pytest.raises(Conflict):
                toy.accept(self.fleet, photo, id=job.id)

    @rule(pick=PICK)
    def work(self, pick):
        self.hands.run_step(*self.next_message(pick))

    @rule(pick=PICK)
    def repeat_a_message(self, pick):
        if self.delivered:
            self.hands.run_step(*self.delivered[pick % len(self.delivered)])

    @rule(pick=PICK)
    def lose_a_message(self, pick):
        self.next_message(pick)

    @rule(pick=PICK)
    def crash_a_worker(self, pick):
        cursor, ids = self.next_message(pick)
        for claim in self.fleet.ledger.claim(ids, cursor, seconds=0):
            self.crashes[claim.job.id] += 1

    @rule(pick=PICK, call=st.sampled_from(["get", "put", "create", "delete"]))
    def work_in_an_outage(self, pick, call):
        with patch.object(self.fleet.store, call, failing_with(StoreUnavailable("away"))):
            self.work(pick)
        self.hands.leases.tend()

    @rule()
    def wipe_redis(self):
        self.fleet.redis.flushall()

    @rule()
    def do_chores(self):
        for chore in (resume_open_jobs, sweep, feed):
            chore(self.fleet)

    @rule(job=jobs)
    def cancel(self, job):
        [standing] = self.fleet.cancel([job])
        if job.id not in self.outcomes:
            assert standing.status == "cancelled"
            self.demanded[job.id] = "cancelled"

    @rule(job=jobs)
    def return_from_a_partition(self, job):
        if job.id in self.outcomes:
            self.fleet.finish(job, toy.verdict("sony"))

    @rule(target=jobs, job=jobs)
    def retry(self, job):
        now = self.fleet.find(job.id)
        if now.is_erased or now.status not in ("failed", "cancelled"):
            return job
        again = retry(self.fleet, now, job.model)
        assert (again.id, again.retry_of) == (job.retry_id, job.id)
        return self.acknowledged(again, self.photos[job.id])

    @rule(job=jobs)
    def erase(self, job):
        erase(self.fleet, self.fleet.find(job.id))
        while job.retry_of:
            job = self.accepted[job.retry_of]
        while job:
            self.demanded[job.id] = "erased"
            self.outcomes.pop(job.id, None)
            job = self.accepted.get(job.retry_id)

    @invariant()
    def every_job_is_found_and_its_first_outcome_stands(self):
        for job_id, photo in self.photos.items():
            assert self.fleet.find(job_id)
            if not (outcome := self.fleet.archive.outcomes.get(job_id)):
                assert job_id not in self.outcomes | self.demanded
                continue
            assert outcome == self.outcomes.setdefault(job_id, outcome)
            allowed = {self.demanded.get(job_id, ENDS[photo])}
            if self.crashes[job_id] >= MAX_ATTEMPTS:
                allowed.add("worker_crashed")
            assert end_of(outcome) in allowed

    def teardown(self):
        """Once the faults stop, every job ends and leaves nothing behind."""
        self.do_chores()
        self.hands.drain()
        self.do_chores()
        self.hands.drain()
        self.every_job_is_found_and_its_first_outcome_stands()
        assert self.outcomes.keys() == self.photos.keys()
        assert not any(queue.depth for queue in self.fleet.ledger.queues())
        assert not [*self.fleet.store.names("open/"), *self.fleet.store.names("work/")]
        kept = {name.partition("-")[0] for name in self.fleet.store.names("originals/")}
        for job_id, outcome in self.outcomes.items():
            assert (job_id in kept) != outcome.is_erased


def test_every_acknowledged_photo_ends_as_exactly_one_outcome(fleet, monkeypatch):
    # Leases and delays end at once, so that no step waits.
    monkeypatch.setattr(fleet, "settings", fleet.settings.model_copy(update={"lease_seconds": 0}))
    monkeypatch.setattr(ledger_jobs, "FIRST_DELAY_SECONDS", 0)
    run_state_machine_as_test(
        lambda: JobLife(fleet),
        settings=settings(
            derandomize=True,
            max_examples=25,
            stateful_step_count=25,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
