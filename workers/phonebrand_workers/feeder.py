"""Feeds bulk jobs in as the queues drain, and keeps them moving under a flood of live ones."""

from dataclasses import replace

from phonebrand.bundle import STAGES
from phonebrand_shared.fleet import Fleet

_CHUNKS_AHEAD = 4  # for each worker of a stage
STARVED_SECONDS = 5


def feed(fleet: Fleet) -> None:
    if not (first := fleet.ledger.backlog_stage()):
        return
    depths = {queue.queue: queue.depth for queue in fleet.ledger.queues() if queue.lane == "bulk"}
    workers = fleet.roster.workers(STAGES)
    chunks = {stage: fleet.roster.chunk_size(stage) for stage in workers}
    room = {
        stage: _CHUNKS_AHEAD * max(count, 1) * chunks[stage] - depths[stage]
        for stage, count in workers.items()
    }
    if min(room.values()) > 0:
        whole_chunks = room[first] - room[first] % chunks[first]
        fleet.queues.send(fleet.ledger.admit(whole_chunks))


def hurry_starved(fleet: Fleet) -> None:
    """Live messages always go first, so name one long-waiting bulk chunk in one of them."""
    if not any(queue.depth for queue in fleet.ledger.queues() if queue.lane == "live"):
        return
    for stage, workers in fleet.roster.workers(STAGES).items():
        if workers:
            chunk = fleet.roster.chunk_size(stage)
            starved = fleet.ledger.oldest(stage, "bulk", STARVED_SECONDS, chunk)
            fleet.queues.send(replace(ticket, lane="live") for ticket in starved)
