"""A batch's list of photos, in pages. It stands for the open records of its jobs."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import Literal

from cachetools.func import ttl_cache

from phonebrand.verdict import Record
from phonebrand_shared.batches.archive import BatchArchive
from phonebrand_shared.batches.record import ID_LENGTH, StoredBatch, job_id, number_of
from phonebrand_shared.job import Job, Source
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store, StoreRefused

PAGE_SIZE = 1000


class Entry(Record):
    name: str  # what follows the batch's prefix in the photo's key; empty once it is erased
    origin: str | None = None  # in a retry or a rerun, the earlier batch's job


class Page(Record):
    """Only erasure changes one. All but a batch's last are full, so a number names its page."""

    format: Literal[1] = 1
    entries: list[Entry]
    skipped: int = 0


class _Failures(Record):
    format: Literal[1] = 1
    numbers: list[int]


class Manifests:
    def __init__(self, store: Store, batches: BatchArchive) -> None:
        self._store = store
        self._batches = batches
        self._page = ttl_cache(maxsize=16, ttl=10)(self._read_page)

    def add_page(self, batch: StoredBatch, page: Page) -> Page:
        """The page that stands after those which the record counts: this one, or a rival's."""
        key = _page_key(Place.BATCH_PAGES, batch.id, batch.total)
        is_new = self._store.create(key, page.model_dump_json(exclude_none=True).encode())
        return page if is_new else self._page(batch.id, batch.total)

    def entry(self, batch: StoredBatch, number: int) -> Entry:
        place = number % PAGE_SIZE
        return self._page(batch.id, number - place).entries[place]

    def job(self, batch: StoredBatch, number: int) -> Job:
        """As it is while it has no outcome. Cancelling a batch writes none for unfed jobs."""
        entry = self.entry(batch, number)
        key = batch.prefix + entry.name
        job = Job(
            **batch.model_dump(include={"kiosk", "reference", "model", "thorough"}),
            id=job_id(batch.id, number),
            batch=batch.id,
            retry_of=entry.origin if batch.retry_of else None,
            file=entry.name if key.startswith(Place.BATCH_PHOTOS) else key,
            source=Source(bucket=batch.bucket, key=key),
            lane="bulk",
            created_at=batch.created_at + timedelta(microseconds=number),
        )
        return job.cancelled(batch.finished_at) if batch.finished_at else job

    def find_job(self, wanted_id: str) -> Job | None:
        batch, number = self._batches.get(wanted_id[:ID_LENGTH]), number_of(wanted_id)
        return self.job(batch, number) if batch and number < batch.total else None

    def last_name(self, batch: StoredBatch) -> str:
        names = (self.entry(batch, number).name for number in reversed(range(batch.total)))
        return next(filter(None, names), "")

    def relatives(self, job: Job) -> Iterator[str]:
        """The same photo's jobs, in the batch that its own repeats and those that repeat it."""
        if not (job.batch and (batch := self._batches.get(job.batch))):
            return
        if origin := self.entry(batch, number_of(job.id)).origin:
            yield origin
        for later in self._batches.repeats_of(batch.id):
            origin_at = partial(self._origin, later)
            number = bisect_left(range(later.total), job.id, key=origin_at)
            if number < later.total and origin_at(number) == job.id:
                yield job_id(later.id, number)

    def erase_name(self, batch_id: str, number: int) -> None:
        def without_it(stored: bytes | None) -> bytes | None:
            page = Page.model_validate_json(stored) if stored else None
            if page is None or not (entry := page.entries[number % PAGE_SIZE]).name:
                return None
            page.entries[number % PAGE_SIZE] = Entry(name="", origin=entry.origin)
            return page.model_dump_json(exclude_none=True).encode()

        self._store.update(_page_key(Place.BATCH_PAGES, batch_id, number), without_it)
        self._page.cache_clear()

    def note_failures(self, batch_id: str, numbers: Sequence[int]) -> None:
        """All of one page's, so that a retry need not read every outcome."""
        key = _page_key(Place.BATCH_FAILURES, batch_id, numbers[0])
        self._store.put(key, _Failures(numbers=list(numbers)).model_dump_json().encode())

    def failures(self, batch_id: str) -> Iterator[int]:
        folder = f"{Place.BATCH_FAILURES}{batch_id}/"
        for name in self._store.names(folder):
            yield from _Failures.model_validate_json(self._store.get(folder + name) or b"").numbers

    def _origin(self, batch: StoredBatch, number: int) -> str:
        return self.entry(batch, number).origin or ""

    def _read_page(self, batch_id: str, first: int) -> Page:
        page = self._store.get(_page_key(Place.BATCH_PAGES, batch_id, first))
        if page is None:
            raise StoreRefused(f"The store lacks a page of batch {batch_id}.")
        return Page.model_validate_json(page)


def _page_key(place: Place, batch_id: str, number: int) -> str:
    return f"{place}{batch_id}/{number // PAGE_SIZE:07}"
