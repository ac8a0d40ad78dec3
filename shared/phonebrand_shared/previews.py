"""Photos as people may see them. Blanking takes the text reader, so a worker draws them."""

from collections.abc import Iterable
from typing import Any, Literal

from phonebrand.errors import PhotoError
from phonebrand.state import Region
from phonebrand.verdict import Failure, Record
from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.layout import Place
from phonebrand_shared.queues import Queues
from phonebrand_shared.roster import Roster
from phonebrand_shared.store import Store

DRAWN_BY = "read"  # the stage whose workers have a runtime for it anyway
_ASKED_SECONDS = 30  # after this, a request that was lost is made again
_FAILED_SECONDS = 5


class Preview(Record, ser_json_bytes="base64", val_json_bytes="base64"):
    format: Literal[1] = 1
    region: Region  # the part of the upright original that it shows
    jpeg: bytes


class Previews:
    def __init__(self, store: Store, redis: Any, queues: Queues, roster: Roster) -> None:
        self._store = store
        self._redis = redis
        self._queues = queues
        self._roster = roster

    def get(self, job_id: str) -> Preview | None:
        stored = self._store.get(Place.PREVIEWS + job_id)
        return Preview.model_validate_json(stored) if stored else None

    def can_be_drawn(self) -> bool:
        return bool(self._roster.names(DRAWN_BY))

    def prepare(self, ids: Iterable[str]) -> None:
        """Ask a worker for those that nobody has asked for lately."""
        for job_id in ids if self.can_be_drawn() else ():
            if self._redis.set(_asked_key(job_id), "", nx=True, ex=_ASKED_SECONDS):
                self._queues.ask_for_preview(job_id)

    def check(self, job_id: str) -> None:
        """Raises `PhotoError` if a worker has just failed to draw it."""
        if noted := self._redis.get(_asked_key(job_id)):
            failure = Failure.model_validate_json(noted)
            raise PhotoError(failure.code, failure.message)

    def put(self, job_id: str, outcome: Preview | Failure) -> None:
        if isinstance(outcome, Preview):
            self._store.put(Place.PREVIEWS + job_id, outcome.model_dump_json().encode())
        else:
            self._redis.set(_asked_key(job_id), outcome.model_dump_json(), ex=_FAILED_SECONDS)

    def delete(self, job_id: str) -> None:
        self._store.delete(Place.PREVIEWS + job_id)


def _asked_key(job_id: str) -> str:
    return f"{KEY_PREFIX}preview:{job_id}"
