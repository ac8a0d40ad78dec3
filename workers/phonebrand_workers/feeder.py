"""Feeds bulk jobs in as the queues drain, and keeps them moving under a flood of live ones."""

import math
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from phonebrand.bundle import STAGES
from phonebrand_shared.batches.record import StoredBatch
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.ledger.jobs import Ticket
from phonebrand_workers.recovery import skipping_damage

_TASKS_AHEAD = 4  # for each worker of a stage
HURRY_SECONDS = 5
STARVED_SECONDS = 4  # less, so that what one hurried task puts back is due for the next


def feed(fleet: Fleet) -> None:
    """The backlog and each running batch get an equal share. Each waits for its own stages."""
    batches, backlog_stage = fleet.batch_ledger.hungry(), fleet.ledger.backlog_stage()
    if not (batches or backlog_stage):
        return
    depths = fleet.ledger.depths("bulk")
    workers, sizes = fleet.roster.workers(STAGES), fleet.roster.task_sizes()
    limits = {stage: _TASKS_AHEAD * max(workers[stage], 1) * sizes[stage] for stage in STAGES}
    room: dict[str, int] = {stage: limit - depths[stage] for stage, limit in limits.items()}
    if fleet.ledger.count_delayed() > sum(limits.values()):
        return  # or an outage of the store would draw a whole batch in

    sources: list[tuple[list[str], Callable[[int], list[Ticket]]]] = [
        (batch.stages, partial(_feed_batch, fleet, batch, first)) for batch, first in batches
    ]
    if backlog_stage:
        sources.append(([backlog_stage, *filter(workers.get, STAGES)], fleet.ledger.admit))
    sources = [source for source in sources if all(room[stage] > 0 for stage in source[0])]
    random.shuffle(sources)
    for place, ((first_stage, *_), admit) in enumerate(sources):
        if share := math.ceil(room[first_stage] // sizes[first_stage] / (len(sources) - place)):
            tickets = admit(share * sizes[first_stage])
            room[first_stage] -= len(tickets)
            fleet.queues.send(tickets)


def _feed_batch(fleet: Fleet, batch: StoredBatch, first: int, limit: int) -> list[Ticket]:
    numbers = range(first, min(first + limit, batch.total))
    with skipping_damage(batch.id):
        return fleet.batch_ledger.feed(batch, [fleet.manifests.job(batch, n) for n in numbers])
    return []


def hurry_starved(fleet: Fleet) -> None:
    """Live messages always go first, so name some long-waiting bulk jobs in one of them."""
    if not fleet.ledger.count_waiting("live"):
        return
    sizes = fleet.roster.task_sizes()
    for stage, workers in fleet.roster.workers(STAGES).items():
        if workers:
            starved = fleet.ledger.oldest(stage, "bulk", STARVED_SECONDS, sizes[stage])
            fleet.queues.send(replace(ticket, lane="live") for ticket in starved)
