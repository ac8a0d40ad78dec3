"""Rebuilds from the object store whatever Redis has lost or was never told."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import batched, islice

from pydantic import ValidationError

from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place
from phonebrand_shared.store import StoreRefused

_AT_ONCE = 1000
_REFILL_SECONDS = 2
_THE_END = "~"

log = logging.getLogger(__name__)


def resume_open_jobs(fleet: Fleet) -> None:
    listing = fleet.archive.open.ids()
    for ids in batched(listing, _AT_ONCE):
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
    """Index some more of the finished jobs. It starts again whenever Redis may have lost some."""
    progress = f"{KEY_PREFIX}refilled-up-to:{fleet.redis.info('server')['run_id']}"
    after = fleet.redis.set(progress, "", nx=True, get=True) or ""
    listing, deadline = fleet.store.dates(Place.OUTCOME, after), time.monotonic() + _REFILL_SECONDS
    while after != _THE_END and time.monotonic() < deadline:
        written = dict(islice(listing, _AT_ONCE))
        start = fleet.index.start_of_window(fleet.settings.index_size)
        if recent := [job_id for job_id, at in written.items() if at >= start]:
            outcomes = fleet.at_once(partial(_outcome, fleet), fleet.index.lacking(recent))
            fleet.ledger.finish(list(filter(None, outcomes)))
        after = max(written, default=_THE_END)
        fleet.redis.set(progress, after, xx=True)


def restore_outbox(fleet: Fleet) -> None:
    fleet.outbox.restore()


def restore_reviews(fleet: Fleet) -> None:
    fleet.reviews.restore()
    for ids in batched(fleet.store.names(Place.AUDITED), _AT_ONCE):
        outcomes = fleet.at_once(partial(_outcome, fleet), fleet.reviews.unscored(ids))
        for job in filter(None, outcomes):
            fleet.reviews.score(job)


@contextmanager
def skipping_damage(record_id: str) -> Iterator[None]:
    try:
        yield
    except (ValidationError, StoreRefused) as error:
        log.error("The stored records of %s cannot be used (%s)", record_id, type(error).__name__)


def _outcome(fleet: Fleet, job_id: str) -> Job | None:
    with skipping_damage(job_id):
        return fleet.archive.outcomes.get(job_id)
    return None
