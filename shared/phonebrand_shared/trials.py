"""Asks the running workers to load a model, before any job depends on it."""

import time
import uuid
from collections.abc import Callable
from typing import Any

from phonebrand.bundle import Bundle
from phonebrand.errors import ModelError
from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.roster import Roster

_OPEN_TRIAL = f"{KEY_PREFIX}trial"
_OPEN_SECONDS = 3  # renewed while the asker waits
_KEPT_SECONDS = 3600


class Trials:
    def __init__(self, redis: Any, roster: Roster) -> None:
        self._redis = redis
        self._roster = roster

    def hold(self, bundle: Bundle, patience: float = 600) -> None:
        """Returns once every running worker has loaded it. `ModelError` says which cannot."""
        trial, deadline = f"{bundle.version}:{uuid.uuid4().hex}", time.monotonic() + patience
        while True:
            self._redis.set(_OPEN_TRIAL, trial, ex=_OPEN_SECONDS)
            answers = self._redis.hgetall(_answers_key(trial))
            for worker, fault in answers.items():
                if fault:
                    raise ModelError(f"Worker {worker} cannot serve {bundle.version}: {fault}")
            running = {name for stage in bundle.stages for name in self._roster.names(stage)}
            silent = sorted(running - set(answers))
            if not silent:
                return
            if time.monotonic() > deadline:
                raise ModelError(f"Worker {silent[0]} has not loaded {bundle.version} in time.")
            time.sleep(0.2)

    def answer(self, worker: str, load: Callable[[str], object]) -> None:
        """If a trial is open and this worker has not answered it, load its version and say so."""
        trial = self._redis.get(_OPEN_TRIAL)
        if not trial or self._redis.hexists(_answers_key(trial), worker):
            return
        fault = ""
        try:
            load(trial.partition(":")[0])
        except ModelError as error:
            fault = str(error) or "it failed to load"
        key = _answers_key(trial)
        self._redis.pipeline().hset(key, worker, fault).expire(key, _KEPT_SECONDS).execute()


def _answers_key(trial: str) -> str:
    return f"{KEY_PREFIX}trial:{trial}"
