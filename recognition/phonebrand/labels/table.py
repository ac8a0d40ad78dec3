"""A `file,brand` table, as a spreadsheet saves it."""

import csv
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path, PureWindowsPath

from phonebrand.brands import spelling
from phonebrand.errors import DataError
from phonebrand.files import MAX_BYTES, spelled

_COLUMNS = ("file", "brand")


def read_table(table: Path) -> list[tuple[Path, str]]:
    """Each row's photo and label. Relative paths start from the table's folder."""
    try:
        if table.stat().st_size > MAX_BYTES:  # such as the archive of the photos
            raise DataError(f"{table} is over {MAX_BYTES // 10**6} MB. Give a folder or a table.")
        lines = table.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        rows = list(_rows(lines, table))
    except UnicodeDecodeError:
        raise DataError(f"{table} is not a table in UTF-8. Save it as 'CSV UTF-8'.") from None
    except (OSError, csv.Error) as error:
        raise DataError(f"{table}: {getattr(error, 'strerror', error)}") from None
    if not rows:
        raise DataError(f"{table} has no rows under its header.")
    entries = cache(_entries)
    return [(_locate(file, table.parent, entries), label) for file, label in rows]


def _rows(lines: list[str], table: Path) -> Iterator[tuple[str, str]]:
    start, delimiter, places = _header(lines, table)
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    for row in rows:
        file, label = (row[place].strip() if place < len(row) else "" for place in places)
        if not (file or label) or (spelling(file), spelling(label)) == _COLUMNS:
            continue
        if not (file and label):
            lacking = "brand" if file else "file"
            line = start + rows.line_num
            raise DataError(f"{table}, line {line}: {file or label!r} has no {lacking}.")
        yield file, label


def _header(lines: list[str], table: Path) -> tuple[int, str, list[int]]:
    """The first line that names both columns, its delimiter, and their places."""
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            names = [spelling(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if set(_COLUMNS) <= set(names):
                if twice := [name for name in _COLUMNS if names.count(name) > 1]:
                    raise DataError(f"{table} has two columns named {twice[0]}.")
                return number, delimiter, [names.index(name) for name in _COLUMNS]
    raise DataError(f"{table} needs a header with the columns `file` and `brand`, in UTF-8.")


def _locate(file: str, folder: Path, entries: Callable[[Path], dict[str, Path]]) -> Path:
    """A full path from another machine is found by its longest ending that is in `folder`."""

    def respelt(parts: tuple[str, ...]) -> Path:
        """Windows ignores letter case, and macOS how accents are composed."""
        path = folder
        for part in parts:
            exact = path / part
            path = exact if os.path.lexists(exact) else entries(path).get(spelled(part), exact)
        return path

    written = PureWindowsPath(file)
    starts = range(1, len(written.parts)) if written.anchor else [0]
    given = folder / written.as_posix()
    candidates = chain([folder / file, given], (respelt(written.parts[n:]) for n in starts))
    return next(filter(os.path.exists, candidates), given)


def _entries(folder: Path) -> dict[str, Path]:
    """By spelling, but for names that share theirs."""
    with suppress(OSError, ValueError):
        names = Counter(spelled(path.name) for path in folder.iterdir())
        return {name: path for path in folder.iterdir() if names[name := spelled(path.name)] == 1}
    return {}
