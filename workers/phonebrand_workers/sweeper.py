"""Requeues the jobs that no message names: expired leases, ended delays and lost messages."""

import logging

from phonebrand.bundle import STAGES
from phonebrand_shared import metrics
from phonebrand_shared.connection import server_time
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import LANES
from phonebrand_shared.ledger.jobs import Ticket

log = logging.getLogger(__name__)


def sweep(fleet: Fleet) -> None:
    # Singly, so that a photo that kills or stalls its task takes no other with it a second time.
    fleet.queues.send(_noted("lease_expired", fleet.ledger.expire_leases()), singly=True)
    fleet.queues.send(_noted("passing_fault", fleet.ledger.end_delays()), singly=True)

    # A queue is first in, first out. So a job's message is lost if the job was queued well before
    # the message now at the head. However long a backlog is, that is true of none of its jobs.
    now = server_time(fleet.redis)
    for lane in LANES:
        depths = fleet.ledger.depths(lane)
        for stage in filter(depths.get, STAGES):
            head = fleet.queues.head_queued_at(stage, lane) or now
            lost = fleet.ledger.requeue(stage, lane, head - fleet.settings.lease_seconds / 2)
            fleet.queues.send(_noted("message_lost", lost))

    fleet.index.trim(fleet.settings.index_size)


def _noted(cause: str, tickets: list[Ticket]) -> list[Ticket]:
    if tickets:
        metrics.REQUEUED.labels(cause).inc(len(tickets))
        ids = [ticket.job_id for ticket in tickets]
        log.warning("Requeued (%s): %s", cause, " ".join(ids), extra={"job_ids": ids})
    return tickets
