"""The record of one submitted photo, and the ways to ask about many."""

from datetime import UTC, datetime
from typing import Literal, Self, get_args

from pydantic import AwareDatetime, Field

from phonebrand.verdict import Decision, Failure, Record, Result, Verdict

Lane = Literal["live", "bulk"]
Status = Literal["queued", "running", "done", "failed", "cancelled"]
LANES: tuple[Lane, ...] = get_args(Lane)
ID_PATTERN = r"^[0-9a-f]{32}$"


class Job(Result):
    format: Literal[1] = 1
    id: str
    status: Status = "queued"
    kiosk: str
    reference: str | None = Field(default=None, description="The caller's own; retakes share it")
    lane: Lane
    thorough: bool = Field(description="Whether lettering is read even where the picture is sure")
    model: str = Field(description="The model version that the job is pinned to")
    sha256: str = Field(description="The checksum of the photo")
    final_brand: str | None = Field(default=None, description="The brand of an accepted verdict")
    created_at: datetime
    finished_at: datetime | None = None

    @property
    def is_finished(self) -> bool:
        return self.status not in ("queued", "running")

    def ended_with(self, outcome: Verdict | Failure) -> Self:
        fields: dict[str, object]
        if isinstance(outcome, Failure):
            fields = {"status": "failed", "error": outcome}
        else:
            final_brand = outcome.brand if outcome.decision == "accept" else None
            fields = {"status": "done", "verdict": outcome, "final_brand": final_brand}
        return self.model_copy(update=fields | {"finished_at": datetime.now(UTC)})

    def facets(self) -> dict[str, str]:
        """The values that a listing can filter by."""
        values = self.model_dump(include={"status", "kiosk", "reference", "model"})
        if self.verdict:
            values |= {"brand": self.verdict.brand, "decision": self.verdict.decision}
        return {name: value for name, value in values.items() if value is not None}


class JobQuery(Record, extra="forbid"):
    status: Status | None = None
    kiosk: str | None = None
    reference: str | None = None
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
