"""COCO: one JSON file for many photos."""

import json
from pathlib import Path
from typing import Annotated, NotRequired, TypedDict

from pydantic import FailFast, FiniteFloat, StringConstraints, TypeAdapter, ValidationError

from phonebrand.detector.labels.sheet import LabelFault, OtherFormat, Sheet

# Beside instances_*.json, the same photos labelled for other tasks.
_OTHER_TASKS = ("captions_", "image_info_", "panoptic_", "person_keypoints_", "stuff_")


class _Image(TypedDict):
    id: int | str
    file_name: str
    width: NotRequired[FiniteFloat | None]
    height: NotRequired[FiniteFloat | None]


class _Category(TypedDict):
    id: int | str
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Annotation(TypedDict):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    iscrowd: NotRequired[bool | None]
    ignore: NotRequired[bool | None]


class _File(TypedDict):
    images: list[_Image]
    categories: list[_Category]
    annotations: Annotated[list[_Annotation], FailFast()]


_LAYOUT = TypeAdapter(_File)


def read(file: Path) -> list[Sheet]:
    if file.name.startswith(_OTHER_TASKS) or not (stated := _stated(file)):
        return []
    names = {str(category["id"]): category["name"] for category in stated["categories"]}
    if any(names[str(category["id"])] != category["name"] for category in stated["categories"]):
        raise LabelFault("two categories have the same id")
    sheets = {
        str(image["id"]): Sheet(
            file, [image["file_name"]], (image.get("width") or 0, image.get("height") or 0)
        )
        for image in stated["images"]
    }
    if len(sheets) < len(stated["images"]):
        raise LabelFault("two images have the same id")
    for number, entry in enumerate(stated["annotations"]):
        sheet, label = sheets.get(str(entry["image_id"])), names.get(str(entry["category_id"]))
        if sheet is None or label is None:
            kind = "image" if sheet is None else "category"
            raise LabelFault(f"annotations.{number} names an unlisted {kind}_id")
        left, top, width, height = entry["bbox"]
        is_ignored = bool(entry.get("iscrowd") or entry.get("ignore"))
        sheet.add(label, (left, top, left + width, top + height), is_ignored)
    return list(sheets.values())


def _stated(file: Path) -> _File | None:
    """None for JSON about something else."""
    try:
        content = json.loads(file.read_bytes())
    except RecursionError:
        raise LabelFault("it is nested too deeply") from None
    except ValueError as error:
        raise LabelFault(f"it is not JSON in UTF-8 ({error})") from None
    keys = content.keys() if isinstance(content, dict) else set()
    if {"shapes", "imagePath"} <= keys:
        raise OtherFormat("LabelMe")
    if not {"images", "annotations"} <= keys:
        return None
    try:
        return _LAYOUT.validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise LabelFault(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
