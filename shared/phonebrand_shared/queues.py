"""Celery's queues, one for each stage. A message names a step and a list of job ids."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from celery import Celery

from phonebrand_shared.connection import KEY_PREFIX, TIMEOUTS, redis_url
from phonebrand_shared.job import Lane
from phonebrand_shared.ledger import Ticket
from phonebrand_shared.roster import Roster
from phonebrand_shared.settings import Settings

TASK = "phonebrand.run_step"
_QUEUE_PREFIX = f"{KEY_PREFIX}queue:"
_PRIORITY: dict[Lane, int] = {"live": 0, "bulk": 9}  # on Redis, 0 goes first


class Queues:
    def __init__(self, settings: Settings, redis: Any, roster: Roster) -> None:
        self._redis = redis
        self._roster = roster
        self.celery = Celery("phonebrand", broker=redis_url(settings), set_as_current=False)
        self.celery.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry_policy={"max_retries": 1},
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            broker_transport_options={
                **TIMEOUTS,
                "global_keyprefix": _QUEUE_PREFIX,
                "priority_steps": list(_PRIORITY.values()),
                "sep": ":",
            },
        )

    def send(self, tickets: Iterable[Ticket], *, singly: bool = False) -> None:
        by_step: dict[tuple[str, int, Lane], list[Ticket]] = defaultdict(list)
        for ticket in tickets:
            by_step[ticket.stage, ticket.cursor, ticket.lane].append(ticket)
        for (stage, cursor, lane), group in by_step.items():
            size = 1 if singly or len(group) == 1 else self._roster.chunk_size(stage)
            for start in range(0, len(group), size):
                self.celery.send_task(
                    TASK,
                    (cursor, [ticket.job_id for ticket in group[start : start + size]]),
                    queue=stage,
                    priority=_PRIORITY[lane],
                    headers={"queued_at": group[start].queued_at},
                    ignore_result=True,
                )

    def head_queued_at(self, stage: str, lane: Lane) -> float | None:
        """When the jobs of the next message to be delivered were queued."""
        message = self._redis.lindex(list_key(stage, lane), -1)
        return float(json.loads(message)["headers"]["queued_at"]) if message else None


def list_key(stage: str, lane: Lane) -> str:
    """The Redis list in which Celery keeps a queue's messages of one priority."""
    return _QUEUE_PREFIX + stage + (f":{_PRIORITY[lane]}" if _PRIORITY[lane] else "")
