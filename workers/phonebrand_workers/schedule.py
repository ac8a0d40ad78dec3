"""The fleet's chores, and how often each is due. Workers and sweepers do them in turns."""

from collections.abc import Callable
from functools import partial

from phonebrand_shared.chores import Turns
from phonebrand_shared.erasure import keep_erased
from phonebrand_shared.fleet import Fleet
from phonebrand_workers.batches import list_batches, resume_batches, tend_batches
from phonebrand_workers.courier import Courier
from phonebrand_workers.feeder import HURRY_SECONDS, feed, hurry_starved
from phonebrand_workers.recovery import (
    refill_index,
    restore_outbox,
    restore_reviews,
    resume_open_jobs,
)
from phonebrand_workers.retention import apply_retention, drop_stale_working_copies
from phonebrand_workers.sweeper import sweep

_CHORES: dict[Callable[[Fleet], None], float] = {  # seconds between runs, fleet-wide
    feed: 0.2,
    hurry_starved: HURRY_SECONDS,
    sweep: 1,
    list_batches: 0.5,
    tend_batches: 0.5,
    resume_open_jobs: 15,
    resume_batches: 15,
    refill_index: 2,
    restore_outbox: 300,
    restore_reviews: 300,
    keep_erased: 60,
    drop_stale_working_copies: 300,
    apply_retention: 3600,
}


def start_chores(fleet: Fleet) -> None:
    turns = Turns(fleet.redis)
    turns.every(0.2, Courier(fleet).deliver_due, "deliver_due")
    for chore, seconds in _CHORES.items():
        turns.every(seconds, partial(chore, fleet), chore.__name__)
