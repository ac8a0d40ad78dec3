"""The objects in which kiosks find the results of their drops."""

import logging
from contextlib import suppress

from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store, StoreRefused

log = logging.getLogger(__name__)


def result_key(kiosk: str, name: str | None) -> str:
    return f"{Place.RESULTS}{kiosk}/{name}.json" if kiosk else f"{Place.RESULTS}{name}.json"


def publish(store: Store, job: Job) -> None:
    """A name may be dropped twice, and its jobs may finish in any order. The later drop stands."""

    def unless_later(standing: bytes | None) -> bytes | None:
        if standing and _order(Job.model_validate_json(standing)) >= _order(job):
            return None
        return job.model_dump_json().encode()

    try:
        store.update(result_key(job.kiosk, job.file), unless_later)
    except StoreRefused as error:
        message = "Job %s gets no result object, and is found by its id alone: %s"
        log.error(message, job.id, error, extra={"job_ids": [job.id]})


def withdraw(store: Store, job: Job) -> None:
    key = result_key(job.kiosk, job.file)
    with suppress(StoreRefused):
        if (standing := store.get(key)) and Job.model_validate_json(standing).id == job.id:
            store.delete(key)


def _order(job: Job) -> tuple[object, ...]:
    return job.dropped_at, job.created_at, job.revision
