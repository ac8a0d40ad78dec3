"""COCO: one JSON file for many photos."""

import json
from pathlib import Path
from typing import NotRequired

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from phonebrand.detector.labels.sheet import LabelFault, Sheet


class _Image(TypedDict):
    id: int | str
    file_name: str
    width: NotRequired[float | None]
    height: NotRequired[float | None]


class _Category(TypedDict):
    id: int | str
    name: str


class _Annotation(TypedDict):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    iscrowd: NotRequired[bool]


class _File(TypedDict):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


_LAYOUT = TypeAdapter(_File)


def read(file: Path) -> list[Sheet]:
    try:
        content = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise LabelFault(f"it is not JSON in UTF-8 ({error})") from None
    if not (isinstance(content, dict) and {"images", "categories"} <= content.keys()):
        return []
    try:
        stated = _LAYOUT.validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise LabelFault(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None

    names = {str(category["id"]): category["name"].strip() for category in stated["categories"]}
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
            raise LabelFault(f"annotations.{number} has a {kind}_id that is not listed")
        left, top, width, height = entry["bbox"]
        sheet.add(label, (left, top, left + width, top + height), entry.get("iscrowd", False))
    return list(sheets.values())
