"""One photo's labels as a file states them, and as they stand once checked against the photo."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from phonebrand.detector.geometry import Boxes, Size, clipped, shapes

Split = Literal["train", "val", "test"]
Repairs = Counter[str]

_SAME_SHAPE = 0.01
_ROUNDING = 0.01  # pixels


class LabelFault(Exception):
    """The message is the cause. Whoever catches it names the file."""


@dataclass
class Sheet:
    file: Path
    photo_names: list[str]  # as written, the likeliest first
    size: tuple[float, float] = (0, 0)  # that the boxes refer to
    are_fractions: bool = False  # of the photo's width and height
    boxes: list[tuple[float, float, float, float]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    ignored: list[bool] = field(default_factory=list)

    def add(
        self, label: str, box: tuple[float, float, float, float], ignored: bool = False
    ) -> None:
        self.boxes.append(box)
        self.labels.append(label)
        self.ignored.append(ignored)


@dataclass(frozen=True)
class Scene:
    path: Path
    size: Size  # upright
    split: Split | None
    boxes: Boxes
    labels: tuple[str, ...]
    ignored: NDArray[np.bool_]  # difficult objects and crowds: neither taught nor scored


def checked(sheet: Sheet, path: Path, size: Size, split: Split | None, repairs: Repairs) -> Scene:
    stated = np.array(sheet.boxes, float).reshape(-1, 4)
    whole = stated * np.tile(_scale(sheet, size, repairs), 2)
    boxes = clipped(whole, size)
    is_flat = (shapes(whole) == 0).any(axis=1)
    faults = {
        "is not made of numbers": ~np.isfinite(stated).all(axis=1),
        "ends before it starts: its corners are swapped, or it holds a width and a height": (
            shapes(whole) < 0
        ).any(axis=1),
        f"lies outside the {size[0]} x {size[1]} photo": (shapes(boxes) == 0).any(axis=1)
        & ~is_flat,
    }
    for cause, is_faulty in faults.items():
        if is_faulty.any():
            place = is_faulty.argmax()
            corners = ", ".join(f"{number:g}" for number in stated[place])
            raise LabelFault(f"the {sheet.labels[place]} box at {corners} {cause}")
    repairs["boxes without area, dropped"] += int(is_flat.sum())
    repairs["boxes past the edge, clipped"] += int(
        (abs(whole - boxes) > _ROUNDING).any(axis=1).sum()
    )
    labels = tuple(label for label, flat in zip(sheet.labels, is_flat, strict=True) if not flat)
    return Scene(
        path, size, split, boxes[~is_flat], labels, np.array(sheet.ignored, bool)[~is_flat]
    )


def _scale(sheet: Sheet, size: Size, repairs: Repairs) -> tuple[float, float]:
    if sheet.are_fractions:
        return size
    if sheet.size == size:
        return 1, 1
    if min(sheet.size) <= 0:
        repairs["missing sizes, taken from the photo"] += 1
        return 1, 1
    across, down = size[0] / sheet.size[0], size[1] / sheet.size[1]
    if abs(across / down - 1) <= _SAME_SHAPE:
        repairs["photos resized since labelling, boxes scaled"] += 1
        return across, down
    cause = (
        "it was turned, by hand or by its EXIF tag" if sheet.size == size[::-1] else "it differs"
    )
    raise LabelFault(
        f"it is for a photo of {sheet.size[0]:g} x {sheet.size[1]:g}, but upright the photo is "
        f"{size[0]} x {size[1]}: {cause}, so the boxes' places are unknown"
    )
