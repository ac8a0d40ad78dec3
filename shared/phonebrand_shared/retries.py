"""A retry is a new job, linked to the old one, whose own outcome stays as it is."""

import io
from datetime import UTC, datetime

from phonebrand.errors import PhotoError
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.refusals import Conflict


def retry(fleet: Fleet, job: Job, model: str) -> Job:
    """A job has one retry, so asking again gives the same one. That can be retried in its turn."""
    if job.status not in ("failed", "cancelled"):
        raise Conflict("nothing_to_retry", f"The job is {job.status}.")
    try:
        photo = None if job.source else io.BytesIO(fleet.archive.photo(job))
    except PhotoError as error:
        raise Conflict(error.code, error.message) from None
    again = Job(
        **job.model_dump(
            include={"file", "kiosk", "reference", "lane", "thorough", "source", "dropped_at"}
        ),
        id=job.retry_id,
        retry_of=job.id,
        rerun_of=job.rerun_of,
        model=model,
        sha256=job.sha256 if photo else None,
        created_at=datetime.now(UTC),
    )
    return fleet.accept(again, photo, may_repeat=True)
