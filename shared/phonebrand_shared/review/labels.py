"""A reviewer's answer goes into the job's outcome, beside the verdict, and on to the kiosk."""

from collections.abc import Callable
from datetime import UTC, datetime

from phonebrand.brands import Catalogue
from phonebrand.errors import DataError
from phonebrand.labels.names import brand_keys
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job, Label
from phonebrand_shared.refusals import Conflict, Unusable


def known_brand(name: str, catalogue: Catalogue) -> str:
    """The catalogue's key for a brand as people write it, such as iPhone or 华为."""
    try:
        key = brand_keys([name], catalogue, "brand")[name]
    except DataError:
        key = None
    if key not in catalogue:
        raise Unusable(
            "unknown_brand", f"{name!r} is not in the catalogue: {', '.join(catalogue)}."
        )
    assert key
    return key


def answer(
    fleet: Fleet, job: Job, brand: str | None, reviewer: str, *, may_replace: bool = True
) -> Job:
    """Giving the same answer again changes nothing, so a request can be repeated."""

    def answered(latest: Job) -> Job:
        if latest.label and (latest.label.brand, latest.label.reviewer) == (brand, reviewer):
            return latest
        if latest.label and not may_replace:
            raise Conflict("already_labelled", f"{latest.label.reviewer} has answered already.")
        return latest.labelled(Label(brand=brand, reviewer=reviewer, at=datetime.now(UTC)))

    fleet.reviews.mark_labelled(_reviewable(job))  # first, so that no label is missing from exports
    return _change(fleet, job, answered)


def withdraw(fleet: Fleet, job: Job) -> Job:
    return _change(fleet, _reviewable(job), lambda now: now.labelled(None) if now.label else now)


def follow_up(fleet: Fleet, job: Job) -> None:
    """What follows a label's write. The queue's mark goes last, so a crash leaves it to repeat."""
    while True:
        fleet.publish_result(job)
        if job.lane == "live" and job.revision:
            fleet.outbox.post("label", f"{job.id}-{job.revision}", job.kiosk)
        if job.is_audit:
            fleet.reviews.score(job)
        if job.wants_label:
            fleet.reviews.enter(job)
        else:
            fleet.reviews.leave(job.id)
        fleet.ledger.announce(job.id)

        latest = fleet.archive.outcomes.get(job.id)  # or a slow request could undo a later one
        if latest is None or latest.is_erased:
            return fleet.reviews.forget(job.id)
        if latest.revision == job.revision:
            return None
        job = latest


def _reviewable(job: Job) -> Job:
    if job.is_erased:
        raise Conflict("job_erased", "That job has been erased.")
    if not job.verdict:
        raise Conflict("no_verdict", f"The job is {job.status}, and has no verdict to answer.")
    if job.rerun_of:
        raise Conflict("is_a_rerun", f"Answer the job that this one reruns, {job.rerun_of}.")
    return job


def _change(fleet: Fleet, job: Job, change: Callable[[Job], Job]) -> Job:
    fleet.sheets.strike_out(job)
    standing = fleet.archive.outcomes.change(job.id, lambda latest: change(_reviewable(latest)))
    if standing is None:
        raise Conflict("no_verdict", "The job has just expired.")
    follow_up(fleet, standing)
    return standing
