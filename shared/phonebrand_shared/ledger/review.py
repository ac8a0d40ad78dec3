"""The review queue and the audit's score. The store says which jobs, and Redis who has each."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import batched
from typing import Any

from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place
from phonebrand_shared.ledger.script import AT_ONCE, Script
from phonebrand_shared.review.record import LINES, Line, line_of
from phonebrand_shared.store import Store

HELD_SECONDS = 30  # how long a reviewer who has vanished keeps a photo from the others
_FRESH_SECONDS = 600  # how long a customer may wait
_SKIPPED_SECONDS = 3600


class Reviews:
    def __init__(self, store: Store, redis: Any) -> None:
        self._store = store
        self._redis = redis
        self._run = Script(redis)

    def enter(self, job: Job) -> None:
        assert job.finished_at
        self._store.put(f"{Place.TO_REVIEW}{line_of(job)}/{job.id}", b"")
        self._run("await_review", entries=[_entry(line_of(job), job.id, job.finished_at)])

    def leave(self, job_id: str) -> None:
        for line in LINES:
            self._store.delete(f"{Place.TO_REVIEW}{line}/{job_id}")
        self._run("end_review", id=job_id)

    def entered(self) -> Iterator[tuple[str, str, datetime]]:
        """Each waiting job's line, id and time of entry, as the store has them."""
        for name, at in self._store.dates(Place.TO_REVIEW):
            line, _, job_id = name.partition("/")
            yield line, job_id, at

    def restore(self) -> None:
        """Tell Redis of any that it has lost."""
        for some in batched(self.entered(), AT_ONCE):
            self._run("await_review", entries=[_entry(*each) for each in some])

    def waiting(self) -> dict[Line, int]:
        return {line: self._redis.zcard(f"{KEY_PREFIX}to-review:{line}") for line in LINES}

    def take_seat(self, seat: str, wanted: str | None, skip: str | None) -> list[str]:
        """The job that the seat now holds, then the next in line; fewer if there are none."""
        ids: list[str] = self._run(
            "take_seat",
            seat=seat,
            wanted=wanted or "",
            skip=skip or "",
            held_seconds=HELD_SECONDS,
            fresh_seconds=_FRESH_SECONDS,
            skipped_seconds=_SKIPPED_SECONDS,
        )
        return ids

    def leave_seat(self, seat: str) -> None:
        self._run("leave_seat", seat=seat)

    def mark_labelled(self, job: Job) -> None:
        self._store.put((Place.AUDITED if job.is_audit else Place.LABELLED) + job.id, b"")

    def score(self, job: Job) -> None:
        """Count an audited job for or against its model's precision."""
        score = "uncounted"
        if job.label and job.verdict and job.model_decision == "accept":
            score = f"{job.model}:{'right' if job.label.brand == job.verdict.brand else 'wrong'}"
        self._run("score_audit", id=job.id, score=score)

    def unscored(self, ids: Sequence[str]) -> list[str]:
        scores = self._redis.hmget(f"{KEY_PREFIX}audited", ids)
        return [job_id for job_id, score in zip(ids, scores, strict=True) if not score]

    def audit_score(self, model: str) -> tuple[int, int]:
        """How many of its audited accepts were right, and how many wrong."""
        sets = f"{KEY_PREFIX}audit:{model}"
        return self._redis.scard(f"{sets}:right"), self._redis.scard(f"{sets}:wrong")

    def forget(self, job_id: str) -> None:
        self.leave(job_id)
        self._run("score_audit", id=job_id, score="")
        for place in (Place.LABELLED, Place.AUDITED):
            self._store.delete(place + job_id)


def _entry(line: str, job_id: str, at: datetime) -> dict[str, str]:
    return {"line": line, "id": job_id, "at": str(at.timestamp())}
