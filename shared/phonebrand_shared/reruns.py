"""Puts finished jobs' photos to another model, as bulk jobs that no kiosk or reviewer hears of."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import batched

from phonebrand.overlap import ahead
from phonebrand.verdict import Failure
from phonebrand_shared.archive import missing_photo
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job, id_from
from phonebrand_shared.layout import Place
from phonebrand_shared.ledger.script import AT_ONCE
from phonebrand_shared.refusals import Conflict
from phonebrand_shared.retries import retry

_CHUNK, _CHUNKS_UNDER_WAY = 100, 5  # so that Redis holds few of them, however many there are
_POLL_SECONDS = 0.1
_CLOCKS_DIFFER_BY = timedelta(minutes=15)  # at most, or S3 would refuse our signatures


def select(fleet: Fleet, model: str, since: datetime, until: datetime) -> list[str]:
    """The finished jobs of a model and a period, oldest first, however long ago that was."""
    written = fleet.store.dates(Place.OUTCOME)
    recent = (job_id for job_id, at in written if at >= since - _CLOCKS_DIFFER_BY)
    jobs = fleet.outcomes(
        job_id
        for some in batched(recent, AT_ONCE)
        for job_id in fleet.index.not_ruled_out(some, model, since, until)
    )
    chosen = (
        (job.created_at, job.id)
        for job in jobs
        if job.model == model and since <= job.created_at < until
        if job.status != "cancelled" and not job.rerun_of
    )
    return [job_id for _, job_id in sorted(chosen)]


def rerun(fleet: Fleet, jobs: Iterable[Job], model: str) -> Iterator[tuple[Job, Job]]:
    """Each job with its finished rerun, but for erased ones. What was done before is reused."""
    start = partial(_start, fleet, model)
    started = (zip(some, fleet.at_once(start, some), strict=True) for some in batched(jobs, _CHUNK))
    for pairs in ahead(started, _CHUNKS_UNDER_WAY):
        for job, again in pairs:
            while again and not again.is_finished:
                if (again := fleet.find(again.id)) and not again.is_finished:
                    time.sleep(_POLL_SECONDS)
            if again and not again.is_erased:
                yield job, again


def has_changed(job: Job, again: Job) -> bool:
    """Whether the models disagree. A hold is no change of mind."""
    return _answer(job) != _answer(again)


def is_comparable(job: Job, again: Job) -> bool:
    """False if the photo could not be recognised now, or its owner has replaced it."""
    return again.verdict is not None and job.sha256 in (None, again.sha256)


def _answer(job: Job) -> tuple[str | None, str | None]:
    return job.verdict.brand if job.verdict else None, job.model_decision


def _start(fleet: Fleet, model: str, job: Job) -> Job | None:
    if job.model == model and job.verdict:
        return job
    again = Job(
        id=id_from("rerun", job.id, model),
        rerun_of=job.id,
        file=job.file,
        kiosk="",  # no key has this name, so no kiosk finds a second result for its phone
        lane="bulk",
        thorough=job.thorough,
        model=model,
        source=fleet.archive.source(job),
        created_at=datetime.now(UTC),
    )
    if (earlier := fleet.archive.outcomes.get(again.id)) and earlier.verdict:
        return earlier
    if not fleet.archive.has_photo(job):  # expired, which should raise no alarm as a failed job
        return again.ended_with(Failure.of(missing_photo()))
    fleet.archive.note_rerun(again)  # first, so that erasure finds it
    with suppress(Conflict):  # erased meanwhile
        again = fleet.accept(again, None, may_repeat=True)
        while again.status in ("failed", "cancelled"):
            again = retry(fleet, again, model)
        return again
    return None
