"""The client, and its calls about single jobs."""

import math
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from phonebrand.files import display_name, read_photo
from phonebrand_shared.client.batches import Batches
from phonebrand_shared.client.transport import (
    LONGEST_POLL,
    GatewayError,
    Transport,
    idempotent,
    refusing_photos,
)
from phonebrand_shared.job import ID_PATTERN, Job, JobPage, JobQuery, Lane, Until
from phonebrand_shared.settings import Settings
from phonebrand_shared.status import FleetStatus


class Client:
    """`url` and `api_key` default to PHONEBRAND_URL and PHONEBRAND_API_KEY.

    A request that meets a passing fault is repeated for up to `patience` seconds.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, patience: float = 60
    ) -> None:
        self.transport = Transport(Settings.load(url=url, api_key=api_key), patience)
        self.batches = Batches(self.transport)
        self._request = self.transport.request

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.transport.http.close()

    def submit(
        self,
        photo: str | os.PathLike[str] | bytes,
        *,
        lane: Lane = "live",
        thorough: bool = False,
        reference: str | None = None,
        file: str | None = None,
        idempotency_key: str | None = None,
        wait: int = 0,
    ) -> Job:
        """The job, finished if `wait` seconds were enough. A refused photo raises `PhotoError`."""
        if not isinstance(photo, bytes):
            file, photo = file or Path(photo).name, read_photo(photo)
        names = {"reference": reference, "file": file}
        query = {field: display_name(name) for field, name in names.items() if name is not None}
        with refusing_photos():
            answer = self._request(
                "POST",
                "v1/jobs",
                params=query | {"lane": lane, "thorough": thorough},
                content=photo,
                headers=idempotent(idempotency_key) | _prefer(wait),
            )
        return Job.model_validate_json(answer)

    def get(self, job_id: str, *, wait: int = 0, until: Until = "finished") -> Job:
        answer = self._request("GET", _path(job_id), params={"until": until}, headers=_prefer(wait))
        return Job.model_validate_json(answer)

    def wait(self, job: Job, timeout: float = math.inf, until: Until = "finished") -> Job:
        """The job once it has finished or, with `reviewed`, once a `review` has its answer too.

        Raises `TimeoutError` after `timeout` seconds.
        """
        deadline = time.monotonic() + timeout
        while not job.is_past(until):
            if (left := deadline - time.monotonic()) <= 0:
                state = "unanswered" if job.is_finished else job.status
                raise TimeoutError(f"Job {job.id} is still {state}.")
            job = self.get(job.id, wait=math.ceil(min(left, LONGEST_POLL)), until=until)
        return job

    def label(self, job_id: str, brand: str | None) -> Job:
        """A reviewer's answer. None says that the photo needs a retake."""
        answer = self._request("PUT", f"{_path(job_id)}/label", json={"brand": brand})
        return Job.model_validate_json(answer)

    def jobs(self, query: JobQuery | None = None) -> Iterator[Job]:
        """Every recent job that matches, newest first."""
        params = (query or JobQuery()).model_dump(mode="json", exclude_none=True)
        while True:
            page = JobPage.model_validate_json(self._request("GET", "v1/jobs", params=params))
            yield from page.jobs
            if page.next_cursor is None:
                return
            params["cursor"] = page.next_cursor

    def retry(self, job_id: str) -> Job:
        """The new job that tries a failed or cancelled one again."""
        return Job.model_validate_json(self._request("POST", f"{_path(job_id)}/retry"))

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate_json(self._request("POST", f"{_path(job_id)}/cancel"))

    def erase(self, job_id: str) -> None:
        self._request("DELETE", _path(job_id))

    def status(self) -> FleetStatus:
        return FleetStatus.model_validate_json(self._request("GET", "v1/status"))

    def ping(self) -> None:
        """Raise at once, without the usual patience, if there is no gateway."""
        self.transport.request_once("GET", "healthz")


def _path(job_id: str) -> str:
    if not re.fullmatch(ID_PATTERN, job_id):
        raise GatewayError("A job id is 32 hexadecimal digits.", "job_not_found", 404)
    return f"v1/jobs/{job_id}"


def _prefer(wait: int) -> dict[str, str]:
    return {"Prefer": f"wait={min(wait, LONGEST_POLL)}"} if wait else {}
