"""Jobs as JSON Lines, or as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from phonebrand_shared.job import Job

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}

# `file` comes first, where its quotes hold even in a program that splits at semicolons.
_COLUMNS = (
    "file", "id", "status", "brand", "confidence", "decision", "reason", "final_brand", "model",
    "error", "message",
)  # fmt: skip
_NOT_READ_AS_TEXT = re.compile(r"\s*[=+\-@＝＋－＠']|[\t\r\n]|(?i:[\d\s.,:/%e+-]+|true|false)$")  # noqa: RUF001


def as_json_lines(pages: Iterable[list[Job]]) -> Iterator[str]:
    return ("".join(job.model_dump_json() + "\n" for job in page) for page in pages)


def as_csv(pages: Iterable[list[Job]]) -> Iterator[str]:
    yield "\N{BYTE ORDER MARK}" + ",".join(_COLUMNS) + "\r\n"  # or Excel garbles Chinese names
    for page in pages:
        text = io.StringIO()
        table = csv.DictWriter(text, _COLUMNS, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
        table.writerows(map(_row, page))
        yield text.getvalue()


def _row(job: Job) -> dict[str, object]:
    row = dict(job.verdict or {}) | dict(job)
    row |= {"error": job.error and job.error.code, "message": job.error and job.error.message}
    for column in ("file", "brand", "final_brand", "message"):
        if isinstance(text := row.get(column), str) and _NOT_READ_AS_TEXT.match(text):
            row[column] = f"'{text}"
    return row
