"""Erases every copy that we made of a photo and its result, and keeps them erased."""

from datetime import UTC, datetime, timedelta

from phonebrand_shared import results
from phonebrand_shared.batches.record import number_of
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place

# Longer than a write can be under way, even across a partition: TCP gives up after 15 minutes.
WATCHED_FOR = timedelta(minutes=20)


def erase(fleet: Fleet, job: Job) -> None:
    """With its retries and reruns, earlier and later, since they are of the same photo."""
    unerased = [linked for linked in _linked(fleet, job) if not linked.is_erased]
    for linked in unerased:
        fleet.archive.erasing.create(_whereabouts(linked))
    for linked in unerased:
        _scrub(fleet, linked)
    if job.is_erased and (noted := fleet.archive.erasing.get(job.id)):
        _scrub(fleet, noted)  # the first request may have been cut short


def keep_erased(fleet: Fleet) -> None:
    """Finishes an erasure that a crash cut short, and undoes what a late worker has written."""
    for job_id, noted_at in fleet.store.dates(Place.ERASING):
        if noted := fleet.archive.erasing.get(job_id):
            erase(fleet, noted.tombstone())
        if datetime.now(UTC) - noted_at > WATCHED_FOR:
            fleet.archive.erasing.delete(job_id)


def _linked(fleet: Fleet, job: Job) -> list[Job]:
    found, seen = [job], {job.id}
    for known in found:
        ids = {known.retry_of, known.retry_id, known.rerun_of}
        ids.update(fleet.archive.reruns_of(known.id), fleet.manifests.relatives(known))
        for job_id in filter(None, ids - seen):
            seen.add(job_id)
            if linked := fleet.find(job_id):
                found.append(linked)
    return found


def _whereabouts(job: Job) -> Job:
    """Only as much as it takes to find the job's objects."""
    file = job.file if job.dropped_at else None
    return job.tombstone().having(
        file=file, dropped_at=job.dropped_at, source=job.source, sha256=job.sha256
    )


def _scrub(fleet: Fleet, job: Job) -> None:
    tombstone, archive = job.tombstone(), fleet.archive
    fleet.sheets.strike_out(job)
    archive.outcomes.replace(tombstone)  # early: a late worker's outcome now finds its place taken
    archive.delete_photo(job)
    archive.delete_working_copy(job.id)
    archive.open.delete(job.id)
    fleet.previews.delete(job.id)
    if job.rerun_of:
        archive.forget_rerun(job)
    if job.dropped_at:
        results.withdraw(fleet.store, job)
    if job.batch:
        fleet.manifests.erase_name(job.batch, number_of(job.id))
    fleet.reviews.forget(job.id)
    fleet.ledger.finish([tombstone])
