"""YOLO: a text file for each photo, with a row for each box or polygon, and a list of classes."""

from collections.abc import Iterable
from pathlib import Path

import yaml

from phonebrand.detector.labels.sheet import LabelFault, Repairs, Sheet

Classes = dict[int, str]

_FAR_OUTSIDE = 2  # times the photo's side


def is_class_list(file: Path) -> bool:
    suffix = file.suffix.lower()
    return suffix in (".yaml", ".yml", ".names", ".labels") or file.name.lower() == "classes.txt"


def read_classes(file: Path) -> Classes:
    """Empty for a YAML file about something else."""
    if file.suffix.lower() not in (".yaml", ".yml"):
        names = [line.strip() for line in _text(file).rstrip().splitlines()]
        return {number: name for number, name in enumerate(names) if name}
    try:
        content = yaml.load(file.read_bytes(), yaml.BaseLoader)  # so that a class `no` stays text
        listed = content.get("names", []) if isinstance(content, dict) else []
        if isinstance(listed, str):
            raise ValueError("`names` is not a list")
        numbered: Iterable[tuple[int, str]] = (
            listed.items() if isinstance(listed, dict) else enumerate(listed)
        )
        return {int(number): str(name).strip() for number, name in numbered}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise LabelFault(
            f"its class names cannot be read: {' '.join(str(error).split())}"
        ) from None


def read(file: Path, classes: Classes, repairs: Repairs) -> list[Sheet]:
    """Without a list of classes, their numbers are their names."""
    sheet = Sheet(file, [file.stem], are_fractions=True)
    for number, line in enumerate(_text(file).splitlines(), start=1):
        if not line.strip():
            continue
        try:
            index, *values = map(float, line.split())
        except ValueError:
            raise LabelFault(f"line {number} is not numbers between spaces") from None
        if not index.is_integer() or index < 0 or (classes and index not in classes):
            raise LabelFault(f"line {number} has class {index:g}, which is not in the class list")
        if max(values, default=0) > _FAR_OUTSIDE:
            raise LabelFault(f"line {number} is in pixels, not in fractions of the photo")
        if len(values) == 4:
            x, y, width, height = values
            box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        elif len(values) >= 6 and len(values) % 2 == 0:
            box = (min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
            repairs["polygons, made boxes"] += 1
        else:
            raise LabelFault(f"line {number} has {len(values)} coordinates: no box and no polygon")
        sheet.add(classes.get(int(index), str(int(index))), box)
    return [sheet]


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise LabelFault("it is not UTF-8 text. Save it as UTF-8") from None
