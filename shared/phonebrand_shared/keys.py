"""API keys. The store holds only their hashes."""

import hashlib
import re
import secrets
from datetime import UTC, datetime
from typing import Literal

from phonebrand.verdict import Record
from phonebrand_shared.layout import Place
from phonebrand_shared.refusals import Unusable
from phonebrand_shared.store import Store

Role = Literal["kiosk", "reviewer", "admin", "read-only"]
DEFAULT_RATE = 20


def kiosk_name(name: str) -> str:
    """It is also a folder in the store, and part of a pattern in the store's policies."""
    if not (re.fullmatch(r"[^/\\*?$]{1,100}", name) and name.strip(". ") and name.isprintable()):
        raise Unusable("invalid_name", "A name has 1 to 100 characters, and none of / \\ * ? $.")
    return name


class Key(Record):
    format: Literal[1] = 1
    id: str
    name: str  # the `kiosk` of the jobs that it submits
    role: Role
    rate: int | None = None  # requests a second
    created_at: datetime


class Keys:
    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, name: str, role: Role, rate: int | None = None) -> str:
        """The new secret, which cannot be read again. A `rate` of 0, or an admin's, is no limit."""
        if rate is None:
            rate = 0 if role == "admin" else DEFAULT_RATE
        secret = f"pb_{secrets.token_urlsafe(32)}"
        digest = _digest(secret)
        key = Key(
            id=digest[:12],
            name=kiosk_name(name),
            role=role,
            rate=rate or None,
            created_at=datetime.now(UTC),
        )
        self._store.put(Place.KEYS + digest, key.model_dump_json().encode())
        return secret

    def verify(self, secret: str) -> Key | None:
        return self._get(_digest(secret))

    def all(self) -> list[Key]:
        keys = filter(None, map(self._get, self._store.names(Place.KEYS)))
        return sorted(keys, key=lambda key: key.created_at)

    def revoke(self, key_id: str) -> bool:
        digests = [digest for digest in self._store.names(Place.KEYS) if digest[:12] == key_id]
        for digest in digests:
            self._store.delete(Place.KEYS + digest)
        return bool(digests)

    def _get(self, digest: str) -> Key | None:
        record = self._store.get(Place.KEYS + digest)
        return Key.model_validate_json(record) if record else None


def _digest(secret: str) -> str:
    # A fast hash is enough for 256 random bits.
    return hashlib.sha256(secret.encode()).hexdigest()
