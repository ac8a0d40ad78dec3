"""The verdicts that a rerun has changed, as CSV or JSON Lines."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from phonebrand_gateway.exports import table_as_csv
from phonebrand_shared.job import Job
from phonebrand_shared.reruns import has_changed, is_comparable

_COLUMNS = (
    "file", "id", "kiosk", "reference", "created_at", "final_brand", "reviewer",
    "old_brand", "old_decision", "new_brand", "new_decision", "new_confidence", "error",
)  # fmt: skip


class Changes:
    """Counts them as they pass. A photo that could not be rerun is listed too, with its cause."""

    def __init__(self, pairs: Iterable[tuple[Job, Job]]) -> None:
        self._pairs = pairs
        self.counts = Counter[str]()

    def as_csv(self) -> Iterator[str]:
        return table_as_csv(_COLUMNS, ([row] for row in self._rows()))

    def as_json_lines(self) -> Iterator[str]:
        return (json.dumps(row) + "\n" for row in self._rows())

    def _rows(self) -> Iterator[dict[str, object]]:
        for job, again in self._pairs:
            if is_comparable(job, again):
                error, kind = None, "changed" if has_changed(job, again) else "unchanged"
            elif job.error and job.error == again.error:
                error, kind = None, "unchanged"
            else:
                error, kind = again.error.code if again.error else "photo_missing", "failed"
            self.counts[kind] += 1
            if kind != "unchanged":
                yield _row(job, again, error)


def _row(job: Job, again: Job, error: str | None) -> dict[str, object]:
    old, new = job.verdict, None if error else again.verdict
    return job.model_dump(mode="json", include=set(_COLUMNS[:6])) | {
        "reviewer": job.label and job.label.reviewer,
        "old_brand": old and old.brand,
        "old_decision": job.model_decision,
        "new_brand": new and new.brand,
        "new_decision": new and again.model_decision,
        "new_confidence": new and new.confidence,
        "error": error,
    }
