"""The record of one submitted photo, and the ways to ask about many."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Literal, Self, get_args

from pydantic import AwareDatetime, Field

from phonebrand.verdict import Decision, Failure, Record, Result, Verdict

Lane = Literal["live", "bulk"]
Status = Literal["queued", "running", "done", "failed", "cancelled"]
Until = Literal["finished", "reviewed"]
LANES: tuple[Lane, ...] = get_args(Lane)
ID_PATTERN = r"^[0-9a-f]{32}$"
LONGEST_NAME = 255


def id_from(*parts: str | None) -> str:
    """The same parts give the same id, which is what makes a repeated request harmless."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


class Source(Record):
    bucket: str
    key: str


class Label(Record):
    """A reviewer's answer."""

    brand: str | None = Field(description="Null if the photo shows no brand, and needs a retake")
    reviewer: str
    at: datetime


class StepTime(Record):
    stage: str
    waited: float = Field(description="Seconds in the queue")
    worked: float = Field(description="Seconds with a worker; bulk photos share theirs")


class Job(Result):
    format: Literal[1] = 1
    id: str
    status: Status = "queued"
    kiosk: str
    reference: str | None = Field(default=None, description="The caller's own; retakes share it")
    batch: str | None = None
    retry_of: str | None = Field(default=None, description="The job that this one tries again")
    rerun_of: str | None = Field(default=None, description="The job that another model answered")
    lane: Lane
    thorough: bool = Field(description="Whether lettering is read even where the picture is sure")
    model: str = Field(description="The model version that the job is pinned to")
    source: Source | None = Field(default=None, description="Where a batch's photo is read from")
    sha256: str | None = Field(default=None, description="The photo's checksum, once it is read")
    final_brand: str | None = Field(
        default=None, description="A reviewer's answer, or else the brand of an accepted verdict"
    )
    label: Label | None = None
    revision: int = Field(default=0, description="How many times `label` has changed")
    hold: str | None = Field(default=None, description="What turned its `accept` into `review`")
    is_audit: bool = Field(default=False, description="Whether it is in the audit sample")
    steps: list[StepTime] = Field(default=[], description="Its way along the route, once finished")
    dropped_at: datetime | None = Field(default=None, description="When the incoming bucket got it")
    created_at: datetime
    finished_at: datetime | None = None
    is_erased: bool = Field(default=False, exclude_if=lambda value: not value)

    @property
    def is_finished(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def is_unsure(self) -> bool:
        """Its `final_brand` waits for a reviewer."""
        return self.verdict is not None and self.verdict.decision == "review" and not self.label

    @property
    def wants_label(self) -> bool:
        return not (self.label or self.rerun_of) and (self.is_unsure or self.is_audit)

    @property
    def model_decision(self) -> Decision | None:
        """As the model made it, before any hold."""
        return "accept" if self.hold else self.verdict.decision if self.verdict else None

    @property
    def retry_id(self) -> str:
        return id_from("retry", "of", self.id)

    def is_past(self, until: Until) -> bool:
        return self.is_finished and not (until == "reviewed" and self.is_unsure)

    def having(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def ended_with(self, outcome: Verdict | Failure) -> Self:
        now = datetime.now(UTC)
        if isinstance(outcome, Failure):
            return self.having(status="failed", error=outcome, finished_at=now)
        brand = _accepted_brand(outcome)
        return self.having(status="done", verdict=outcome, final_brand=brand, finished_at=now)

    def held(self, hold: str) -> Self:
        assert self.verdict
        verdict = self.verdict.model_copy(update={"decision": "review", "reason": "held"})
        return self.having(verdict=verdict, final_brand=None, hold=hold)

    def labelled(self, label: Label | None) -> Self:
        assert self.verdict
        brand = label.brand if label else _accepted_brand(self.verdict)
        return self.having(label=label, final_brand=brand, revision=self.revision + 1)

    def cancelled(self, at: datetime | None = None) -> Self:
        return self.having(status="cancelled", finished_at=at or datetime.now(UTC))

    def tombstone(self) -> Job:
        """What stands in an erased job's place: nothing that came from the photo or its sender."""
        links = {"id", "batch", "retry_of", "rerun_of"}
        kept = links | {"kiosk", "lane", "thorough", "model", "created_at"}
        return Job(**self.model_dump(include=kept), is_erased=True).cancelled()

    def facets(self) -> dict[str, str]:
        """The values that a listing can filter by."""
        values = self.model_dump(include={"status", "kiosk", "reference", "batch", "model"})
        if self.verdict:
            values |= {"brand": self.verdict.brand, "decision": self.verdict.decision}
        return {name: value for name, value in values.items() if value is not None}


def _accepted_brand(verdict: Verdict) -> str | None:
    return verdict.brand if verdict.decision == "accept" else None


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
