"""The live state of jobs, in Redis. A Celery message is a hint; the ledger says what is due."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from phonebrand.bundle import STAGES
from phonebrand_shared.connection import KEY_PREFIX, server_time
from phonebrand_shared.index import index_entry
from phonebrand_shared.job import LANES, Job, Lane
from phonebrand_shared.status import QueueStatus

FINISHED_CHANNEL = f"{KEY_PREFIX}finished"
_AT_ONCE = 1000  # keeps each script short, since Redis runs nothing beside it


@dataclass(frozen=True)
class Ticket:
    """A waiting job that a message must now name."""

    job_id: str
    cursor: int
    stage: str
    lane: Lane
    queued_at: float


@dataclass(frozen=True)
class Claim:
    job: Job
    state: str | None  # what the steps so far found; None at the first
    attempts: int  # tries of this step with the job alone, this one included


@dataclass(frozen=True)
class Move:
    id: str
    cursor: int
    stage: str
    state: str


class Ledger:
    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self._script = redis.register_script(Path(__file__).with_suffix(".lua").read_text())

    def enrol(self, job: Job, first_stage: str) -> list[Ticket]:
        """Start the job's route, unless the ledger has the job. Bulk joins the backlog."""
        return self._tickets("enrol", entry=index_entry(job), lane=job.lane, stage=first_stage)

    def admit(self, limit: int) -> list[Ticket]:
        """Move the oldest of the backlog to their first queue."""
        return self._tickets("admit", limit=limit)

    def claim(self, ids: Sequence[str], cursor: int, seconds: float) -> list[Claim]:
        """Lease those of the jobs that are waiting at `cursor`."""
        rows = self._run("claim", ids=ids, cursor=cursor, seconds=seconds)
        return [Claim(Job.model_validate_json(row[0]), row[1], row[2]) for row in rows]

    def renew(self, ids: Sequence[str], seconds: float) -> None:
        self._run("renew", ids=ids, seconds=seconds)

    def release(self, ids: Sequence[str], cursor: int) -> None:
        """Hand back what one claim leased, with its attempt. The sweeper sends it on, later."""
        self._run("release", ids=ids, cursor=cursor, refund=len(ids) == 1)

    def advance(self, cursor: int, moves: Sequence[Move]) -> list[Ticket]:
        """Compare and set: only the jobs still at `cursor` move."""
        return self._tickets("advance", cursor=cursor, moves=[asdict(move) for move in moves])

    def finish(self, job: Job) -> bool:
        """Record an outcome that the store holds. False if it was recorded already."""
        entry, created = index_entry(job), job.created_at.timestamp()
        return bool(self._run("finish", entry=entry, created=created, channel=FINISHED_CHANNEL))

    def expire_leases(self) -> list[Ticket]:
        return self._tickets("expire_leases", limit=_AT_ONCE)

    def requeue(self, stage: str, lane: Lane, queued_before: float) -> list[Ticket]:
        return self._tickets(
            "requeue", stage=stage, lane=lane, before=queued_before, limit=_AT_ONCE
        )

    def oldest(self, stage: str, lane: Lane, waited_seconds: float, limit: int) -> list[Ticket]:
        return self._tickets("oldest", stage=stage, lane=lane, seconds=waited_seconds, limit=limit)

    def trim(self, keep: int) -> None:
        """Forget the oldest finished jobs. The store still has them."""
        self._run("trim", keep=keep, limit=_AT_ONCE)

    def jobs(self, ids: Sequence[str]) -> list[Job | None]:
        pipeline = self._redis.pipeline(transaction=False)
        for job_id in ids:
            pipeline.hmget(f"{KEY_PREFIX}job:{job_id}", "record", "status")
        return [
            Job.model_validate_json(record).model_copy(update={"status": status})
            if record
            else None
            for record, status in pipeline.execute()
        ]

    def backlog_stage(self) -> str | None:
        """The stage that the backlog's oldest job starts at. None if there is no backlog."""
        stage: str | None = self._run("backlog_stage")
        return stage

    def queues(self) -> list[QueueStatus]:
        sets: dict[tuple[str, Lane], str] = {("backlog", "bulk"): "backlog"}
        sets |= {(stage, lane): f"waiting:{stage}:{lane}" for stage in STAGES for lane in LANES}
        pipeline = self._redis.pipeline()
        for name in sets.values():
            pipeline.zcard(KEY_PREFIX + name).zrange(KEY_PREFIX + name, 0, 0, withscores=True)
        replies, now = pipeline.execute(), server_time(self._redis)
        return [
            QueueStatus(
                queue=queue,
                lane=lane,
                depth=depth,
                oldest_age_seconds=round(now - first[0][1], 3) if first else 0,
            )
            for (queue, lane), depth, first in zip(sets, replies[::2], replies[1::2], strict=True)
        ]

    def _tickets(self, operation: str, **arguments: object) -> list[Ticket]:
        return [
            Ticket(job_id, int(cursor), stage, lane, float(queued_at))
            for job_id, cursor, stage, lane, queued_at in self._run(operation, **arguments)
        ]

    def _run(self, operation: str, **arguments: object) -> Any:
        return self._script(args=[KEY_PREFIX, operation, json.dumps(arguments)])
