"""Events that webhooks are owed. The store says which, and Redis says when each is next tried."""

from itertools import islice
from typing import Any, Literal, NamedTuple

from cachetools.func import ttl_cache

from phonebrand_shared.connection import KEY_PREFIX, server_time
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store
from phonebrand_shared.webhooks import Webhooks

FOLLOW_SECONDS = 1  # how soon a new webhook gets events

_DUE = f"{KEY_PREFIX}deliveries"
_CLAIM = """
local now = redis.call('TIME')[1] + 1
local names = redis.call('ZRANGE', KEYS[1], '-inf', now, 'BYSCORE', 'LIMIT', 0, ARGV[1])
for _, name in ipairs(names) do redis.call('ZADD', KEYS[1], now + ARGV[2], name) end
return names
"""


class Delivery(NamedTuple):
    """It only names its subject, so that an erased job leaves nothing here."""

    webhook_id: str
    kind: str
    subject_id: str

    @property
    def name(self) -> str:
        return "-".join(self)


class Outbox:
    def __init__(self, store: Store, redis: Any) -> None:
        self._store = store
        self._redis = redis
        self._claim = redis.register_script(_CLAIM)
        self.webhooks = ttl_cache(ttl=FOLLOW_SECONDS)(Webhooks(store).all)

    def post(self, kind: Literal["job", "batch"], subject_id: str, kiosk: str) -> None:
        for webhook in self.webhooks():
            if webhook.kiosk in (None, kiosk):
                name = Delivery(webhook.id, kind, subject_id).name
                self._store.put(Place.OUTBOX + name, b"")
                self._redis.zadd(_DUE, {name: server_time(self._redis)}, nx=True)

    def claim(self, limit: int, seconds: int) -> list[Delivery]:
        """Those that are due. Unless done or put off, each is due again after `seconds`."""
        return [Delivery(*name.split("-")) for name in self._claim([_DUE], [limit, seconds])]

    def put_off(self, delivery: Delivery, seconds: float) -> None:
        self._redis.zadd(_DUE, {delivery.name: server_time(self._redis) + seconds}, xx=True)

    def done(self, delivery: Delivery) -> None:
        self._store.delete(Place.OUTBOX + delivery.name)
        self._redis.zrem(_DUE, delivery.name)

    def count(self) -> int:
        return int(self._redis.zcard(_DUE))

    def restore(self) -> None:
        """Tell Redis of any that it has lost."""
        names = self._store.names(Place.OUTBOX)
        while some := list(islice(names, 1000)):
            self._redis.zadd(_DUE, dict.fromkeys(some, server_time(self._redis)), nx=True)
