"""Many photos or ids through the client, where one that is refused does not stop the rest."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phonebrand.errors import PhotoError
from phonebrand.files import display_name
from phonebrand.verdict import Failure, Result
from phonebrand_shared.client import Client, GatewayError
from phonebrand_shared.job import Job

_UPLOADS_AT_ONCE = 4


class UnknownJob(Result):
    id: str


@contextmanager
def submit_all(
    client: Client, photos: Sequence[Path], *, wait: bool, **options: Any
) -> Iterator[Iterator[Result]]:
    """Each photo's job, in order, while the later ones are still being sent."""

    def send(photo: Path) -> Result:
        try:
            return client.submit(photo, **options)
        except PhotoError as error:
            return Result(error=Failure.of(error))

    def follow(photo: Path, sent: Result) -> Result:
        result = client.wait(sent) if wait and isinstance(sent, Job) else sent
        # The gateway is told only the file's name; the user sees the path that they gave.
        return result.model_copy(update={"file": display_name(photo)})

    uploads = ThreadPoolExecutor(_UPLOADS_AT_ONCE)
    try:
        yield map(follow, photos, uploads.map(send, photos))
    finally:
        client.patience = 0  # so that uploads still retrying do not hold up the exit
        uploads.shutdown(cancel_futures=True)


def look_up(client: Client, job_id: str, wait: bool) -> Result:
    try:
        job = client.get(job_id)
    except GatewayError as error:
        if error.status != 404:
            raise
        return UnknownJob(
            id=display_name(job_id), error=Failure(code=error.code, message=str(error))
        )
    return client.wait(job) if wait else job
