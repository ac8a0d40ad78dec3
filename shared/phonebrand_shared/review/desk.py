"""Hands the queue's photos to reviewers, one each, and lets a batch's photos into it."""

from itertools import chain, islice

from phonebrand_shared.batches import control
from phonebrand_shared.batches.record import StoredBatch
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.review.labels import follow_up
from phonebrand_shared.review.record import Seat


def take_seat(fleet: Fleet, seat: str, wanted: str | None = None, skip: str | None = None) -> Seat:
    """The seat keeps its photo for as long as it keeps asking, and nobody answers."""
    while ids := fleet.reviews.take_seat(seat, wanted, skip):
        job = fleet.archive.outcomes.get(ids[0])
        if job is None or job.is_erased:
            fleet.reviews.forget(ids[0])
        elif not job.wants_label:
            follow_up(fleet, job)
        else:
            fleet.previews.prepare(ids)  # the next one too, while the reviewer looks at this
            return Seat(job=job, waiting=fleet.reviews.waiting())
    return Seat(job=None, waiting=fleet.reviews.waiting())


def enter_batch(fleet: Fleet, batch: StoredBatch, limit: int) -> int:
    """Its first `limit` unanswered photos. Until some are answered, asking again adds none."""
    jobs = chain.from_iterable(control.jobs(fleet, batch))
    unsure = (job for job in jobs if job.verdict and job.verdict.decision == "review")
    every_unsure = islice(unsure, control.progress(fleet, batch).counts.review)  # then stop reading
    chosen = list(islice((job for job in every_unsure if job.wants_label), limit))
    fleet.at_once(fleet.reviews.enter, chosen)
    return len(chosen)
