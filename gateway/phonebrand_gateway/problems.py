"""Every error is an RFC 9457 problem document, with a `code` for programs."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from phonebrand.errors import PhotoError
from phonebrand_shared import metrics
from phonebrand_shared.connection import OUTAGES
from phonebrand_shared.refusals import Conflict, Refusal

_MEDIA_TYPE = "application/problem+json"
_PHOTO_STATUS = {
    "photo_missing": 409, "file_too_large": 413, "too_many_pixels": 413, "not_an_image": 415,
}  # fmt: skip

log = logging.getLogger(__name__)


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {
        "description": description,
        "content": {_MEDIA_TYPE: {"schema": ProblemDocument.model_json_schema()}},
    }
    for status, description in (("4XX", "The request was refused"), ("503", "Try again"))
}


class Problem(Exception):
    def __init__(
        self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
    ) -> None:
        title = HTTPStatus(status).phrase
        self.document = ProblemDocument(title=title, status=status, detail=detail, code=code)
        self.headers = headers


def answer_errors_as_problems(app: FastAPI) -> None:
    for kind in (
        Problem, PhotoError, Refusal, RequestValidationError, HTTPException,
        ClientDisconnect, *OUTAGES, Exception,
    ):  # fmt: skip
        app.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> Response:
    problem = _as_problem(error)
    document = problem.document
    body = json.dumps(document.model_dump())  # in ASCII, since a detail may echo any text
    return Response(body, document.status, problem.headers, _MEDIA_TYPE)


def _as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case PhotoError():
            return Problem(_PHOTO_STATUS.get(error.code, 422), error.code, error.message)
        case Refusal():
            return Problem(409 if isinstance(error, Conflict) else 422, error.code, str(error))
        case RequestValidationError():
            faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
            return Problem(400, "invalid_request", "; ".join(faults))
        case HTTPException(status_code=400):
            return Problem(400, "invalid_request", error.detail)
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return Problem(error.status_code, code, error.detail, error.headers)
        case ClientDisconnect():
            return Problem(400, "invalid_request", "The upload was broken off.")
    if isinstance(error, OUTAGES):
        log.warning("A request met an outage: %s", error)
        metrics.TURNED_AWAY.labels("unavailable").inc()
        detail = "Redis or the object store is away. Repeat the request with its Idempotency-Key."
        return Problem(503, "unavailable", detail, {"Retry-After": "1"})
    return Problem(500, "internal_error", "The gateway's log has the cause.")
