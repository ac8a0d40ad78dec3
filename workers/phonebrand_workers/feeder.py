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

_CHUNKS_AHEAD = 4  # for each worker of a stage
STARVED_SECONDS = 5


def feed(fleet: Fleet) -> None:
    """The backlog and each running batch get an equal share."""
    sources: list[tuple[str, Callable[[int], list[Ticket]]]] = [
        (batch.first_stage, partial(_feed_batch, fleet, batch, first))
        for batch, first in fleet.batch_ledger.hungry()
    ]
    if backlog_stage := fleet.ledger.backlog_stage():
        sources.append((backlog_stage, fleet.ledger.admit))
    if not sources:
        return
    random.shuffle(sources)

    depths = {queue.queue: queue.depth for queue in fleet.ledger.queues() if queue.lane == "bulk"}
    workers = fleet.roster.workers(STAGES)
    chunks = fleet.roster.chunk_sizes()
    # Delayed jobs take up room too, or an outage of the store would draw a whole batch in.
    delayed = fleet.ledger.count_delayed()
    room = {
        stage: _CHUNKS_AHEAD * max(count, 1) * chunks[stage] - depths[stage]
        for stage, count in workers.items()
    }
    if min(room.values()) <= 0 or delayed > sum(room.values()):
        return
    for place, (stage, admit) in enumerate(sources):
        if share := math.ceil(room[stage] // chunks[stage] / (len(sources) - place)):
            tickets = admit(share * chunks[stage])
            room[stage] -= len(tickets)
            fleet.queues.send(tickets)


def _feed_batch(fleet: Fleet, batch: StoredBatch, first: int, limit: int) -> list[Ticket]:
    numbers = range(first, min(first + limit, batch.total))
    return fleet.batch_ledger.feed(batch, [fleet.manifests.job(batch, n) for n in numbers])


def hurry_starved(fleet: Fleet) -> None:
    """Live messages always go first, so name one long-waiting bulk chunk in one of them."""
    if not fleet.ledger.count_waiting("live"):
        return
    chunks = fleet.roster.chunk_sizes()
    for stage, workers in fleet.roster.workers(STAGES).items():
        if workers:
            starved = fleet.ledger.oldest(stage, "bulk", STARVED_SECONDS, chunks[stage])
            fleet.queues.send(replace(ticket, lane="live") for ticket in starved)
