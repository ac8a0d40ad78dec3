"""The index of recent jobs: for each value that one can filter by, a set in order of creation."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.job import Job, JobPage, JobQuery

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_SCANNED = 5000  # a page may end short, with a cursor, but is never slow


def index_entry(job: Job) -> dict[str, object]:
    """A job as the ledger's script files it."""
    return {
        "id": job.id,
        "record": job.model_dump_json(),
        "status": job.status,
        "position": f"{_position(job.created_at)}:{job.id}",
        "indexes": _index_keys(job.facets()),
    }


def search(
    redis: Any, query: JobQuery, fetch: Callable[[Sequence[str]], list[Job | None]]
) -> JobPage:
    """Newest first. The smallest index that applies is scanned for the other filters."""
    wanted = query.facets()
    index = min(_index_keys(wanted), key=redis.zcard)
    oldest = f"[{_position(query.since)}" if query.since else "-"
    cursor = min(filter(None, (query.cursor, query.until and _position(query.until), "~")))
    found: list[Job] = []
    at_once = query.limit + 1
    for _ in range(_MOST_SCANNED // at_once):
        positions = redis.zrevrangebylex(index, f"({cursor}", oldest, 0, at_once)
        jobs = fetch([position.partition(":")[2] for position in positions])
        for position, job in zip(positions, jobs, strict=True):
            if job and wanted.items() <= job.facets().items():
                if len(found) == query.limit:
                    return JobPage(jobs=found, next_cursor=cursor)
                found.append(job)
            cursor = position
        if len(positions) < at_once:
            return JobPage(jobs=found, next_cursor=None)
    return JobPage(jobs=found, next_cursor=cursor)


def _position(moment: datetime) -> str:
    return f"{max(0, (moment - _EPOCH) // timedelta(microseconds=1)):018d}"


def _index_keys(facets: dict[str, str]) -> list[str]:
    if facets.get("status") == "running":  # a job is filed when it starts and when it ends
        facets = facets | {"status": "queued"}
    names = ["all", *(f"{name}:{value}" for name, value in facets.items())]
    return [f"{KEY_PREFIX}index:{name}" for name in names]
