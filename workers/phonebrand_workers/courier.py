"""Delivers the outbox to the webhooks, signed as Standard Webhooks describes."""

import logging
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import standardwebhooks
from pydantic_core import to_json

from phonebrand_shared import metrics
from phonebrand_shared.batches.control import progress
from phonebrand_shared.batches.record import BatchProgress
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.ledger.outbox import Delivery
from phonebrand_shared.tls import trust
from phonebrand_shared.webhooks import Webhook, Webhooks

_TYPES = {"job": "job.finished", "batch": "batch.finished", "label": "job.labelled"}
_THREADS, _THREADS_FOR_ONE = 32, 4
_TIMEOUT_SECONDS = 5
_CLAIM_SECONDS = 20
_RETRY_SECONDS = (1, 300)  # half the event's age, within these
_REST_FACTOR = 4  # an address that fails slowly is left alone for this many times as long

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._http = httpx.Client(
            verify=trust(fleet.settings), timeout=_TIMEOUT_SECONDS, trust_env=False
        )
        self._threads = ThreadPoolExecutor(_THREADS)
        self._rounds: dict[Future[None], str] = {}
        self._resting_until: dict[str, float] = {}

    def deliver_due(self) -> None:
        """Gives each webhook that is due one more thread, and raises what an earlier one met."""
        ended = [round_ for round_ in self._rounds if round_.done()]
        self._rounds = {r: webhook_id for r, webhook_id in self._rounds.items() if r not in ended}
        busy = Counter(self._rounds.values())
        for webhook_id in self._fleet.outbox.due_webhooks():
            is_rested = time.monotonic() >= self._resting_until.get(webhook_id, 0)
            if is_rested and busy[webhook_id] < _THREADS_FOR_ONE:
                self._rounds[self._threads.submit(self.deliver_to, webhook_id)] = webhook_id
        for round_ in ended:
            round_.result()

    def deliver_to(self, webhook_id: str) -> None:
        """Until none is due, or one fails."""
        outbox = self._fleet.outbox
        while delivery := outbox.claim(webhook_id, _CLAIM_SECONDS):
            webhook, started = self._webhook(webhook_id), time.monotonic()
            subject = self._subject(delivery) if webhook else None
            at = subject and _time_of(delivery, subject)
            if webhook and subject and at and not self._post(webhook, delivery, subject, at):
                now = time.monotonic()
                self._resting_until[webhook_id] = now + _REST_FACTOR * (now - started)
                age = (datetime.now(UTC) - at).total_seconds()
                outbox.put_off(delivery, min(max(age / 2, _RETRY_SECONDS[0]), _RETRY_SECONDS[1]))
                return
            outbox.done(delivery)

    def _webhook(self, webhook_id: str) -> Webhook | None:
        # The remembered list may not have a new one yet.
        for webhooks in (self._fleet.outbox.webhooks, Webhooks(self._fleet.store).all):
            if found := next((known for known in webhooks() if known.id == webhook_id), None):
                return found
        return None

    def _subject(self, delivery: Delivery) -> Job | BatchProgress | None:
        kind, subject_id, *_ = delivery.event_id.split("-")
        if kind == "batch":
            batch = self._fleet.batches.get(subject_id)
            return progress(self._fleet, batch) if batch else None
        job = self._fleet.archive.outcomes.get(subject_id)
        return None if job and job.is_erased else job

    def _post(
        self, webhook: Webhook, delivery: Delivery, subject: Job | BatchProgress, at: datetime
    ) -> bool:
        event_id, data, now = delivery.event_id, subject.model_dump(mode="json"), datetime.now(UTC)
        kind = _TYPES[event_id.partition("-")[0]]
        body = to_json({"type": kind, "timestamp": at, "data": data}, ensure_ascii=True).decode()
        headers = {
            "Content-Type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(event_id, now, body),
        }
        try:
            with self._http.stream("POST", str(webhook.url), content=body, headers=headers) as sent:
                fault = None if sent.is_success else f"status {sent.status_code}"
        except httpx.HTTPError as error:
            fault = type(error).__name__  # its text may hold a token from the address
        metrics.WEBHOOK_CALLS.labels("failed" if fault else "delivered").inc()
        if fault:
            about = {"job_ids": [subject.id]} if isinstance(subject, Job) else {"batch": subject.id}
            log.warning("Webhook %s did not take %s (%s)", webhook.id, event_id, fault, extra=about)
        return not fault


def _time_of(delivery: Delivery, subject: Job | BatchProgress) -> datetime | None:
    if delivery.event_id.startswith("label-") and isinstance(subject, Job) and subject.label:
        return subject.label.at
    return subject.finished_at
