"""What lets one job be followed through the logs of a fleet: `job_ids` on each of its lines."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from phonebrand_shared.job import Job

_in_hand: ContextVar[Sequence[str]] = ContextVar("job_ids", default=())

log = logging.getLogger(__name__)


@contextmanager
def about(job_ids: Sequence[str]) -> Iterator[None]:
    """Marks whatever this thread logs, including a stage, which knows nothing of jobs."""
    token = _in_hand.set(job_ids)
    try:
        yield
    finally:
        _in_hand.reset(token)


def add_job_ids(record: logging.LogRecord) -> bool:
    if job_ids := _in_hand.get():
        record.__dict__.setdefault("job_ids", job_ids)
    return True


def log_finished(job: Job) -> None:
    """Without its file's name, reference or lettering, any of which may hold an IMEI."""
    fields = job.model_dump(include={"status", "kiosk", "lane", "batch", "model"})
    if job.verdict:
        fields |= job.verdict.model_dump(include={"decision", "brand", "confidence"})
    if job.error:
        fields["error"] = job.error.code
    log.info("A job finished", extra={"job_ids": [job.id], **fields})
