"""What the review queue tells its callers."""

from typing import Literal, get_args

from pydantic import Field

from phonebrand.verdict import Record
from phonebrand_shared.job import Job

Line = Literal["live", "audit", "bulk"]
LINES: tuple[Line, ...] = get_args(Line)
MOST_FROM_A_BATCH = 1000


class Seat(Record):
    job: Job | None = Field(description="The photo that this seat holds; null if none is free")
    waiting: dict[Line, int] = Field(description="Unanswered photos, held ones included")


class Queued(Record):
    queued: int = Field(description="The batch's photos that now wait for a reviewer")


def line_of(job: Job) -> Line:
    if not job.is_unsure:
        return "audit"
    return "live" if job.lane == "live" else "audit" if job.is_audit else "bulk"
