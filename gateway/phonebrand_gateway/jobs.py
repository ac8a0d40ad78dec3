"""Submitting, fetching, listing, retrying, cancelling and erasing jobs."""

import hashlib
import uuid
from datetime import UTC, datetime
from typing import IO, Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from phonebrand.photo import check_header
from phonebrand.verdict import Record
from phonebrand_gateway import uploads
from phonebrand_gateway.auth import Admin, JobReader, Submitter
from phonebrand_gateway.context import Context, Gateway
from phonebrand_gateway.limits import is_live_queue_full, too_many
from phonebrand_gateway.lookup import find_job, unerased
from phonebrand_gateway.waiting import WaitSeconds
from phonebrand_shared import erasure, retries
from phonebrand_shared.job import LONGEST_NAME, Job, JobPage, JobQuery, Lane, Until, id_from

IdempotencyKey = Annotated[str | None, Header(max_length=LONGEST_NAME)]

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class Submission(Record, extra="forbid"):
    lane: Lane = "live"
    thorough: bool = Field(default=False, description="Read the lettering of a sure bulk photo too")
    reference: str | None = Field(default=None, max_length=LONGEST_NAME)
    file: str | None = Field(default=None, max_length=LONGEST_NAME, description="A file name")
    kiosk: str | None = Field(default=None, max_length=LONGEST_NAME, description="For admins")


@router.post(
    "",
    status_code=202,
    response_description="Accepted: the job will end as one result or one failure",
    responses={200: {"model": Job, "description": "Finished"}},
    openapi_extra=uploads.DOCUMENTED,
)
async def submit(
    request: Request,
    response: Response,
    gateway: Gateway,
    caller: Submitter,
    wait: WaitSeconds,
    submission: Annotated[Submission, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Submit one photo. The same `Idempotency-Key` returns the same job."""
    kiosk = caller.acting_for(submission.kiosk)
    async with uploads.received_photo(request) as upload:
        name = submission.file or (upload.filename or "")[-LONGEST_NAME:] or None
        submission = submission.model_copy(update={"kiosk": kiosk, "file": name})
        job = await run_in_threadpool(_accept, gateway, submission, upload.file, idempotency_key)
    return _acknowledged(await gateway.finishes.wait(job, wait), response)


@router.get("/{job_id}")
async def fetch(
    job_id: str, gateway: Gateway, caller: JobReader, wait: WaitSeconds, until: Until = "finished"
) -> Job:
    """One job, however old. With `until=reviewed`, a wait lasts until a `review` is answered."""
    job = await run_in_threadpool(find_job, gateway, caller, job_id)
    return unerased(await gateway.finishes.wait(job, wait, until))


@router.get("")
def search(gateway: Gateway, caller: JobReader, query: Annotated[JobQuery, Query()]) -> JobPage:
    """Recent jobs, newest first. A kiosk sees its own."""
    if caller.role == "kiosk":
        query = query.model_copy(update={"kiosk": caller.acting_for(query.kiosk)})
    return gateway.fleet.search(query)


@router.post("/{job_id}/retry", status_code=202, responses={200: {"model": Job}})
def retry(job_id: str, response: Response, gateway: Gateway, caller: Submitter) -> Job:
    """Try a failed or cancelled job again, as a new job. Asking twice gives the same one."""
    job = unerased(find_job(gateway, caller, job_id))
    _check_room(gateway, job.lane, job.retry_id)
    return _acknowledged(retries.retry(gateway.fleet, job, gateway.bundle.version), response)


@router.post("/{job_id}/cancel")
def cancel(job_id: str, gateway: Gateway, caller: Submitter) -> Job:
    """Cancel a job. One that has finished stays as it is."""
    job = find_job(gateway, caller, job_id)
    return unerased(job if job.is_finished else gateway.fleet.cancel([job])[0])


@router.delete("/{job_id}", status_code=204)
def erase(job_id: str, gateway: Gateway, caller: Admin) -> None:
    """Erase the job, its retries, and every copy of its photo and result that the fleet made."""
    erasure.erase(gateway.fleet, find_job(gateway, caller, job_id))


def _accept(gateway: Context, submission: Submission, photo: IO[bytes], key: str | None) -> Job:
    check_header(photo)
    photo.seek(0)
    job = Job(
        **submission.model_dump(exclude={"thorough"}),
        id=id_from(submission.kiosk, key or uuid.uuid4().hex),
        thorough=submission.thorough or submission.lane == "live",  # money depends on a live one
        model=gateway.bundle.version,
        sha256=hashlib.file_digest(photo, "sha256").hexdigest(),  # type: ignore[call-overload]
        created_at=datetime.now(UTC),
    )
    _check_room(gateway, job.lane, job.id)
    return gateway.fleet.accept(job, photo, may_repeat=bool(key))


def _check_room(gateway: Context, lane: Lane, job_id: str) -> None:
    """A repeated request adds nothing, and must still get its job."""
    if lane == "live" and is_live_queue_full(gateway.fleet) and not gateway.fleet.find(job_id):
        raise too_many("queue_full", "Too many live photos are waiting.", 2)


def _acknowledged(job: Job, response: Response) -> Job:
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    response.status_code = 200 if job.is_finished else 202
    return unerased(job)
