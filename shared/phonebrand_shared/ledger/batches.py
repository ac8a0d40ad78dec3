"""The live state of open batches: how far each is fed, and how each of its jobs ended."""

from collections.abc import Sequence
from typing import Any

from phonebrand_shared.batches.record import StoredBatch, number_of
from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.job import Job
from phonebrand_shared.ledger.jobs import Ticket, opening, tickets
from phonebrand_shared.ledger.script import Script


class BatchLedger:
    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self._run = Script(redis)

    def ids(self) -> list[str]:
        return sorted(self._redis.smembers(f"{KEY_PREFIX}batches"))

    def adopt(self, batch_id: str) -> bool:
        """Start marking its jobs. False until it has been followed: earlier marks are missing."""
        return bool(self._run("adopt_batch", id=batch_id))

    def follow(self, batch: StoredBatch) -> None:
        """Take over the store's record, unless Redis has a later one."""
        self._run(
            "follow_batch",
            id=batch.id,
            revision=batch.revision,
            record=batch.model_dump_json(),
            feeds_up_to=batch.total if batch.status == "running" else 0,
            tallied=batch.counts.finished,
        )

    def followed(self) -> list[StoredBatch]:
        """The open batches' records, which may lag the store's by a round of tending."""
        pipeline = self._redis.pipeline(transaction=False)
        for batch_id in self.ids():
            pipeline.hget(f"{KEY_PREFIX}batch:{batch_id}", "record")
        return list(map(StoredBatch.model_validate_json, filter(None, pipeline.execute())))

    def hungry(self) -> list[tuple[StoredBatch, int]]:
        """Each running batch that has listed more than is fed, and its next job's number."""
        rows = self._run("hungry_batches")
        return [(StoredBatch.model_validate_json(record), int(fed)) for record, fed in rows]

    def feed(self, batch: StoredBatch, jobs: Sequence[Job]) -> list[Ticket]:
        """Compare and set: nothing happens unless these are the next jobs of a running batch."""
        first, entries = number_of(jobs[0].id), list(map(opening, jobs))
        return tickets(
            self._run(
                "feed_batch", id=batch.id, first=first, entries=entries, stage=batch.stages[0]
            )
        )

    def marks(self, batch: StoredBatch) -> str:
        """Those of the jobs that the record has not counted, up to the last that is marked."""
        return str(self._redis.getrange(f"{KEY_PREFIX}marks:{batch.id}", batch.counts.finished, -1))

    def suppose_fed(self, batch_id: str, count: int) -> None:
        self._run("suppose_fed", id=batch_id, count=count)

    def fed(self, batch_id: str) -> int:
        """How many of its jobs any worker can have been given."""
        counts = self._redis.hmget(f"{KEY_PREFIX}batch:{batch_id}", "fed", "supposedly_fed")
        return max(int(count or 0) for count in counts)

    def close(self, batch_id: str) -> None:
        self._run("close_batch", id=batch_id)
