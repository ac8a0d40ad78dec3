"""Jobs as JSON Lines, or as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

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
    return table_as_csv(_COLUMNS, (map(_row, page) for page in pages))


def table_as_csv(
    columns: Sequence[str], pages: Iterable[Iterable[Mapping[str, object]]]
) -> Iterator[str]:
    yield "\N{BYTE ORDER MARK}" + ",".join(columns) + "\r\n"  # or Excel garbles Chinese names
    for page in pages:
        text = io.StringIO()
        table = csv.DictWriter(text, columns, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
        table.writerows(map(_as_text, page))
        yield text.getvalue()


def _row(job: Job) -> dict[str, object]:
    row = dict(job.verdict or {}) | dict(job)
    error = job.error
    return row | {"error": error and error.code, "message": error and error.message}


def _as_text(row: Mapping[str, object]) -> dict[str, object]:
    return {
        column: f"'{cell}"
        if column != "id" and isinstance(cell, str) and _NOT_READ_AS_TEXT.match(cell)
        else cell
        for column, cell in row.items()
    }
