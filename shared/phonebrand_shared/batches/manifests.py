"""What the object store holds about batches. A manifest stands for its jobs' open records."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from typing import Literal

from phonebrand.verdict import Record
from phonebrand_shared.batches.record import ID_LENGTH, StoredBatch, job_id, number_of
from phonebrand_shared.job import Job, Source
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store, StoreUnavailable

PAGE_SIZE = 1000


class Entry(Record):
    name: str  # what follows the batch's prefix in the photo's key
    retry_of: str | None = None


class Page(Record):
    """Written once. Every page but a batch's last is full, so a number names its page."""

    format: Literal[1] = 1
    entries: list[Entry]
    skipped: int = 0


class _Failures(Record):
    format: Literal[1] = 1
    numbers: list[int]


class Manifests:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._page = lru_cache(maxsize=16)(self._read_page)

    def create(self, batch: StoredBatch) -> StoredBatch:
        """The record that stands: this one, or an earlier one."""
        if standing := self.get(batch.id):
            return standing
        self._store.put(Place.OPEN_BATCHES + batch.id, b"")  # first, so that none is forgotten
        self._store.create(Place.BATCHES + batch.id, batch.model_dump_json().encode())
        return self.get(batch.id) or batch

    def get(self, batch_id: str) -> StoredBatch | None:
        record = self._store.get(Place.BATCHES + batch_id)
        return StoredBatch.model_validate_json(record) if record else None

    def change(
        self, batch: StoredBatch, fields: Callable[[StoredBatch], Mapping[str, object] | None]
    ) -> StoredBatch:
        """Apply `fields` to the latest record. A finished batch never changes."""

        def changed(record: bytes | None) -> bytes | None:
            latest = StoredBatch.model_validate_json(record) if record else None
            if latest is None or latest.finished_at or not (update := fields(latest)):
                return None
            revised = latest.model_copy(update={**update, "revision": latest.revision + 1})
            return revised.model_dump_json().encode()

        standing = self._store.update(Place.BATCHES + batch.id, changed)
        return StoredBatch.model_validate_json(standing) if standing else batch

    def latest_ids(self, limit: int) -> list[str]:
        dates = dict(self._store.dates(Place.BATCHES))
        return sorted(dates, key=dates.__getitem__, reverse=True)[:limit]

    def open_ids(self) -> list[str]:
        return list(self._store.names(Place.OPEN_BATCHES))

    def close(self, batch_id: str) -> None:
        self._store.delete(Place.OPEN_BATCHES + batch_id)

    def add_page(self, batch: StoredBatch, page: Page) -> Page:
        """The page that stands after those which the record counts: this one, or a rival's."""
        key = _page_key(Place.BATCH_PAGES, batch.id, batch.total)
        is_new = self._store.create(key, page.model_dump_json(exclude_none=True).encode())
        return page if is_new else self._page(batch.id, batch.created_at, batch.total)

    def entry(self, batch: StoredBatch, number: int) -> Entry:
        place = number % PAGE_SIZE
        return self._page(batch.id, batch.created_at, number - place).entries[place]

    def job(self, batch: StoredBatch, number: int) -> Job:
        """As it is while it has no outcome. Cancelling a batch writes none for unfed jobs."""
        entry = self.entry(batch, number)
        key = batch.prefix + entry.name
        job = Job(
            **batch.model_dump(include={"kiosk", "reference", "model", "thorough"}),
            id=job_id(batch.id, number),
            batch=batch.id,
            retry_of=entry.retry_of,
            file=entry.name if key.startswith(Place.BATCH_PHOTOS) else key,
            source=Source(bucket=batch.bucket, key=key),
            lane="bulk",
            created_at=batch.created_at + timedelta(microseconds=number),
        )
        return job.cancelled(batch.finished_at) if batch.finished_at else job

    def find_job(self, wanted_id: str) -> Job | None:
        batch, number = self.get(wanted_id[:ID_LENGTH]), number_of(wanted_id)
        return self.job(batch, number) if batch and number < batch.total else None

    def note_failures(self, batch_id: str, numbers: Sequence[int]) -> None:
        """All of one page's, so that a retry need not read every outcome."""
        key = _page_key(Place.BATCH_FAILURES, batch_id, numbers[0])
        self._store.put(key, _Failures(numbers=list(numbers)).model_dump_json().encode())

    def failures(self, batch_id: str) -> Iterator[int]:
        folder = f"{Place.BATCH_FAILURES}{batch_id}/"
        for name in self._store.names(folder):
            yield from _Failures.model_validate_json(self._store.get(folder + name) or b"").numbers

    def _read_page(self, batch_id: str, _created_at: object, first: int) -> Page:
        """Cached by the time of creation too, since an expired batch's id can be used again."""
        page = self._store.get(_page_key(Place.BATCH_PAGES, batch_id, first))
        if page is None:
            raise StoreUnavailable(f"The store lacks a page of batch {batch_id}.")
        return Page.model_validate_json(page)


def _page_key(place: Place, batch_id: str, number: int) -> str:
    return f"{place}{batch_id}/{number // PAGE_SIZE:07}"
