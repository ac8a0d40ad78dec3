"""What the fleet is doing now."""

from pydantic import Field

from phonebrand.verdict import Record
from phonebrand_shared.job import Lane


class QueueStatus(Record):
    queue: str = Field(description="A stage, or `backlog` for bulk jobs not yet fed in")
    lane: Lane
    depth: int = Field(description="Jobs waiting")
    oldest_age_seconds: float


class FleetStatus(Record):
    model: str
    workers: dict[str, int] = Field(description="Loaded workers for each stage of the route")
    queues: list[QueueStatus]
    delayed: int = Field(description="Jobs that met a passing fault, and wait for their next try")
    open_batches: int
    undelivered_events: int = Field(description="Those that webhooks have not yet taken")
