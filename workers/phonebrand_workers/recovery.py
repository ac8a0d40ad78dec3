"""Rebuilds from the object store whatever Redis has lost or was never told."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from pydantic import ValidationError

from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.fleet import Fleet

_AT_ONCE = 200
_REFILLED_UP_TO = f"{KEY_PREFIX}refilled-up-to"
_THE_END = "~"

log = logging.getLogger(__name__)


def resume_open_jobs(fleet: Fleet) -> None:
    listing = fleet.archive.open.ids()
    while ids := list(islice(listing, _AT_ONCE)):
        for job_id, known in zip(ids, fleet.ledger.jobs(ids), strict=True):
            if known and not known.is_finished:
                continue
            with _skipping_damage(job_id):
                if outcome := fleet.archive.outcomes.get(job_id):
                    fleet.settle(outcome)
                elif opened := fleet.archive.open.get(job_id):
                    fleet.start(opened)


def refill_index(fleet: Fleet) -> None:
    """Index some more of the finished jobs. The progress is in Redis, so a wipe restarts it."""
    after = fleet.redis.set(_REFILLED_UP_TO, "", nx=True, get=True) or ""
    if after == _THE_END:
        return
    ids = list(islice(fleet.archive.outcomes.ids(after), _AT_ONCE))
    for job_id, known in zip(ids, fleet.ledger.jobs(ids), strict=True):
        with _skipping_damage(job_id):
            if not known and (outcome := fleet.archive.outcomes.get(job_id)):
                fleet.ledger.finish(outcome)
    fleet.redis.set(_REFILLED_UP_TO, ids[-1] if ids else _THE_END, xx=True)


@contextmanager
def _skipping_damage(job_id: str) -> Iterator[None]:
    try:
        yield
    except ValidationError:
        log.error("The stored record of job %s cannot be read", job_id)
