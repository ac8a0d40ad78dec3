"""Writes a batch's manifest, a page at a time: from a prefix, or from an earlier batch."""

import re
import time
from collections.abc import Iterator
from functools import partial

from phonebrand.files import is_hidden, is_photo_name
from phonebrand.verdict import Failure
from phonebrand_shared.batches.manifests import PAGE_SIZE, Entry, Page
from phonebrand_shared.batches.record import StoredBatch, job_id, number_of
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.layout import Place, is_the_fleet_s
from phonebrand_shared.store import StoreRefused

_EXTENSION = re.compile(r"\.(?!\d+$)\w{1,10}$")  # not the end of 1714567890.25 or 2024.05.01-7


def needs_listing(batch: StoredBatch) -> bool:
    return not batch.is_listed and batch.status in ("running", "paused")


def list_more(fleet: Fleet, batch: StoredBatch, seconds: float) -> StoredBatch:
    """Goes on after the last stored page, so any process can take over from any other."""
    deadline, entries = time.monotonic() + seconds, _entries(fleet, batch)
    while needs_listing(batch):
        try:
            own = _next_page(entries)
        except StoreRefused as error:
            _give_up(fleet, batch, Failure(code="unreadable_prefix", message=str(error)))
            break
        standing, first = fleet.manifests.add_page(batch, own), batch.total
        batch = fleet.batches.change(batch, partial(_counting, standing, first))
        is_overtaken = standing != own or batch.total != first + len(own.entries)
        if is_overtaken or time.monotonic() > deadline:
            break
    return batch


def _counting(page: Page, first: int, batch: StoredBatch) -> dict[str, object] | None:
    if batch.total != first or not needs_listing(batch):
        return None
    total = first + len(page.entries)
    return {
        "total": total,
        "skipped": batch.skipped + page.skipped,
        "is_listed": len(page.entries) < PAGE_SIZE,
        "error": None if total else Failure(code="no_photos", message="It found no photos."),
    }


def _give_up(fleet: Fleet, batch: StoredBatch, cause: Failure) -> None:
    fleet.batches.change(
        batch, lambda now: {"is_listed": True, "error": cause} if needs_listing(now) else None
    )


def _next_page(entries: Iterator[Entry | None]) -> Page:
    found, skipped = [], 0
    for entry in entries:
        if entry is None:
            skipped += 1
            continue
        found.append(entry)
        if len(found) == PAGE_SIZE:
            break
    return Page(entries=found, skipped=skipped)


def _entries(fleet: Fleet, batch: StoredBatch) -> Iterator[Entry | None]:
    """Those that the manifest lacks. None stands for an object that is not a photo."""
    manifests = fleet.manifests
    if not (earlier_id := batch.rerun_of or batch.retry_of):
        yield from _objects(fleet, batch, manifests.last_name(batch))
        return
    if not (earlier := fleet.batches.get(earlier_id)):
        raise StoreRefused(f"Batch {earlier_id} has expired.")
    last = manifests.entry(batch, batch.total - 1).origin if batch.total else None
    after = number_of(last) if last else -1
    for number in range(earlier.total) if batch.rerun_of else manifests.failures(earlier.id):
        if number > after and (name := manifests.entry(earlier, number).name):
            yield Entry(name=name, origin=job_id(earlier.id, number))


def _objects(fleet: Fleet, batch: StoredBatch, after: str) -> Iterator[Entry | None]:
    is_own_bucket = batch.bucket == fleet.store.bucket
    is_upload = is_own_bucket and batch.prefix.startswith(Place.BATCH_PHOTOS)
    for name in fleet.store.in_bucket(batch.bucket).names(batch.prefix, after):
        key = batch.prefix + name
        if is_upload:
            yield Entry(name=name)
        elif not (key.endswith("/") or (is_own_bucket and is_the_fleet_s(key))):
            # Keys are often bare ids, so one without an extension is taken for a photo.
            may_be_photo = is_photo_name(key) or not _EXTENSION.search(key)
            below_prefix = key[batch.prefix.rfind("/") + 1 :]
            yield Entry(name=name) if may_be_photo and not is_hidden(below_prefix) else None
