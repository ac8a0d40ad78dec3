"""Receives a photo, as the body or as a form, within the size limit."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import Any

from fastapi import Request
from starlette.datastructures import UploadFile

from phonebrand.files import check_length
from phonebrand_gateway.bodies import limit_by
from phonebrand_gateway.problems import Problem

_FORM_OVERHEAD = 64_000
_IN_MEMORY = 8_000_000

_BINARY = {"type": "string", "format": "binary"}
DOCUMENTED: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {"type": "object", "properties": {"file": _BINARY}, "required": ["file"]}
            },
            "application/octet-stream": {"schema": _BINARY},
        },
    }
}


@asynccontextmanager
async def received_photo(request: Request) -> AsyncIterator[UploadFile]:
    limit_by(request, lambda length: check_length(length - _FORM_OVERHEAD))
    if request.headers.get("Content-Type", "").lower().startswith("multipart/form-data"):
        async with request.form(max_files=1, max_fields=16) as form:
            values = [value for _, value in form.multi_items()]
            if len(values) != 1 or not isinstance(values[0], UploadFile):
                detail = "A form holds one file and nothing else. Other values go in the query."
                raise Problem(400, "invalid_request", detail)
            yield values[0]
    else:
        with SpooledTemporaryFile(_IN_MEMORY) as file:
            upload = UploadFile(file)  # type: ignore[arg-type]
            async for chunk in request.stream():
                await upload.write(chunk)
            yield upload
