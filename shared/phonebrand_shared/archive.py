"""What the object store holds about jobs: the durable truth, and its key names."""

import io
import uuid
from collections.abc import Iterator
from typing import IO

import numpy as np

from phonebrand.photo import Pixels
from phonebrand_shared.job import Job
from phonebrand_shared.store import Store


class Records:
    """Job records under one prefix. Each is written once and never changed."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store = store
        self._prefix = prefix

    def create(self, job: Job) -> Job | None:
        """The record that stands: this one, or an earlier one. None if that has just gone."""
        if self._store.create(self._prefix + job.id, job.model_dump_json().encode()):
            return job
        return self.get(job.id)

    def get(self, job_id: str) -> Job | None:
        record = self._store.get(self._prefix + job_id)
        return Job.model_validate_json(record) if record else None

    def delete(self, job_id: str) -> None:
        self._store.delete(self._prefix + job_id)

    def ids(self, after: str = "") -> Iterator[str]:
        return self._store.names(self._prefix, after)


class Archive:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.open = Records(store, "open/")
        self.outcomes = Records(store, "outcome/")

    def fleet_id(self) -> str:
        self._store.create("fleet-id", uuid.uuid4().hex.encode())
        return (self._store.get("fleet-id") or b"").decode()

    def put_photo(self, job: Job, photo: IO[bytes]) -> None:
        self._store.put(_photo_key(job), photo)

    def photo(self, job: Job) -> bytes | None:
        return self._store.get(_photo_key(job))

    def delete_photo(self, job: Job) -> None:
        self._store.delete(_photo_key(job))

    def put_working_copy(self, job_id: str, pixels: Pixels) -> None:
        buffer = io.BytesIO()
        np.save(buffer, pixels)  # uncompressed: PNG would cost more than text detection does
        self._store.put(f"work/{job_id}", buffer)

    def working_copy(self, job_id: str) -> Pixels | None:
        saved = self._store.get(f"work/{job_id}")
        return np.load(io.BytesIO(saved)) if saved else None

    def delete_working_copy(self, job_id: str) -> None:
        self._store.delete(f"work/{job_id}")


def _photo_key(job: Job) -> str:
    # With the checksum, so that a second photo under one idempotency key cannot replace the first.
    return f"photos/{job.id}-{job.sha256}"
