"""The index of recent jobs. It holds what a listing filters by; the records stay in the store."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.job import Job, JobQuery
from phonebrand_shared.ledger.script import AT_ONCE, Script

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_SCANS = 10  # a page may end short, with a cursor, but is never slow


def filing(job: Job) -> dict[str, str]:
    return {"at": _sortable(job.created_at)} | ({} if job.is_erased else job.facets())


class Index:
    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self._run = Script(redis)

    def search(self, query: JobQuery) -> tuple[list[str], str | None]:
        """Ids, newest first, and the cursor of the next page."""
        oldest = f"[{_sortable(query.since)}" if query.since else "-"
        newest = _sortable(query.until) if query.until else "~"
        cursor: str | None = min(query.cursor or newest, newest)
        found: list[str] = []
        for _ in range(_MOST_SCANS):
            ids, cursor = self._run(
                "search",
                facets=query.facets(),
                before=cursor,
                oldest=oldest,
                limit=query.limit - len(found),
                most=AT_ONCE,
            )
            found += ids
            if cursor is None or len(found) == query.limit:
                break
        return found, cursor

    def lacking(self, ids: Sequence[str]) -> list[str]:
        return [job_id for job_id, entry in self._filed(ids) if not entry]

    def not_ruled_out(
        self, ids: Sequence[str], model: str, since: datetime, until: datetime
    ) -> list[str]:
        """Those that are of the model and period, or that the index does not know."""
        first, end = _sortable(since), _sortable(until)
        return [
            job_id
            for job_id, entry in self._filed(ids)
            if not entry or (entry.get("model") == model and first <= entry["at"] < end)
        ]

    def start_of_window(self, size: int) -> datetime:
        """A job created before this would be trimmed at once."""
        last = self._redis.zrevrange(f"{KEY_PREFIX}index:all", size - 1, size - 1)
        return _EPOCH + timedelta(microseconds=int(last[0].partition(":")[0]) if last else 0)

    def trim(self, keep: int) -> None:
        """Forget the oldest finished jobs. The store still has them."""
        self._run("trim", keep=keep, limit=AT_ONCE)

    def forget(self, ids: Sequence[str]) -> None:
        self._run("forget", ids=ids)

    def _filed(self, ids: Sequence[str]) -> Iterator[tuple[str, dict[str, str] | None]]:
        entries = self._redis.mget([f"{KEY_PREFIX}filed:{job_id}" for job_id in ids])
        return zip(ids, (entry and json.loads(entry) for entry in entries), strict=True)


def _sortable(moment: datetime) -> str:
    return f"{max(0, (moment - _EPOCH) // timedelta(microseconds=1)):018d}"
