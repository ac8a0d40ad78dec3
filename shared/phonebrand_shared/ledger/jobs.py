"""The live state of open jobs. A Celery message is a hint; the ledger says what is due."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from phonebrand.bundle import STAGES
from phonebrand_shared.batches.record import mark_of, number_of
from phonebrand_shared.connection import KEY_PREFIX, server_time
from phonebrand_shared.job import LANES, Job, Lane, StepTime
from phonebrand_shared.ledger.activity import activity_of
from phonebrand_shared.ledger.index import filing
from phonebrand_shared.ledger.script import AT_ONCE, Script
from phonebrand_shared.status import QueueStatus

FINISHED_CHANNEL = f"{KEY_PREFIX}finished"
FIRST_DELAY_SECONDS = 0.5
_LONGEST_DELAY_SECONDS = 10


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
        self._run = Script(redis)

    def enrol(self, job: Job, first_stage: str) -> list[Ticket]:
        """Start the job's route, unless the ledger has the job. Bulk joins the backlog."""
        return tickets(self._run("enrol", entry=opening(job), stage=first_stage))

    def admit(self, limit: int) -> list[Ticket]:
        """Move the oldest of the backlog to their first queue."""
        return tickets(self._run("admit", limit=limit))

    def claim(
        self, ids: Sequence[str], cursor: int, seconds: float, fill_to: int = 1
    ) -> list[Claim]:
        """Lease those of the jobs that are waiting at `cursor`, and more bulk ones to `fill_to`."""
        rows = self._run("claim", ids=ids, cursor=cursor, seconds=seconds, fill_to=fill_to)
        return [Claim(Job.model_validate_json(row[0]), row[1], int(row[2])) for row in rows]

    def renew(self, ids: Sequence[str], seconds: float) -> None:
        self._run("renew", ids=ids, seconds=seconds)

    def release(self, ids: Sequence[str], cursor: int) -> None:
        """Hand back what one claim leased, with its attempt. Each time, its delay doubles."""
        delays = {"first": FIRST_DELAY_SECONDS, "longest": _LONGEST_DELAY_SECONDS}
        self._run("release", ids=ids, cursor=cursor, refund=len(ids) == 1, **delays)

    def put_back(self, ids: Sequence[str], cursor: int) -> list[Ticket]:
        """Queue again, at no cost to them, leased jobs whose step has not begun."""
        return tickets(self._run("put_back", ids=ids, cursor=cursor))

    def advance(self, cursor: int, moves: Sequence[Move]) -> list[Ticket]:
        """Compare and set: only the jobs still at `cursor` move."""
        return tickets(self._run("advance", cursor=cursor, moves=list(map(asdict, moves))))

    def finish(self, jobs: Sequence[Job]) -> list[Job]:
        """Record outcomes that the store holds, and give those that were not recorded already."""
        new = self._run("finish", entries=list(map(_ending, jobs)), channel=FINISHED_CHANNEL)
        return [job for job in jobs if job.id in new]

    def announce(self, job_id: str) -> None:
        """Wake the requests that wait for a finished job to change."""
        self._redis.publish(FINISHED_CHANNEL, job_id)

    def steps(self, ids: Sequence[str]) -> list[list[StepTime]]:
        """Each job's steps so far."""
        return [list(map(_step_time, row.split(",")[:-1])) for row in self._run("steps", ids=ids)]

    def expire_leases(self) -> list[Ticket]:
        return tickets(self._run("expire_leases", limit=AT_ONCE))

    def end_delays(self) -> list[Ticket]:
        return tickets(self._run("end_delays", limit=AT_ONCE))

    def requeue(self, stage: str, lane: Lane, queued_before: float) -> list[Ticket]:
        rows = self._run("requeue", stage=stage, lane=lane, before=queued_before, limit=AT_ONCE)
        return tickets(rows)

    def oldest(self, stage: str, lane: Lane, waited_seconds: float, limit: int) -> list[Ticket]:
        rows = self._run("oldest", stage=stage, lane=lane, seconds=waited_seconds, limit=limit)
        return tickets(rows)

    def open_jobs(self, ids: Sequence[str]) -> list[Job | None]:
        pipeline = self._redis.pipeline(transaction=False)
        for job_id in ids:
            pipeline.hmget(f"{KEY_PREFIX}job:{job_id}", "record", "status")
        return [
            Job.model_validate_json(record).having(status=status) if record else None
            for record, status in pipeline.execute()
        ]

    def backlog_stage(self) -> str | None:
        """The stage that the backlog's oldest job starts at. None if there is no backlog."""
        stage: str | None = self._run("backlog_stage")
        return stage

    def count_waiting(self, lane: Lane, stages: Collection[str] = STAGES) -> int:
        return sum(depth for stage, depth in self.depths(lane).items() if stage in stages)

    def depths(self, lane: Lane) -> dict[str, int]:
        return dict(zip(STAGES, self._run("depths", stages=STAGES, lane=lane), strict=True))

    def count_delayed(self) -> int:
        return int(self._redis.zcard(f"{KEY_PREFIX}delayed"))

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


def tickets(rows: list[list[Any]]) -> list[Ticket]:
    return [
        Ticket(job_id, int(cursor), stage, lane, float(queued_at))
        for job_id, cursor, stage, lane, queued_at in rows
    ]


def opening(job: Job) -> dict[str, object]:
    return {"id": job.id, "facets": filing(job), "lane": job.lane, "record": job.model_dump_json()}


def _step_time(noted: str) -> StepTime:
    stage, waited, worked = noted.split()
    return StepTime(stage=stage, waited=float(waited), worked=float(worked))


def _ending(job: Job) -> dict[str, object]:
    entry: dict[str, object] = {"id": job.id, "facets": filing(job)}
    if job.status != "cancelled":
        entry["activity"] = activity_of(job)
    if job.batch:
        entry["mark"] = {"batch": job.batch, "number": number_of(job.id), "letter": mark_of(job)}
    return entry
