"""Events that webhooks are owed. The store says which, and Redis says when each is next tried."""

from dataclasses import asdict, dataclass
from itertools import batched
from typing import Any, Literal

from cachetools.func import ttl_cache

from phonebrand_shared.layout import Place
from phonebrand_shared.ledger.script import AT_ONCE, Script
from phonebrand_shared.store import Store
from phonebrand_shared.webhooks import FOLLOW_SECONDS, Webhooks


@dataclass(frozen=True)
class Delivery:
    """It only names its subject, so that an erased job leaves nothing here."""

    webhook_id: str
    event_id: str  # job-<id>, batch-<id> or label-<id>-<revision>

    @property
    def key(self) -> str:
        return f"{Place.OUTBOX}{self.webhook_id}-{self.event_id}"


class Outbox:
    def __init__(self, store: Store, redis: Any) -> None:
        self._store = store
        self._run = Script(redis)
        self.webhooks = ttl_cache(ttl=FOLLOW_SECONDS)(Webhooks(store).all)

    def post(self, kind: Literal["job", "batch", "label"], subject_id: str, kiosk: str) -> None:
        for webhook in self.webhooks():
            if webhook.kiosk in (None, kiosk):
                delivery = Delivery(webhook.id, f"{kind}-{subject_id}")
                self._store.put(delivery.key, b"")
                self._run("owe", deliveries=[asdict(delivery)])

    def due_webhooks(self) -> list[str]:
        return list(self._run("due_webhooks"))

    def claim(self, webhook_id: str, seconds: int) -> Delivery | None:
        """One that is due. Unless it is done or put off, it is due again after `seconds`."""
        event_id = self._run("claim_delivery", webhook_id=webhook_id, seconds=seconds)
        return Delivery(webhook_id, event_id) if event_id else None

    def put_off(self, delivery: Delivery, seconds: float) -> None:
        self._run("put_off_delivery", **asdict(delivery), seconds=seconds)

    def done(self, delivery: Delivery) -> None:
        self._store.delete(delivery.key)
        self._run("end_delivery", **asdict(delivery))

    def count(self) -> int:
        return int(self._run("count_deliveries"))

    def restore(self) -> None:
        """Tell Redis of any that it has lost."""
        stored = (asdict(Delivery(*name.split("-", 1))) for name in self._store.names(Place.OUTBOX))
        for some in batched(stored, AT_ONCE):
            self._run("owe", deliveries=some)
