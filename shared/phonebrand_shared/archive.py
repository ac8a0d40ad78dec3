"""What the object store holds about jobs: the durable truth."""

import hashlib
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

from phonebrand.errors import PhotoError
from phonebrand.learned import pack, unpack
from phonebrand.photo import Pixels
from phonebrand_shared.job import Job, Source
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store, StoreRefused


class Records:
    """Job records in one place. Each is written once. Only a label or erasure changes it."""

    def __init__(self, store: Store, place: Place) -> None:
        self._store = store
        self._place = place

    def create(self, job: Job) -> Job | None:
        """The record that stands: this one, or an earlier one. None if that has just gone."""
        if self._store.create(self._place + job.id, job.model_dump_json().encode()):
            return job
        return self.get(job.id)

    def replace(self, job: Job) -> None:
        self._store.put(self._place + job.id, job.model_dump_json().encode())

    def change(self, job_id: str, change: Callable[[Job], Job]) -> Job | None:
        """Compare and set, so that a tombstone written meanwhile is never replaced."""

        def changed(record: bytes | None) -> bytes | None:
            old = Job.model_validate_json(record) if record else None
            return new.model_dump_json().encode() if old and (new := change(old)) != old else None

        standing = self._store.update(self._place + job_id, changed)
        return Job.model_validate_json(standing) if standing else None

    def get(self, job_id: str) -> Job | None:
        record = self._store.get(self._place + job_id)
        return Job.model_validate_json(record) if record else None

    def delete(self, job_id: str) -> None:
        self._store.delete(self._place + job_id)

    def ids(self) -> Iterator[str]:
        return self._store.names(self._place)


class Archive:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.open = Records(store, Place.OPEN)
        self.outcomes = Records(store, Place.OUTCOME)
        self.erasing = Records(store, Place.ERASING)

    def fleet_id(self) -> str:
        self._store.create(Place.FLEET_ID, uuid.uuid4().hex.encode())
        return (self._store.get(Place.FLEET_ID) or b"").decode()

    def put_photo(self, job: Job, photo: IO[bytes]) -> None:
        self._store.put(_original_key(job), photo)

    def source(self, job: Job) -> Source:
        return job.source or Source(bucket=self._store.bucket, key=_original_key(job))

    def photo(self, job: Job) -> bytes:
        source = self.source(job)
        try:
            found = self._store.in_bucket(source.bucket).get_photo(source.key)
        except StoreRefused as error:
            raise PhotoError("unreadable_file", str(error)) from None
        if found is None:
            raise missing_photo()
        return found[0]

    def has_photo(self, job: Job) -> bool:
        source = self.source(job)
        with suppress(StoreRefused):
            return self._store.in_bucket(source.bucket).has(source.key)
        return False

    def recognised_photo(self, job: Job) -> bytes:
        """As `photo`, unless the owner of a batch's source has replaced it since."""
        photo = self.photo(job)
        if job.sha256 not in (None, hashlib.sha256(photo).hexdigest()):
            raise PhotoError("photo_missing", "The photo has been replaced in the object store.")
        return photo

    def delete_photo(self, job: Job) -> None:
        """Our own copy. A batch's source is ours only if the batch was uploaded through us."""
        if job.source is None:
            self._store.delete(_original_key(job))
        elif job.source.bucket == self._store.bucket and job.source.key.startswith(
            Place.BATCH_PHOTOS
        ):
            self._store.delete(job.source.key)

    def note_rerun(self, rerun: Job) -> None:
        self._store.put(_rerun_key(rerun), b"")

    def forget_rerun(self, rerun: Job) -> None:
        self._store.delete(_rerun_key(rerun))

    def reruns_of(self, job_id: str) -> Iterator[str]:
        return self._store.names(f"{Place.RERUNS}{job_id}/")

    def put_working_copy(self, job_id: str, pixels: Pixels) -> None:
        # Uncompressed: PNG would cost more than text detection does.
        self._store.put(Place.WORK + job_id, pack({"pixels": pixels}))

    def working_copy(self, job_id: str) -> Pixels | None:
        saved = self._store.get(Place.WORK + job_id)
        return unpack(saved)["pixels"] if saved else None

    def delete_working_copy(self, job_id: str) -> None:
        """Always safe: a worker that misses the copy decodes the photo again."""
        self._store.delete(Place.WORK + job_id)


def missing_photo() -> PhotoError:
    return PhotoError("photo_missing", "The photo is no longer in the object store.")


def _rerun_key(rerun: Job) -> str:
    return f"{Place.RERUNS}{rerun.rerun_of}/{rerun.id}"


def _original_key(job: Job) -> str:
    # With the checksum, so that a second photo under one idempotency key cannot replace the first.
    return f"{Place.ORIGINALS}{job.id}-{job.sha256}"
