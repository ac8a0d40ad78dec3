"""Which workers are alive and loaded, how fast each stage is, and whose turn a chore is."""

from collections.abc import Iterable, Sequence
from typing import Any

from phonebrand_shared.connection import KEY_PREFIX, server_time

_CHUNK_SECONDS = 0.2  # the longest that a live photo should wait behind bulk work at one step
_LARGEST_CHUNK = 32
_PACE = f"{KEY_PREFIX}pace"


class Roster:
    def __init__(self, redis: Any) -> None:
        self._redis = redis

    def report(self, worker: str, stages: Iterable[str], alive_seconds: float) -> None:
        """Count the worker for the next `alive_seconds`; 0 signs it off."""
        now, pipeline = server_time(self._redis), self._redis.pipeline()
        for key in map(_workers_key, stages):
            pipeline.zadd(key, {worker: now + alive_seconds}).zremrangebyscore(key, 0, now)
        pipeline.execute()

    def workers(self, stages: Sequence[str]) -> dict[str, int]:
        now, pipeline = server_time(self._redis), self._redis.pipeline()
        for stage in stages:
            pipeline.zcount(_workers_key(stage), now, "+inf")
        return dict(zip(stages, pipeline.execute(), strict=True))

    def names(self, stage: str) -> list[str]:
        return list(
            self._redis.zrangebyscore(_workers_key(stage), server_time(self._redis), "+inf")
        )

    def report_pace(self, seconds_per_photo: dict[str, float]) -> None:
        if seconds_per_photo:
            self._redis.hset(_PACE, mapping=seconds_per_photo)

    def chunk_size(self, stage: str) -> int:
        pace = float(self._redis.hget(_PACE, stage) or _CHUNK_SECONDS)
        return max(1, min(round(_CHUNK_SECONDS / pace), _LARGEST_CHUNK))

    def take_turn(self, chore: str, seconds: float) -> bool:
        """True for one caller in the fleet every `seconds`, and at once after Redis is wiped."""
        key = f"{KEY_PREFIX}turn:{chore}"
        return bool(self._redis.set(key, "", nx=True, px=round(seconds * 1000)))


def _workers_key(stage: str) -> str:
    return f"{KEY_PREFIX}workers:{stage}"
