"""Celery's queues, one for each stage. A message names a step and a list of job ids."""

import json
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from celery import Celery

from phonebrand_shared.connection import KEY_PREFIX, TIMEOUTS, redis_tls, redis_url
from phonebrand_shared.job import Lane
from phonebrand_shared.ledger.jobs import Ticket
from phonebrand_shared.roster import Roster
from phonebrand_shared.settings import Settings

TASK = "phonebrand.run_step"
PREVIEW_TASK, PREVIEW_QUEUE = "phonebrand.draw_preview", "preview"
_QUEUE_PREFIX = f"{KEY_PREFIX}queue:"
_PRIORITY: dict[Lane, int] = {"live": 0, "bulk": 9}  # on Redis, 0 goes first


class Queues:
    def __init__(self, settings: Settings, redis: Any, roster: Roster) -> None:
        self._redis = redis
        self._roster = roster
        self._publishing = threading.Lock()
        self._producer: Any = None
        self.celery = Celery("phonebrand", broker=redis_url(settings), set_as_current=False)
        self.celery.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            broker_use_ssl=redis_tls(settings),
            broker_transport_options={
                **TIMEOUTS,
                # The ledger redelivers. With kombu's own bookkeeping, an acknowledgement that
                # meets an outage would leave the worker waiting for ever, its one slot taken.
                "ack_emulation": False,
                "health_check_interval": 5,  # drops a connection that a partition has left dead
                "global_keyprefix": _QUEUE_PREFIX,
                "priority_steps": list(_PRIORITY.values()),
                "sep": ":",
            },
        )

    def send(self, tickets: Iterable[Ticket], *, singly: bool = False) -> None:
        by_step: dict[tuple[str, int, Lane], list[Ticket]] = defaultdict(list)
        for ticket in tickets:
            by_step[ticket.stage, ticket.cursor, ticket.lane].append(ticket)
        for (stage, _, _), group in by_step.items():
            size = 1 if singly or len(group) == 1 else self._roster.task_sizes()[stage]
            for start in range(0, len(group), size):
                self._send_task(group[start : start + size])

    def ask_for_preview(self, job_id: str) -> None:
        self._publish(PREVIEW_TASK, (job_id,), PREVIEW_QUEUE, "live")

    def _send_task(self, tickets: list[Ticket]) -> None:
        first, ids = tickets[0], [ticket.job_id for ticket in tickets]
        self._publish(TASK, (first.cursor, ids), first.stage, first.lane, queued_at=first.queued_at)

    def _publish(
        self, task: str, arguments: tuple[object, ...], queue: str, lane: Lane, **headers: float
    ) -> None:
        # Not through Celery's pool of producers, which keeps a closed channel after an outage.
        with self._publishing:
            producer, self._producer = self._producer, None
            if producer is None:
                connection = self.celery.connection_for_write().ensure_connection(max_retries=0)
                producer = self.celery.amqp.Producer(connection, auto_declare=False)
            self.celery.send_task(
                task,
                arguments,
                queue=queue,
                priority=_PRIORITY[lane],
                headers=headers,
                producer=producer,
                retry=False,
                ignore_result=True,
            )
            self._producer = producer

    def head_queued_at(self, stage: str, lane: Lane) -> float | None:
        """When the jobs of the next message to be delivered were queued."""
        message = self._redis.lindex(list_key(stage, lane), -1)
        return float(json.loads(message)["headers"]["queued_at"]) if message else None


def list_key(stage: str, lane: Lane) -> str:
    """The Redis list in which Celery keeps a queue's messages of one priority."""
    return _QUEUE_PREFIX + stage + (f":{_PRIORITY[lane]}" if _PRIORITY[lane] else "")
