"""Starting, steering and reading batches."""

import re
import uuid
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from phonebrand_gateway import exports, uploads
from phonebrand_gateway.auth import Admin, allowing
from phonebrand_gateway.context import Context, Gateway
from phonebrand_gateway.jobs import IdempotencyKey
from phonebrand_gateway.problems import Problem
from phonebrand_shared.batches import control
from phonebrand_shared.batches.record import (
    BATCH_ID_PATTERN,
    ID_LENGTH,
    Action,
    BatchList,
    BatchProgress,
    BatchRequest,
    StoredBatch,
)
from phonebrand_shared.job import id_from
from phonebrand_shared.review import desk
from phonebrand_shared.review.record import MOST_FROM_A_BATCH, Queued

router = APIRouter(prefix="/v1/batches", tags=["batches"])


def _named_batch(batch_id: str, gateway: Gateway) -> StoredBatch:
    if re.fullmatch(BATCH_ID_PATTERN, batch_id) and (batch := gateway.fleet.batches.get(batch_id)):
        return batch
    raise Problem(404, "batch_not_found", "There is no such batch.")


class NewBatch:
    """The admin who asks for one, and the id that it gets."""

    def __init__(self, caller: Admin, idempotency_key: IdempotencyKey = None) -> None:
        self.owner = caller.name
        self.id = id_from("batch", caller.name, idempotency_key or uuid.uuid4().hex)[:ID_LENGTH]


Named = Annotated[StoredBatch, Depends(_named_batch)]
New = Annotated[NewBatch, Depends()]
Model = Annotated[str | None, Query(max_length=64, description="The serving one by default")]
_ADMINS, _READERS = [allowing()], [allowing("reviewer")]


@router.post("", status_code=202)
def create(request: BatchRequest, response: Response, gateway: Gateway, new: New) -> BatchProgress:
    """Run every photo under a prefix of the store. Or, with `upload`, add photos and `start`."""
    batch = control.create(gateway.fleet, new.id, new.owner, request, gateway.bundle)
    return _acknowledged(gateway, batch, response)


@router.get("", dependencies=_READERS)
def latest(gateway: Gateway, limit: Annotated[int, Query(ge=1, le=500)] = 20) -> BatchList:
    """The batches that changed last, newest first."""
    fleet = gateway.fleet
    found = filter(None, fleet.at_once(fleet.batches.get, fleet.batches.latest_ids(limit)))
    newest_first = sorted(found, key=lambda batch: batch.created_at, reverse=True)
    return BatchList(batches=[control.progress(fleet, batch) for batch in newest_first])


@router.get("/{batch_id}", dependencies=_READERS)
def fetch(gateway: Gateway, batch: Named) -> BatchProgress:
    """Its progress, with an estimate."""
    return control.progress(gateway.fleet, batch)


@router.get(
    "/{batch_id}/results",
    dependencies=_READERS,
    response_class=StreamingResponse,
    responses={200: {"content": {kind: {} for kind in exports.MEDIA_TYPES.values()}}},
)
def results(
    request: Request,
    gateway: Gateway,
    batch: Named,
    form: Annotated[Literal["jsonl", "csv"] | None, Query(alias="format")] = None,
) -> StreamingResponse:
    """A line for each job, finished or not. JSON Lines, unless `format` or `Accept` says CSV."""
    form = form or ("csv" if "text/csv" in request.headers.get("Accept", "") else "jsonl")
    lines = exports.as_csv if form == "csv" else exports.as_json_lines
    return StreamingResponse(
        lines(control.jobs(gateway.fleet, batch)),
        media_type=exports.MEDIA_TYPES[form],
        headers={"Content-Disposition": f'attachment; filename="{batch.id}.{form}"'},
    )


@router.post(
    "/{batch_id}/photos", status_code=204, dependencies=_ADMINS, openapi_extra=uploads.DOCUMENTED
)
async def add_photo(
    request: Request,
    gateway: Gateway,
    batch: Named,
    file: Annotated[str, Query(max_length=900, description="Its path within the batch")],
) -> None:
    """Add a photo to a batch that is `uploading`."""
    async with uploads.received_photo(request) as upload:
        await run_in_threadpool(control.add_photo, gateway.fleet, batch, file, upload.file)


@router.post("/{batch_id}/retry", status_code=202)
def retry(
    new: New, response: Response, gateway: Gateway, batch: Named, model: Model = None
) -> BatchProgress:
    """A new batch of a finished one's failed jobs."""
    again = control.repeat(gateway.fleet, new.id, batch, "retry", gateway.bundle, model)
    return _acknowledged(gateway, again, response)


@router.post("/{batch_id}/rerun", status_code=202)
def rerun(
    new: New, response: Response, gateway: Gateway, batch: Named, model: Model = None
) -> BatchProgress:
    """A new batch of the same photos, under the model that is serving now, or a named one."""
    again = control.repeat(gateway.fleet, new.id, batch, "rerun", gateway.bundle, model)
    return _acknowledged(gateway, again, response)


@router.post("/{batch_id}/review", dependencies=_ADMINS)
def review(
    gateway: Gateway, batch: Named, limit: Annotated[int, Query(ge=1, le=MOST_FROM_A_BATCH)] = 100
) -> Queued:
    """Let up to `limit` of its unsure photos wait for a reviewer, behind all others."""
    return Queued(queued=desk.enter_batch(gateway.fleet, batch, limit))


@router.post("/{batch_id}/{action}", dependencies=_ADMINS)
def act(gateway: Gateway, batch: Named, action: Action) -> BatchProgress:
    """Start an uploaded batch, or pause, resume or cancel one."""
    return control.progress(gateway.fleet, control.act(gateway.fleet, batch, action))


def _acknowledged(gateway: Context, batch: StoredBatch, response: Response) -> BatchProgress:
    response.headers["Location"] = f"{router.prefix}/{batch.id}"
    return control.progress(gateway.fleet, batch)
