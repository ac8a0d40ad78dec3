"""Delivers the outbox to the webhooks, signed as Standard Webhooks describes."""

import json
import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import standardwebhooks

from phonebrand_shared import metrics
from phonebrand_shared.batches.control import progress
from phonebrand_shared.batches.record import BatchProgress
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.outbox import Delivery
from phonebrand_shared.tls import trust
from phonebrand_shared.webhooks import Webhook, Webhooks

_AT_ONCE = 16
_TIMEOUT_SECONDS = 5
_CLAIM_SECONDS = 20
_RETRY_SECONDS = (1, 300)  # half the event's age, within these
_REST_SECONDS = 5  # for an address that does not answer, so that it cannot take every thread

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._http = httpx.Client(
            verify=trust(fleet.settings), timeout=_TIMEOUT_SECONDS, trust_env=False
        )
        self._threads = ThreadPoolExecutor(_AT_ONCE)
        self._under_way: set[Future[None]] = set()
        self._resting_until: dict[str, float] = {}

    def deliver_due(self) -> None:
        """Starts as many as there are free threads, and raises what an earlier one has met."""
        ended = {call for call in self._under_way if call.done()}
        self._under_way -= ended
        for delivery in self._fleet.outbox.claim(_AT_ONCE - len(self._under_way), _CLAIM_SECONDS):
            self._under_way.add(self._threads.submit(self.deliver, delivery))
        for call in ended:
            call.result()

    def deliver(self, delivery: Delivery) -> None:
        outbox = self._fleet.outbox
        webhook = self._webhook(delivery.webhook_id)
        subject = self._subject(delivery) if webhook else None
        if not (webhook and subject and subject.finished_at) or self._post(
            webhook, delivery, subject
        ):
            outbox.done(delivery)
        else:
            age = (datetime.now(UTC) - subject.finished_at).total_seconds()
            outbox.put_off(delivery, min(max(age / 2, _RETRY_SECONDS[0]), _RETRY_SECONDS[1]))

    def _webhook(self, webhook_id: str) -> Webhook | None:
        # The remembered list may not have a new one yet.
        for webhooks in (self._fleet.outbox.webhooks, Webhooks(self._fleet.store).all):
            if found := next((known for known in webhooks() if known.id == webhook_id), None):
                return found
        return None

    def _subject(self, delivery: Delivery) -> Job | BatchProgress | None:
        if delivery.kind == "batch":
            batch = self._fleet.manifests.get(delivery.subject_id)
            return progress(self._fleet, batch) if batch else None
        job = self._fleet.archive.outcomes.get(delivery.subject_id)
        return None if job and job.is_erased else job

    def _post(self, webhook: Webhook, delivery: Delivery, subject: Job | BatchProgress) -> bool:
        if time.monotonic() < self._resting_until.get(webhook.id, 0):
            return False
        data, now = subject.model_dump(mode="json"), datetime.now(UTC)
        event = {"type": f"{delivery.kind}.finished", "timestamp": data["finished_at"]}
        body, event_id = json.dumps(event | {"data": data}), f"{delivery.kind}-{subject.id}"
        headers = {
            "Content-Type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(event_id, now, body),
        }
        try:
            with self._http.stream(
                "POST", str(webhook.url), content=body, headers=headers
            ) as reply:
                fault = None if reply.is_success else f"status {reply.status_code}"
        except httpx.HTTPError as error:
            fault = type(error).__name__  # its text may hold a token from the address
            self._resting_until[webhook.id] = time.monotonic() + _REST_SECONDS
        metrics.WEBHOOK_CALLS.labels("failed" if fault else "delivered").inc()
        if fault:
            log.warning("Webhook %s did not take %s (%s)", webhook.id, event_id, fault)
        return not fault
