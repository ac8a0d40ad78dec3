"""Many photos or ids through the client, where one that is refused does not stop the rest."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phonebrand.errors import PhotoError
from phonebrand.files import display_name
from phonebrand.verdict import Failure, Result
from phonebrand_shared.client import Client, GatewayError
from phonebrand_shared.job import Job

UPLOADS_AT_ONCE = 4


class RefusedJob(Result):
    id: str


@contextmanager
def uploading(client: Client) -> Iterator[ThreadPoolExecutor]:
    threads, patience = ThreadPoolExecutor(UPLOADS_AT_ONCE), client.transport.patience
    try:
        yield threads
    finally:
        client.transport.patience = 0  # so that uploads still retrying do not hold up the exit
        threads.shutdown(cancel_futures=True)
        client.transport.patience = patience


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
        result = _awaited(client, sent) if wait else sent
        # The gateway is told only the file's name; the user sees the path that they gave.
        return result.model_copy(update={"file": display_name(photo)})

    with uploading(client) as threads:
        yield map(follow, photos, threads.map(send, photos), strict=True)


def for_each_id(
    client: Client, call: Callable[[str], Job], ids: Sequence[str], wait: bool = False
) -> Iterator[Result]:
    results = [refusal_as_result(call, job_id) for job_id in ids]
    return (_awaited(client, result) if wait else result for result in results)


def refusal_as_result(call: Callable[[str], Result], job_id: str) -> Result:
    try:
        return call(job_id)
    except GatewayError as error:
        if error.status not in (404, 409):
            raise
        failure = Failure(code=error.code, message=str(error))
        return RefusedJob(id=display_name(job_id), error=failure)


def _awaited(client: Client, result: Result) -> Result:
    if isinstance(result, Job):
        return refusal_as_result(lambda _: client.wait(result), result.id)  # it may be erased
    return result
