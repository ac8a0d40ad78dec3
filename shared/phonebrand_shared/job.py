"""The record of one submitted photo, and the ways to ask about many."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Literal, Self, get_args

from pydantic import AwareDatetime, Field

from phonebrand.verdict import Decision, Failure, Record, Result, Verdict

Lane = Literal["live", "bulk"]
Status = Literal["queued", "running", "done", "failed", "cancelled"]
LANES: tuple[Lane, ...] = get_args(Lane)
ID_PATTERN = r"^[0-9a-f]{32}$"
LONGEST_NAME = 255


def id_from(*parts: str | None) -> str:
    """The same parts give the same id, which is what makes a repeated request harmless."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


class Source(Record):
    bucket: str
    key: str


class Job(Result):
    format: Literal[1] = 1
    id: str
    status: Status = "queued"
    kiosk: str
    reference: str | None = Field(default=None, description="The caller's own; retakes share it")
    batch: str | None = None
    retry_of: str | None = Field(default=None, description="The job that this one tries again")
    lane: Lane
    thorough: bool = Field(description="Whether lettering is read even where the picture is sure")
    model: str = Field(description="The model version that the job is pinned to")
    source: Source | None = Field(default=None, description="Where a batch's photo is read from")
    sha256: str | None = Field(default=None, description="The photo's checksum, once it is read")
    final_brand: str | None = Field(default=None, description="The brand of an accepted verdict")
    dropped_at: datetime | None = Field(default=None, description="When the incoming bucket got it")
    created_at: datetime
    finished_at: datetime | None = None
    is_erased: bool = Field(default=False, exclude_if=lambda value: not value)

    @property
    def is_finished(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def retry_id(self) -> str:
        return id_from("retry", "of", self.id)

    def having(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def ended_with(self, outcome: Verdict | Failure) -> Self:
        now = datetime.now(UTC)
        if isinstance(outcome, Failure):
            return self.having(status="failed", error=outcome, finished_at=now)
        final_brand = outcome.brand if outcome.decision == "accept" else None
        return self.having(status="done", verdict=outcome, final_brand=final_brand, finished_at=now)

    def cancelled(self, at: datetime | None = None) -> Self:
        return self.having(status="cancelled", finished_at=at or datetime.now(UTC))

    def tombstone(self) -> "Job":
        """What stands in an erased job's place: nothing that came from the photo or its sender."""
        kept = {"id", "kiosk", "batch", "retry_of", "lane", "thorough", "model", "created_at"}
        return Job(**self.model_dump(include=kept), is_erased=True).cancelled()

    def facets(self) -> dict[str, str]:
        """The values that a listing can filter by."""
        values = self.model_dump(include={"status", "kiosk", "reference", "batch", "model"})
        if self.verdict:
            values |= {"brand": self.verdict.brand, "decision": self.verdict.decision}
        return {name: value for name, value in values.items() if value is not None}


class JobQuery(Record, extra="forbid"):
    status: Status | None = None
    kiosk: str | None = None
    reference: str | None = None
    batch: str | None = None
    model: str | None = None
    brand: str | None = None
    decision: Decision | None = None
    since: AwareDatetime | None = Field(default=None, description="Created at or after this time")
    until: AwareDatetime | None = Field(default=None, description="Created before this time")
    limit: int = Field(default=50, ge=1, le=500)
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{18}:[0-9a-f]{32}$")

    def facets(self) -> dict[str, str]:
        return self.model_dump(exclude={"since", "until", "limit", "cursor"}, exclude_none=True)


class JobPage(Record):
    jobs: list[Job]
    next_cursor: str | None = Field(description="Pass it as `cursor` until it is null")
