"""Requests to the gateway, repeated through passing faults."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import tenacity

from phonebrand.errors import PhonebrandError, PhotoError
from phonebrand_shared.settings import Settings
from phonebrand_shared.tls import trust

LONGEST_POLL = 20
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_PASSING = (None, 408, 429, 502, 503, 504)
_TRIES_IN_SILENCE = 5

log = logging.getLogger(__name__)


class GatewayError(PhonebrandError):
    """The gateway refused a request or, where `status` is None, could not be reached."""

    def __init__(self, message: str, code: str, status: int | None, retry_after: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.retry_after = retry_after


class Transport:
    def __init__(self, settings: Settings, patience: float) -> None:
        secret = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        if not (secret.isascii() and secret.isprintable()):
            raise PhonebrandError("The API key holds characters that no key has.")
        self.patience = patience
        self.http = httpx.Client(
            base_url=str(settings.url),
            headers={"Authorization": f"Bearer {secret}"} if secret else {},
            verify=trust(settings) if settings.ca_file else True,
            trust_env=settings.url.host not in _LOOPBACK,  # or a proxy would be sent the key
            timeout=httpx.Timeout(LONGEST_POLL + 20, connect=5),
        )

    def request(self, method: str, path: str, **options: Any) -> bytes:
        backoff = tenacity.wait_random_exponential(0.2, max=5)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, GatewayError) and error.status in _PASSING
            ),
            wait=lambda call: max(backoff(call), _fault(call).retry_after),
            stop=lambda call: (call.seconds_since_start or 0) >= self.patience,
            before_sleep=_explain_a_long_wait,
            reraise=True,
        )
        return retrying(self.request_once, method, path, **options)

    def request_once(self, method: str, path: str, **options: Any) -> bytes:
        return b"".join(self.stream(method, path, **options))

    def stream(self, method: str, path: str, **options: Any) -> Iterator[bytes]:
        try:
            with self.http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise _refusal(response)
                yield from response.iter_bytes()
        except httpx.TransportError as error:
            message = f"No gateway answers at {self.http.base_url} ({error})."
            raise GatewayError(message, "unreachable", None) from None


def idempotent(key: str | None = None) -> dict[str, str]:
    """There is always a key, so that repeating a request cannot do its work twice."""
    return {"Idempotency-Key": key or uuid.uuid4().hex}


@contextmanager
def refusing_photos() -> Iterator[None]:
    try:
        yield
    except GatewayError as error:
        if error.status in (413, 415, 422):
            raise PhotoError(error.code, str(error)) from None
        raise


def _fault(call: tenacity.RetryCallState) -> GatewayError:
    fault = call.outcome and call.outcome.exception()
    assert isinstance(fault, GatewayError)
    return fault


def _explain_a_long_wait(call: tenacity.RetryCallState) -> None:
    if call.attempt_number == _TRIES_IN_SILENCE:
        log.warning("Still trying: %s", _fault(call))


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
