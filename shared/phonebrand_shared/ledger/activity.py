"""What the fleet has done in the last hour, and each kiosk lately."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from phonebrand_shared.connection import KEY_PREFIX, server_time
from phonebrand_shared.job import Job

_MINUTES = 60


@dataclass(frozen=True)
class KioskActivity:
    last_photo_at: datetime
    photos: int  # its latest few
    retakes: int  # among those


def activity_of(job: Job) -> dict[str, object]:
    assert job.finished_at
    verdict, is_live = job.verdict, job.lane == "live"
    counts = [f"lane:{job.lane}", f"outcome:{verdict.decision if verdict else job.status}"]
    if verdict and verdict.brand and not job.rerun_of:
        counts.append(f"brand:{verdict.brand}")
    activity: dict[str, object] = {"at": str(job.finished_at.timestamp()), "counts": counts}
    if is_live:
        activity["seconds"] = (job.finished_at - job.created_at).total_seconds()
    if job.kiosk and not job.batch:
        activity |= {"kiosk": job.kiosk, "retake": int(job.model_decision == "retake")}
    return activity


class Activity:
    def __init__(self, redis: Any) -> None:
        self._redis = redis

    def minutes(self) -> dict[datetime, Counter[str]]:
        """Oldest first. The names are lane:<lane>, outcome:<decision or failed> and brand:<key>."""
        this = int(server_time(self._redis) // 60)
        minutes, pipeline = range(this - _MINUTES + 1, this + 1), self._redis.pipeline()
        for minute in minutes:
            pipeline.hgetall(f"{KEY_PREFIX}activity:{minute}")
        return {
            _moment(minute * 60): Counter({name: int(count) for name, count in counts.items()})
            for minute, counts in zip(minutes, pipeline.execute(), strict=True)
        }

    def latencies(self) -> list[float]:
        """The seconds that the hour's latest live photos took, shortest first."""
        since = server_time(self._redis) - 60 * _MINUTES
        noted = self._redis.zrangebyscore(f"{KEY_PREFIX}latencies", since, "+inf")
        return sorted(float(each.split()[1]) for each in noted)

    def kiosks(self) -> dict[str, KioskActivity]:
        noted = self._redis.hgetall(f"{KEY_PREFIX}kiosks")
        return {name: _kiosk(*summary.split()) for name, summary in noted.items()}


def _kiosk(at: str, photos: str, retakes: str) -> KioskActivity:
    return KioskActivity(_moment(float(at)), int(photos), int(retakes))


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
