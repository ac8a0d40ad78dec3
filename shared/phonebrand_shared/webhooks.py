"""The addresses that the operator has configured. No request can name another."""

import base64
import secrets
from collections.abc import Callable
from typing import Literal

from pydantic import HttpUrl

from phonebrand.verdict import Record
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store

FOLLOW_SECONDS = 1  # how soon a new webhook gets events


class Webhook(Record):
    id: str
    url: HttpUrl
    kiosk: str | None  # only that kiosk's events; None for all
    secret: str


class _Stored(Record):
    format: Literal[1] = 1
    webhooks: list[Webhook]


class Webhooks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Webhook]:
        return _parsed(self._store.get(Place.WEBHOOKS))

    def add(self, url: HttpUrl, kiosk: str | None = None) -> Webhook:
        secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
        new = Webhook(id=secrets.token_hex(6), url=url, kiosk=kiosk, secret=secret)
        self._change(lambda webhooks: webhooks if new in webhooks else [*webhooks, new])
        return new

    def remove(self, webhook_id: str) -> None:
        self._change(lambda webhooks: [kept for kept in webhooks if kept.id != webhook_id])

    def _change(self, change: Callable[[list[Webhook]], list[Webhook]]) -> None:
        self._store.update(
            Place.WEBHOOKS,
            lambda old: _Stored(webhooks=change(_parsed(old))).model_dump_json().encode(),
        )


def _parsed(stored: bytes | None) -> list[Webhook]:
    return _Stored.model_validate_json(stored).webhooks if stored else []
