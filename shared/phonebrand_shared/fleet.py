"""A job's life: the order of writes that turns an accepted photo into exactly one outcome."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import batched
from typing import IO

from redis import RedisError

from phonebrand.bundle import Bundle
from phonebrand.errors import ModelError, PhonebrandError, PhotoError
from phonebrand.verdict import Failure, Verdict
from phonebrand_shared import job_log, metrics, results
from phonebrand_shared.archive import Archive
from phonebrand_shared.batches.archive import BatchArchive
from phonebrand_shared.batches.manifests import Manifests
from phonebrand_shared.batches.sheets import Sheets
from phonebrand_shared.connection import KEY_PREFIX, connect_redis
from phonebrand_shared.holds import Holds
from phonebrand_shared.job import Job, JobPage, JobQuery, StepTime
from phonebrand_shared.ledger.activity import Activity
from phonebrand_shared.ledger.batches import BatchLedger
from phonebrand_shared.ledger.index import Index
from phonebrand_shared.ledger.jobs import Ledger
from phonebrand_shared.ledger.outbox import Outbox
from phonebrand_shared.ledger.review import Reviews
from phonebrand_shared.previews import Previews
from phonebrand_shared.queues import Queues
from phonebrand_shared.refusals import Conflict
from phonebrand_shared.registry import Registry
from phonebrand_shared.review import audit
from phonebrand_shared.roster import Roster
from phonebrand_shared.settings import Settings
from phonebrand_shared.store import Store, StoreUnavailable
from phonebrand_shared.trials import Trials

_REQUESTS_AT_ONCE = 8
_READ_AT_ONCE = 100


class Fleet:
    """One process's connections to the store and Redis, and the writes that span both."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.archive = Archive(self.store)
        self.batches = BatchArchive(self.store)
        self.manifests = Manifests(self.store, self.batches)
        self.sheets = Sheets(self.store)
        self.registry = Registry(self.store)
        self.redis = connect_redis(settings)
        self.ledger = Ledger(self.redis)
        self.batch_ledger = BatchLedger(self.redis)
        self.index = Index(self.redis)
        self.roster = Roster(self.redis)
        self.trials = Trials(self.redis, self.roster)
        self.queues = Queues(settings, self.redis, self.roster)
        self.outbox = Outbox(self.store, self.redis)
        self.holds = Holds(self.store)
        self.reviews = Reviews(self.store, self.redis)
        self.previews = Previews(self.store, self.redis, self.queues, self.roster)
        self.activity = Activity(self.redis)
        self.bundle = lru_cache(maxsize=16)(self._stored_bundle)
        self._requests = ThreadPoolExecutor(_REQUESTS_AT_ONCE)

    def prepare(self) -> None:
        """Check both servers, with an error of one line, and make the bucket."""
        self.store.ensure_bucket()
        fleet_id = self.archive.fleet_id()
        try:
            owner = self.redis.set(f"{KEY_PREFIX}fleet-id", fleet_id, nx=True, get=True)
        except RedisError as error:
            raise PhonebrandError(f"Redis cannot be used: {error}") from None
        if owner not in (None, fleet_id):  # we would take that fleet's jobs, and not find them
            raise PhonebrandError(
                "This Redis database serves a fleet with another store or bucket."
            )

    def serving(self, built_in: Bundle) -> Bundle:
        """The model that new jobs are pinned to."""
        promoted = self.registry.promoted()
        return self.bundle(promoted) if promoted else built_in

    def at_once[T, R](self, request: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Overlaps the store's round trips."""
        return list((self._requests.map if len(items) > 1 else map)(request, items))

    def accept(self, job: Job, photo: IO[bytes] | None, *, may_repeat: bool) -> Job:
        """Write the photo, the open record, then Redis. The caller may then acknowledge.

        With `may_repeat` the id comes from an idempotency key, and an earlier job under it stands.
        """
        standing = self._known(job.id) if may_repeat else None
        if standing is None:
            if photo:
                self.archive.put_photo(job, photo)
            standing = self.archive.open.create(job)
            # A twin may have come and finished since we looked. Its outcome precedes the removal
            # of its open record, so looking now cannot miss it.
            if may_repeat and (outcome := self.archive.outcomes.get(job.id)):
                self.settle([outcome])
                standing = outcome
            standing = standing or job
            if photo and standing.sha256 != job.sha256:
                self.archive.delete_photo(job)
        if standing.is_erased:
            raise Conflict("job_erased", "That job has been erased.")
        if photo and standing.sha256 != job.sha256:
            message = "This Idempotency-Key was used with a different photo."
            raise Conflict("idempotency_conflict", message)
        if not standing.is_finished:
            self.start(standing)
        return standing

    def start(self, job: Job) -> None:
        """Put an open job at the start of its route, unless the ledger has it."""
        try:
            self.queues.send(self.ledger.enrol(job, self.bundle(job.model).route[0].stage))
        except PhotoError as error:
            self.finish(job, Failure.of(error))

    def finish(self, job: Job, outcome: Verdict | Failure) -> None:
        self.archive.delete_working_copy(job.id)
        self.end([job.ended_with(outcome)])

    def cancel(self, jobs: Sequence[Job]) -> list[Job]:
        self.at_once(self.archive.delete_working_copy, [job.id for job in jobs])
        return self.end([job.cancelled() for job in jobs])

    def end(self, ended: Sequence[Job]) -> list[Job]:
        """The outcomes that stand. The first one written does, and a later one changes nothing."""
        standing = self.at_once(self._write_outcome, self._completed(ended))
        self.settle(standing)
        self.sheets.copy(standing)
        return standing

    def settle(self, finished: Sequence[Job]) -> None:
        """What follows an outcome's write. It can be repeated, and recovery does so."""
        if not finished:
            return
        for job in self.ledger.finish(finished):
            metrics.count_finished(job)
            job_log.log_finished(job)
        self.at_once(self._hand_over, [job for job in finished if not job.batch])

    def publish_result(self, job: Job) -> None:
        """For a drop, whose kiosk looks for its result in the store."""
        if job.dropped_at:
            results.publish(self.store, job)
            if (now := self.archive.outcomes.get(job.id)) and now.is_erased:
                results.withdraw(self.store, job)

    def find(self, job_id: str) -> Job | None:
        """A job of any age, or its tombstone."""
        if known := self._known(job_id):
            return known
        # In this order, a job that finishes between the reads is still seen.
        unfinished = self.archive.open.get(job_id) or self.manifests.find_job(job_id)
        return self.archive.outcomes.get(job_id) or unfinished

    def outcomes(self, ids: Iterable[str]) -> Iterator[Job]:
        """Those that are stored and not erased, read a few at a time."""
        for some in batched(ids, _READ_AT_ONCE):
            found = self.at_once(self.archive.outcomes.get, some)
            yield from (job for job in found if job and not job.is_erased)

    def search(self, query: JobQuery) -> JobPage:
        ids, cursor = self.index.search(query)
        opened = dict(zip(ids, self.ledger.open_jobs(ids), strict=True))
        jobs = self.at_once(lambda job_id: opened[job_id] or self.archive.outcomes.get(job_id), ids)
        wanted = query.facets().items()  # a job may have moved on since the index was read
        return JobPage(
            jobs=[
                job for job in jobs if job and not job.is_erased and wanted <= job.facets().items()
            ],
            next_cursor=cursor,
        )

    def _known(self, job_id: str) -> Job | None:
        with suppress(RedisError):  # the store can answer alone
            if opened := self.ledger.open_jobs([job_id])[0]:
                return opened
        return self.archive.outcomes.get(job_id)

    def _completed(self, ended: Sequence[Job]) -> list[Job]:
        """With what the fleet adds to the model's verdict."""
        times: list[list[StepTime]] = [[] for _ in ended]
        with suppress(RedisError):  # not worth holding an outcome up for
            times = self.ledger.steps([job.id for job in ended]) if ended else []
        share = self.settings.audit_share
        return [
            self.holds.applied_to(job).having(steps=steps, is_audit=audit.is_drawn(job, share))
            for job, steps in zip(ended, times, strict=True)
        ]

    def _write_outcome(self, ended: Job) -> Job:
        standing = self.archive.outcomes.create(ended)
        if standing is None:
            raise StoreUnavailable(f"The store both has and lacks the outcome of {ended.id}.")
        return standing

    def _hand_over(self, job: Job) -> None:
        """The open record goes last, so that recovery repeats whatever a crash leaves undone."""
        self.publish_result(job)
        if job.wants_label:
            self.reviews.enter(job)
        if job.lane == "live" and not job.is_erased:
            self.outbox.post("job", job.id, job.kiosk)
        self.archive.open.delete(job.id)

    def _stored_bundle(self, version: str) -> Bundle:
        try:
            return self.registry.manifest(version).bundle
        except ModelError as error:
            raise unavailable_model(version) from error


def unavailable_model(version: str) -> PhotoError:
    return PhotoError("model_unavailable", f"The job's model, {version}, cannot be loaded.")
