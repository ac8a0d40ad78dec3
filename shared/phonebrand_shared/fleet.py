"""A job's life: the order of writes that turns an accepted photo into exactly one outcome."""

from functools import lru_cache
from typing import IO

from redis import RedisError

from phonebrand.bundle import Bundle
from phonebrand.errors import ModelError, PhonebrandError, PhotoError
from phonebrand.verdict import Failure, Verdict
from phonebrand_shared import metrics
from phonebrand_shared.archive import Archive
from phonebrand_shared.connection import KEY_PREFIX, connect_redis
from phonebrand_shared.index import search
from phonebrand_shared.job import Job, JobPage, JobQuery
from phonebrand_shared.ledger import Ledger
from phonebrand_shared.queues import Queues
from phonebrand_shared.registry import Registry
from phonebrand_shared.roster import Roster
from phonebrand_shared.settings import Settings
from phonebrand_shared.store import Store, StoreUnavailable
from phonebrand_shared.trials import Trials


class IdempotencyConflict(PhonebrandError):
    pass


class Fleet:
    """One process's connections to the store and Redis, and the writes that span both."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.redis = connect_redis(settings)
        self.archive = Archive(self.store)
        self.ledger = Ledger(self.redis)
        self.roster = Roster(self.redis)
        self.registry = Registry(self.store)
        self.trials = Trials(self.redis, self.roster)
        self.queues = Queues(settings, self.redis, self.roster)
        self.bundle = lru_cache(maxsize=16)(self._stored_bundle)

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

    def accept(self, job: Job, photo: IO[bytes], *, may_repeat: bool) -> Job:
        """Write the photo, the open record, then Redis. The caller may then acknowledge.

        With `may_repeat` the id comes from an idempotency key, and an earlier job under it stands.
        """
        standing = self.find(job.id) if may_repeat else None
        if standing is None:
            self.archive.put_photo(job, photo)
            standing = self.archive.open.create(job)
            # A twin may have come and finished since `find`. Its outcome precedes the removal
            # of its open record, so looking now cannot miss it.
            if may_repeat and (outcome := self.archive.outcomes.get(job.id)):
                self.archive.open.delete(job.id)
                standing = outcome
            standing = standing or job
            if standing.sha256 != job.sha256:
                self.archive.delete_photo(job)
        if standing.sha256 != job.sha256:
            raise IdempotencyConflict("This Idempotency-Key was used with a different photo.")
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
        """The first outcome written to the store stands. A later one changes nothing."""
        standing = self.archive.outcomes.create(job.ended_with(outcome))
        if standing is None:
            raise StoreUnavailable(f"The store both has and lacks the outcome of {job.id}.")
        self.settle(standing)

    def settle(self, finished: Job) -> None:
        """What follows an outcome's write. It can be repeated, and recovery does so."""
        if self.ledger.finish(finished):
            metrics.count_finished(finished)
        self.archive.delete_working_copy(finished.id)
        self.archive.open.delete(finished.id)

    def find(self, job_id: str) -> Job | None:
        try:
            if indexed := self.ledger.jobs([job_id])[0]:
                return indexed
        except RedisError:
            pass  # the store can answer alone
        # In this order, a job that finishes between the two reads is still seen.
        opened = self.archive.open.get(job_id)
        return self.archive.outcomes.get(job_id) or opened

    def search(self, query: JobQuery) -> JobPage:
        return search(self.redis, query, self.ledger.jobs)

    def _stored_bundle(self, version: str) -> Bundle:
        try:
            return self.registry.manifest(version).bundle
        except ModelError as error:
            raise unavailable_model(version) from error


def unavailable_model(version: str) -> PhotoError:
    return PhotoError("model_unavailable", f"The job's model, {version}, cannot be loaded.")
