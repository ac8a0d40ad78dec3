"""Which workers are alive and loaded, and how fast each stage is."""

from collections.abc import Iterable, Sequence
from typing import Any

from phonebrand.bundle import STAGES
from phonebrand_shared.connection import KEY_PREFIX, server_time

TASK_SECONDS = 1  # of bulk work; each task costs messages and writes at every later step
_LARGEST_TASK = 32
_PACE = f"{KEY_PREFIX}pace"


def task_size(seconds_per_photo: float) -> int:
    return max(1, round(min(TASK_SECONDS / seconds_per_photo, _LARGEST_TASK)))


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

    def task_sizes(self) -> dict[str, int]:
        paces = dict.fromkeys(STAGES, TASK_SECONDS) | self._redis.hgetall(_PACE)
        return {stage: task_size(float(pace)) for stage, pace in paces.items()}


def _workers_key(stage: str) -> str:
    return f"{KEY_PREFIX}workers:{stage}"
