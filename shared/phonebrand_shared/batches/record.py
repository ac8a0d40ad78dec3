"""A batch's record. Its jobs' ids are its own id and their number, so none has to be stored."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from phonebrand.verdict import Failure, Record
from phonebrand_shared.job import LONGEST_NAME, Job

BatchStatus = Literal["uploading", "running", "paused", "done", "cancelled", "failed"]
Action = Literal["start", "pause", "resume", "cancel"]
Repeat = Literal["retry", "rerun"]  # of the failed photos, or of all
ID_LENGTH = 24
BATCH_ID_PATTERN = rf"^[0-9a-f]{{{ID_LENGTH}}}$"
UNMARKED = "\0"
MARKS = {"accept": "a", "review": "r", "retake": "t", "failed": "f", "cancelled": "c"}


def job_id(batch_id: str, number: int) -> str:
    return f"{batch_id}{number:08x}"


def number_of(batch_job_id: str) -> int:
    return int(batch_job_id[ID_LENGTH:], 16)


def mark_of(finished: Job) -> str:
    return MARKS[finished.verdict.decision if finished.verdict else finished.status]


class Counts(Record):
    accept: int = 0
    review: int = 0
    retake: int = 0
    failed: int = 0
    cancelled: int = 0

    @property
    def finished(self) -> int:
        return sum(count for _, count in self)

    def plus(self, marks: str) -> Self:
        return self.model_copy(
            update={name: count + marks.count(MARKS[name]) for name, count in self}
        )


class BatchRequest(Record, extra="forbid"):
    prefix: str | None = Field(default=None, max_length=1024, description="Of keys in the store")
    bucket: str | None = Field(default=None, max_length=63, description="The fleet's by default")
    upload: bool = Field(default=False, description="In place of a prefix: the photos will follow")
    model: str | None = Field(default=None, max_length=64, description="The serving one by default")
    thorough: bool = False
    reference: str | None = Field(default=None, max_length=LONGEST_NAME)


class Batch(Record):
    format: Literal[1] = 1
    id: str
    status: BatchStatus
    bucket: str
    prefix: str
    kiosk: str = Field(description="The name of the key that started it")
    reference: str | None = None
    model: str
    thorough: bool
    rerun_of: str | None = None
    retry_of: str | None = None
    total: int = Field(default=0, description="Photos found; it grows until `is_listed`")
    skipped: int = Field(default=0, description="Objects under the prefix that are not photos")
    is_listed: bool = False
    counts: Counts = Field(default=Counts(), description="How its finished jobs ended")
    error: Failure | None = Field(default=None, description="Why the prefix could not be listed")
    created_at: datetime
    finished_at: datetime | None = None


class BatchProgress(Batch):
    finished: int
    photos_per_second: float | None = Field(description="Since it last started or resumed")
    seconds_left: float | None


class BatchList(Record):
    batches: list[BatchProgress]


class StoredBatch(Batch):
    """Its `counts` cover whole pages of the manifest, from the first on. Redis has the rest."""

    revision: int = 1
    stages: list[str]  # of its route, in order
    resumed_at: datetime
    finished_before_resuming: int = 0
