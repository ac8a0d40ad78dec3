"""Copies of a batch's outcomes, a hundred to an object, so that an export takes few requests."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Literal

from phonebrand.verdict import Record
from phonebrand_shared.batches.record import number_of
from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store, StoreUnavailable

SHEET_SIZE = 100

Rows = Mapping[str, str | None]  # by id, a job's JSON; None once it is struck out


class _Sheet(Record):
    format: Literal[1] = 1
    rows: Rows


class Sheets:
    """A row may be missing, but is never out of date."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def copy(self, outcomes: Iterable[Job]) -> None:
        by_sheet: dict[str, dict[str, str]] = defaultdict(dict)
        for job in outcomes:
            if job.batch:
                by_sheet[_key(job.batch, number_of(job.id))][job.id] = job.model_dump_json()
        with suppress(StoreUnavailable):  # an export is only slower for it
            for key, rows in by_sheet.items():
                self._write(key, rows, may_replace=False)

    def strike_out(self, job: Job) -> None:
        """Before its outcome changes. It lasts, so a worker that copies late changes nothing."""
        if job.batch:
            self._write(_key(job.batch, number_of(job.id)), {job.id: None}, may_replace=True)

    def read(self, batch_id: str, number: int) -> dict[str, Job]:
        """By id, the jobs on the sheet that has that number's place."""
        rows = _rows(self._store.get(_key(batch_id, number)))
        return {job_id: Job.model_validate_json(row) for job_id, row in rows.items() if row}

    def _write(self, key: str, rows: Rows, *, may_replace: bool) -> None:
        def merged(stored: bytes | None) -> bytes | None:
            old = _rows(stored)
            new = {**old, **rows} if may_replace else {**rows, **old}
            return None if new == old else _Sheet(rows=new).model_dump_json().encode()

        self._store.update(key, merged)


def _rows(stored: bytes | None) -> Rows:
    return _Sheet.model_validate_json(stored).rows if stored else {}


def _key(batch_id: str, number: int) -> str:
    return f"{Place.BATCH_SHEETS}{batch_id}/{number // SHEET_SIZE:08}"
