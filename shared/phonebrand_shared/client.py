"""A typed client for the gateway."""

import math
import os
import re
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import httpx
import tenacity

from phonebrand.errors import PhonebrandError, PhotoError
from phonebrand.files import display_name, read_photo
from phonebrand_shared.job import ID_PATTERN, Job, JobPage, JobQuery, Lane
from phonebrand_shared.settings import Settings
from phonebrand_shared.status import FleetStatus

_LONGEST_POLL = 20
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_PASSING = (None, 429, 502, 503, 504)


class GatewayError(PhonebrandError):
    """The gateway refused a request or, where `status` is None, could not be reached."""

    def __init__(self, message: str, code: str, status: int | None, retry_after: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.retry_after = retry_after


class Client:
    """`url` and `api_key` default to PHONEBRAND_URL and PHONEBRAND_API_KEY.

    A request that meets a passing fault is repeated for up to `patience` seconds.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, patience: float = 60
    ) -> None:
        settings = Settings.load(url=url, api_key=api_key)
        secret = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        if not (secret.isascii() and secret.isprintable()):
            raise PhonebrandError("The API key holds characters that no key has.")
        self.patience = patience
        self._http = httpx.Client(
            base_url=str(settings.url),
            headers={"Authorization": f"Bearer {secret}"} if secret else {},
            trust_env=settings.url.host not in _LOOPBACK,  # or a proxy would be sent the key
            timeout=httpx.Timeout(_LONGEST_POLL + 20, connect=5),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def submit(
        self,
        photo: str | os.PathLike[str] | bytes,
        *,
        lane: Lane = "live",
        thorough: bool = False,
        reference: str | None = None,
        idempotency_key: str | None = None,
        wait: int = 0,
    ) -> Job:
        """The job, finished if `wait` seconds were enough. A refused photo raises `PhotoError`."""
        query: dict[str, object] = {"lane": lane, "thorough": thorough}
        if reference is not None:
            query["reference"] = display_name(reference)
        if not isinstance(photo, bytes):
            query["file"] = display_name(Path(photo).name)
            photo = read_photo(photo)
        # There is always a key, so that repeating the request cannot make a second job.
        headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex} | _prefer(wait)
        try:
            answer = self._request("POST", "v1/jobs", params=query, content=photo, headers=headers)
        except GatewayError as error:
            if error.status in (413, 415, 422):
                raise PhotoError(error.code, str(error)) from None
            raise
        return Job.model_validate_json(answer)

    def get(self, job_id: str, *, wait: int = 0) -> Job:
        if not re.fullmatch(ID_PATTERN, job_id):
            raise GatewayError("A job id is 32 hexadecimal digits.", "job_not_found", 404)
        answer = self._request("GET", f"v1/jobs/{job_id}", headers=_prefer(wait))
        return Job.model_validate_json(answer)

    def wait(self, job: Job, timeout: float = math.inf) -> Job:
        """The job once it has finished. Raises `TimeoutError` after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while not job.is_finished:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"Job {job.id} is still {job.status}.")
            job = self.get(job.id, wait=math.ceil(min(left, _LONGEST_POLL)))
        return job

    def jobs(self, query: JobQuery | None = None) -> Iterator[Job]:
        """Every recent job that matches, newest first."""
        params = (query or JobQuery()).model_dump(mode="json", exclude_none=True)
        while True:
            page = JobPage.model_validate_json(self._request("GET", "v1/jobs", params=params))
            yield from page.jobs
            if page.next_cursor is None:
                return
            params["cursor"] = page.next_cursor

    def status(self) -> FleetStatus:
        return FleetStatus.model_validate_json(self._request("GET", "v1/status"))

    def ping(self) -> None:
        """Raise at once, without the usual patience, if there is no gateway."""
        self._request_once("GET", "healthz")

    def _request(self, method: str, path: str, **options: Any) -> bytes:
        backoff = tenacity.wait_random_exponential(0.2, max=5)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, GatewayError) and error.status in _PASSING
            ),
            wait=lambda call: max(backoff(call), call.outcome.exception().retry_after),  # type: ignore[union-attr]
            stop=tenacity.stop_after_delay(self.patience),
            reraise=True,
        )
        return retrying(self._request_once, method, path, **options)

    def _request_once(self, method: str, path: str, **options: Any) -> bytes:
        try:
            response = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            message = f"No gateway answers at {self._http.base_url} ({error})."
            raise GatewayError(message, "unreachable", None) from None
        if not response.is_success:
            raise _refusal(response)
        return response.content


def _prefer(wait: int) -> dict[str, str]:
    return {"Prefer": f"wait={min(wait, _LONGEST_POLL)}"} if wait else {}


def _refusal(response: httpx.Response) -> GatewayError:
    is_problem = response.headers.get("Content-Type") == "application/problem+json"
    problem = response.json() if is_problem else {}
    retry_after = response.headers.get("Retry-After", "")
    return GatewayError(
        problem.get("detail", f"{response.url} answered {response.status_code}."),
        problem.get("code", "http_error"),
        response.status_code,
        int(retry_after) if retry_after.isdigit() else 0,
    )
