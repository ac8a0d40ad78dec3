"""Bounds every request's body in size and time. FastAPI would read any JSON, before the key."""

import asyncio
from collections.abc import Callable, Mapping

from fastapi import Request
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phonebrand_gateway.problems import Problem

MAX_JSON_BYTES = 64_000
SILENT_SECONDS = 20
_CHECK = "phonebrand.check_length"


class _Refusal(Problem, HTTPException):
    """FastAPI turns any other exception from reading a body into a 400."""

    def __init__(
        self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
    ) -> None:
        HTTPException.__init__(self, status, detail)
        Problem.__init__(self, status, code, detail, headers)


class BodyLimits:
    """Starlette's own limit answers in plain text, where clients expect a problem document."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(
            scope, _limited(scope, receive) if scope["type"] == "http" else receive, send
        )


def limit_by(request: Request, check: Callable[[int], None]) -> None:
    """For a route that takes more than JSON. `check` raises for a length that is too great."""
    request.scope[_CHECK] = check


def _limited(scope: Scope, receive: Receive) -> Receive:
    declared = int(Headers(scope=scope).get("Content-Length", 0))
    received, is_whole = 0, False

    async def receive_within_limits() -> Message:
        nonlocal received, is_whole
        if is_whole:  # a streamed response is listening for its client to leave
            return await receive()
        check = scope.get(_CHECK, _check_json_length)
        check(declared)
        try:
            async with asyncio.timeout(SILENT_SECONDS):
                message = await receive()
        except TimeoutError:
            detail = f"The body stopped after {received} bytes. Is its Content-Length right?"
            raise _Refusal(408, "request_timeout", detail, {"Connection": "close"}) from None
        received += len(message.get("body", b""))
        is_whole = not message.get("more_body")
        check(received)
        return message

    return receive_within_limits


def _check_json_length(length: int) -> None:
    if length > MAX_JSON_BYTES:
        detail = f"A body that is not a photo has at most {MAX_JSON_BYTES // 1000} kB."
        raise _Refusal(413, "body_too_large", detail)
