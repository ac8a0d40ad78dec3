"""Submitting, fetching and listing jobs."""

import hashlib
import json
import re
import uuid
from datetime import UTC, datetime
from typing import IO, Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from phonebrand.photo import check_header
from phonebrand.verdict import Record
from phonebrand_gateway import uploads
from phonebrand_gateway.auth import Caller
from phonebrand_gateway.context import Context, Gateway
from phonebrand_gateway.problems import Problem
from phonebrand_gateway.waiting import WaitSeconds
from phonebrand_shared.job import ID_PATTERN, Job, JobPage, JobQuery, Lane

_LONGEST_NAME = 255

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class Submission(Record, extra="forbid"):
    lane: Lane = "live"
    thorough: bool = Field(default=False, description="Read the lettering of a sure bulk photo too")
    reference: str | None = Field(default=None, max_length=_LONGEST_NAME)
    file: str | None = Field(default=None, max_length=_LONGEST_NAME, description="A file name")
    kiosk: str | None = Field(default=None, max_length=_LONGEST_NAME, description="For admins")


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
    caller: Caller,
    wait: WaitSeconds,
    submission: Annotated[Submission, Query()],
    idempotency_key: Annotated[str | None, Header(max_length=_LONGEST_NAME)] = None,
) -> Job:
    """Submit one photo. The same `Idempotency-Key` returns the same job."""
    kiosk = caller.acting_for(submission.kiosk)
    async with uploads.received_photo(request) as upload:
        name = submission.file or (upload.filename or "")[-_LONGEST_NAME:] or None
        submission = submission.model_copy(update={"kiosk": kiosk, "file": name})
        job = await run_in_threadpool(_accept, gateway, submission, upload.file, idempotency_key)
    job = await gateway.finishes.wait(job, wait)
    response.headers["Location"] = f"{request.url.path}/{job.id}"
    response.status_code = 200 if job.is_finished else 202
    return job


def _accept(gateway: Context, submission: Submission, photo: IO[bytes], key: str | None) -> Job:
    check_header(photo)
    photo.seek(0)
    seed = json.dumps([submission.kiosk, key or uuid.uuid4().hex])
    job = Job(
        **submission.model_dump(exclude={"thorough"}),
        id=hashlib.sha256(seed.encode()).hexdigest()[:32],
        thorough=submission.thorough or submission.lane == "live",  # money depends on a live one
        model=gateway.bundle.version,
        sha256=hashlib.file_digest(photo, "sha256").hexdigest(),  # type: ignore[call-overload]
        created_at=datetime.now(UTC),
    )
    return gateway.fleet.accept(job, photo, may_repeat=bool(key))


@router.get("/{job_id}")
async def fetch(job_id: str, gateway: Gateway, caller: Caller, wait: WaitSeconds) -> Job:
    """One job, however old."""
    is_id = re.fullmatch(ID_PATTERN, job_id)
    job = await run_in_threadpool(gateway.fleet.find, job_id) if is_id else None
    if job is None or not caller.may_act_for(job.kiosk):
        raise Problem(404, "job_not_found", "There is no such job.")
    return await gateway.finishes.wait(job, wait)


@router.get("")
def search(gateway: Gateway, caller: Caller, query: Annotated[JobQuery, Query()]) -> JobPage:
    """Recent jobs, newest first. A kiosk sees its own."""
    if not caller.is_admin:
        query = query.model_copy(update={"kiosk": caller.acting_for(query.kiosk)})
    return gateway.fleet.search(query)
