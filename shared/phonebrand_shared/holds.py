"""An incident's switches: each turns `accept` into `review` for a brand, a kiosk or the fleet."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from pydantic import Field

from phonebrand.verdict import Record
from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store

_FOLLOW_SECONDS = 0.5


def wait_for_workers() -> None:
    """After this, every worker knows of the change that has just been made."""
    time.sleep(2 * _FOLLOW_SECONDS)


class Hold(Record):
    brand: str | None = None
    kiosk: str | None = None
    since: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def name(self) -> str:
        parts = (self.brand and f"brand {self.brand}", self.kiosk and f"kiosk {self.kiosk}")
        return " at ".join(filter(None, parts)) or "the fleet"

    def covers(self, job: Job) -> bool:
        return self.brand in (None, job.final_brand) and self.kiosk in (None, job.kiosk)


class _Stored(Record):
    format: Literal[1] = 1
    holds: dict[str, Hold]  # by name


class Holds:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Not a TTL, which starts when a read ends: a slow one would keep a new hold from us.
        self._as_of = lru_cache(maxsize=1)(lambda _period: self.all())

    def all(self) -> list[Hold]:
        return list(_parsed(self._store.get(Place.HOLDS)).values())

    def place(self, hold: Hold) -> None:
        self._change(lambda holds: {hold.name: hold} | holds)

    def release(self, name: str) -> None:
        self._change(lambda holds: {kept: holds[kept] for kept in holds if kept != name})

    def applied_to(self, ended: Job) -> Job:
        if ended.model_decision != "accept":
            return ended
        holds = self._as_of(time.monotonic() // _FOLLOW_SECONDS)
        hold = next((hold for hold in holds if hold.covers(ended)), None)
        return ended.held(hold.name) if hold else ended

    def _change(self, change: Callable[[dict[str, Hold]], dict[str, Hold]]) -> None:
        self._store.update(
            Place.HOLDS, lambda old: _Stored(holds=change(_parsed(old))).model_dump_json().encode()
        )
        self._as_of.cache_clear()


def _parsed(stored: bytes | None) -> dict[str, Hold]:
    return _Stored.model_validate_json(stored).holds if stored else {}
