"""Rebuilds from the object store whatever Redis has lost or was never told."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

from pydantic import ValidationError

from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place

_AT_ONCE = 1000
_REFILLED_UP_TO = f"{KEY_PREFIX}refilled-up-to"
_THE_END = "~"

log = logging.getLogger(__name__)


def resume_open_jobs(fleet: Fleet) -> None:
    listing = fleet.archive.open.ids()
    while ids := list(islice(listing, _AT_ONCE)):
        for job_id, known in zip(ids, fleet.ledger.open_jobs(ids), strict=True):
            if known:
                continue
            with skipping_damage(job_id):
                # In this order, a job that finishes between the reads is not started again.
                opened = fleet.archive.open.get(job_id)
                if outcome := fleet.archive.outcomes.get(job_id):
                    fleet.settle([outcome])
                elif opened:
                    fleet.start(opened)


def refill_index(fleet: Fleet) -> None:
    """Index some more of the finished jobs. The progress is in Redis, so a wipe restarts it."""
    after = fleet.redis.set(_REFILLED_UP_TO, "", nx=True, get=True) or ""
    if after == _THE_END:
        return
    written = dict(islice(fleet.store.dates(Place.OUTCOME, after), _AT_ONCE))
    start = fleet.index.start_of_window(fleet.settings.index_size)
    if recent := [job_id for job_id, at in written.items() if at >= start]:
        outcomes = fleet.at_once(partial(_outcome, fleet), fleet.index.lacking(recent))
        fleet.ledger.finish(list(filter(None, outcomes)))
    fleet.redis.set(_REFILLED_UP_TO, max(written, default=_THE_END), xx=True)


def restore_outbox(fleet: Fleet) -> None:
    fleet.outbox.restore()


@contextmanager
def skipping_damage(record_id: str) -> Iterator[None]:
    try:
        yield
    except ValidationError:
        log.error("The stored record of %s cannot be read", record_id)


def _outcome(fleet: Fleet, job_id: str) -> Job | None:
    with skipping_damage(job_id):
        return fleet.archive.outcomes.get(job_id)
    return None
