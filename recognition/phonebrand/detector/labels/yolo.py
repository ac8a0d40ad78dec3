"""YOLO: a text file for each photo, with a row for each box or polygon."""

import re
from math import isfinite
from pathlib import Path

from phonebrand.detector.labels.sheet import Corners, LabelFault, Repairs, Sheet

Classes = dict[int, str]

_FAR_OUTSIDE = 2  # times the photo's side
_ROW = re.compile(r"\s*\d+([ \t]+-?[\d.,][\d.,e-]*){4}")


def starts_with_a_row(file: Path) -> bool:
    """Tells the labels of a missing photo from notes."""
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return bool(_ROW.match(text.read(200)))


def read(file: Path, classes: Classes, repairs: Repairs) -> list[Sheet]:
    sheet = Sheet(file, [file.stem], are_fractions=True)
    for number, line in enumerate(text_of(file).splitlines(), start=1):
        if not line.strip():
            continue
        try:
            index, *values = _numbers(line)
            sheet.add(_name(index, classes), _box(values))
        except LabelFault as fault:
            raise LabelFault(f"line {number} {fault}") from None
        repairs["polygons, made boxes"] += len(values) > 4
        repairs["rows with decimal commas, read as points"] += "," in line
        repairs["boxes without a class list, named by number"] += not classes
    return [sheet]


def text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise LabelFault("it is not UTF-8 text. Save it as UTF-8") from None


def _numbers(line: str) -> list[float]:
    try:
        numbers = list(map(float, line.replace(",", ".").split()))
    except ValueError:
        numbers = []
    if not (numbers and all(map(isfinite, numbers))):
        raise LabelFault("is not numbers between spaces")
    return numbers


def _name(index: float, classes: Classes) -> str:
    if not index.is_integer() or index < 0 or (classes and index not in classes):
        raise LabelFault(f"has class {index:g}, which is not in the class list")
    return classes.get(int(index), str(int(index)))


def _box(values: list[float]) -> Corners:
    if len(values) < 4 or len(values) % 2:
        raise LabelFault(f"has {len(values)} coordinates: no box and no polygon")
    if max(values) > _FAR_OUTSIDE:
        raise LabelFault("is in pixels, not in fractions of the photo")
    if len(values) > 4:
        return min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
    x, y, width, height = values
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2
