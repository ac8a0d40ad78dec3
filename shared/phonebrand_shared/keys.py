"""API keys. The store holds only their hashes."""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import Literal

from phonebrand.verdict import Record
from phonebrand_shared.store import Store

Role = Literal["kiosk", "admin"]
_PREFIX = "keys/"


class Key(Record):
    format: Literal[1] = 1
    id: str
    name: str  # the `kiosk` of the jobs that it submits
    role: Role
    created_at: datetime


class Keys:
    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, name: str, role: Role) -> str:
        """The new secret, which cannot be read again."""
        secret = f"pb_{secrets.token_urlsafe(32)}"
        digest = _digest(secret)
        key = Key(id=digest[:12], name=name, role=role, created_at=datetime.now(UTC))
        self._store.put(_PREFIX + digest, key.model_dump_json().encode())
        return secret

    def verify(self, secret: str) -> Key | None:
        return self._get(_digest(secret))

    def all(self) -> list[Key]:
        keys = filter(None, map(self._get, self._store.names(_PREFIX)))
        return sorted(keys, key=lambda key: key.created_at)

    def revoke(self, key_id: str) -> bool:
        digests = [digest for digest in self._store.names(_PREFIX) if digest[:12] == key_id]
        for digest in digests:
            self._store.delete(_PREFIX + digest)
        return bool(digests)

    def _get(self, digest: str) -> Key | None:
        record = self._store.get(_PREFIX + digest)
        return Key.model_validate_json(record) if record else None


def _digest(secret: str) -> str:
    # A fast hash is enough for 256 random bits.
    return hashlib.sha256(secret.encode()).hexdigest()
