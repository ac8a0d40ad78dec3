"""Keeps a batch's record and Redis in step, and ends the batch once its jobs have ended."""

from datetime import UTC, datetime
from itertools import batched

from phonebrand_shared.batches.manifests import PAGE_SIZE
from phonebrand_shared.batches.record import MARKS, UNMARKED, StoredBatch, job_id, number_of
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.layout import Place


def tally(fleet: Fleet, batch: StoredBatch) -> StoredBatch:
    """Safe to repeat, and to run in several processes at once."""
    if batch.finished_at:
        return batch
    if not fleet.batch_ledger.adopt(batch.id):
        batch = fleet.batches.get(batch.id) or batch  # it may have been closed meanwhile
        _restore_marks(fleet, batch)
    fleet.batch_ledger.follow(batch)
    if batch.status == "cancelled":
        _cancel_fed_jobs(fleet, batch)
    return _count(fleet, batch)


def _restore_marks(fleet: Fleet, batch: StoredBatch) -> None:
    """From the outcomes that the record has not counted: about a page of them, after a wipe."""
    if not batch.total:
        return
    last = batch.counts.finished - 1
    after = job_id("", last) if last >= 0 else ""
    ids = (batch.id + rest for rest in fleet.store.names(Place.OUTCOME + batch.id, after))
    for some in batched(ids, PAGE_SIZE):
        fleet.ledger.finish(list(filter(None, fleet.at_once(fleet.archive.outcomes.get, some))))
        last = number_of(some[-1])
    # A worker may still hold a job from before the wipe. Jobs are fed in order, so it is near.
    fleet.batch_ledger.suppose_fed(batch.id, min(last + 1 + PAGE_SIZE, batch.total))


def _cancel_fed_jobs(fleet: Fleet, batch: StoredBatch) -> None:
    first, fed = batch.counts.finished, fleet.batch_ledger.fed(batch.id)
    marks = fleet.batch_ledger.marks(batch).ljust(fed - first, UNMARKED)
    unfinished = (number for number in range(first, fed) if marks[number - first] == UNMARKED)
    fleet.cancel([fleet.manifests.job(batch, number) for number in unfinished])


def _count(fleet: Fleet, batch: StoredBatch) -> StoredBatch:
    first, marks = batch.counts.finished, fleet.batch_ledger.marks(batch)
    if not fleet.batch_ledger.adopt(batch.id):
        return batch  # Redis was wiped just now, so these marks are not all
    is_cancelled = batch.status == "cancelled"
    if is_cancelled:
        marks = marks.ljust(batch.total - first, UNMARKED).replace(UNMARKED, MARKS["cancelled"])
    marks = marks.partition(UNMARKED)[0]

    fields: dict[str, object] = {}
    if first + len(marks) == batch.total and (batch.is_listed or is_cancelled):
        status = "cancelled" if is_cancelled else "failed" if batch.error else "done"
        fields = {"status": status, "finished_at": datetime.now(UTC)}
    elif not (marks := marks[: len(marks) - len(marks) % PAGE_SIZE]):
        return batch

    for start in range(0, len(marks), PAGE_SIZE):
        page = enumerate(marks[start : start + PAGE_SIZE], first + start)
        if failed := [number for number, mark in page if mark == MARKS["failed"]]:
            fleet.manifests.note_failures(batch.id, failed)
    fields["counts"] = batch.counts.plus(marks)
    return fleet.batches.change(batch, lambda now: fields if now.counts == batch.counts else None)
