"""Repeats work in the background, through outages: in this process, or in turns with others."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from phonebrand.errors import PhonebrandError
from phonebrand_shared.connection import KEY_PREFIX, OUTAGES

_HELD_MS = 4000  # how long a process that dies in its turn holds a chore up
_STANDBY_SECONDS = 1.5

log = logging.getLogger(__name__)


def every(seconds: float, chore: Callable[[], object], name: str | None = None) -> None:
    name = name or chore.__name__

    def repeat() -> None:
        was_failing = False
        while True:
            try:
                chore()
                was_failing = False
            except Exception as error:
                if not was_failing:
                    is_bug = not isinstance(error, (*OUTAGES, PhonebrandError))
                    log.warning("%s is held up: %s", name, error, exc_info=is_bug)
                was_failing = True
            time.sleep(seconds)

    threading.Thread(target=repeat, name=name, daemon=True).start()


class Turns:
    """Chores that one process at a time does for the fleet. After a wipe, all are due at once.

    A partition can give two processes the same turn, so every chore must bear that.
    """

    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self._held: set[str] = set()
        self._lock = threading.Lock()
        every(1, self._keep_turns)

    def every(self, seconds: float, chore: Callable[[], object], name: str) -> None:
        key, poll = f"{KEY_PREFIX}turn:{name}", min(seconds, 1)

        def take_turn() -> None:
            if not self._redis.set(key, "", nx=True, px=_HELD_MS):
                time.sleep(_STANDBY_SECONDS)  # whoever has the turn tends to take the next too
                return
            with self._lock:
                self._held.add(key)
            try:
                chore()
            except Exception:
                self._hand_back(key, 0)
                time.sleep(
                    poll + _STANDBY_SECONDS
                )  # the fault may be ours alone, so let another process try
                raise
            self._hand_back(key, 0.9 * seconds)  # just short of our own next look

        every(poll, take_turn, name)

    def _hand_back(self, key: str, after_seconds: float) -> None:
        with self._lock:
            self._held.remove(key)
        self._redis.pexpire(key, round(after_seconds * 1000))

    def _keep_turns(self) -> None:
        with self._lock:
            for key in self._held:
                self._redis.pexpire(key, _HELD_MS)
