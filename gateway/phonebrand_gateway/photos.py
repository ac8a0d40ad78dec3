"""A job's photo: a blanked preview for those who may see the job, and the original for admins."""

import asyncio
import time

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from phonebrand_gateway.auth import Admin, JobReader
from phonebrand_gateway.context import Gateway
from phonebrand_gateway.lookup import find_job, unerased
from phonebrand_gateway.problems import Problem
from phonebrand_shared.previews import DRAWN_BY, Preview, Previews
from phonebrand_shared.refusals import Conflict

_PATIENCE_SECONDS = 20
_POLL_SECONDS = 0.05
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["jobs"])


@router.get("/preview", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
async def preview(job_id: str, gateway: Gateway, caller: JobReader) -> Response:
    """A small JPEG without metadata, with serial numbers and barcodes blanked.

    It is the verdict's `region`, or else the whole photo. `Photo-Region` gives its left, top, right
    and bottom, in the pixels that the verdict's boxes refer to.
    """
    job = unerased(await run_in_threadpool(find_job, gateway, caller, job_id))
    if not job.is_finished:
        raise Conflict("no_verdict", f"The job is still {job.status}.")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (drawn := await run_in_threadpool(_if_drawn, gateway.fleet.previews, job.id)):
        if time.monotonic() > deadline:
            raise Problem(503, "not_ready", "No worker has drawn the photo yet.")
        await asyncio.sleep(_POLL_SECONDS)
    region = {"Photo-Region": ",".join(map(str, drawn.region))}
    return Response(drawn.jpeg, media_type="image/jpeg", headers=_PRIVATE | region)


@router.get(
    "/original",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def original(job_id: str, gateway: Gateway, caller: Admin) -> Response:
    """The file as it was sent, with its metadata."""
    photo = gateway.fleet.archive.recognised_photo(unerased(find_job(gateway, caller, job_id)))
    return Response(photo, media_type="application/octet-stream", headers=_PRIVATE)


def _if_drawn(previews: Previews, job_id: str) -> Preview | None:
    if drawn := previews.get(job_id):
        return drawn
    previews.check(job_id)
    if not previews.can_be_drawn():
        raise Problem(503, "not_ready", f"Photos are drawn by {DRAWN_BY} workers, and none runs.")
    previews.prepare([job_id])
    return None
