"""One photo's labels as a file states them, and as they stand once checked against the photo."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from phonebrand.detector.geometry import Boxes, Size

Split = Literal["train", "val", "test"]
Repairs = Counter[str]
Corners = tuple[float, float, float, float]


class LabelFault(Exception):
    """The message is the cause. Whoever catches it names the file."""


class OtherFormat(LabelFault):
    """A labelling program's own file, which is harmless beside labels converted from it."""

    def __init__(self, program: str) -> None:
        super().__init__(f"it is in {program}'s own format. Export Pascal VOC, COCO or YOLO")


@dataclass(slots=True)
class Sheet:
    file: Path
    photo_names: list[str]  # as written, the likeliest first
    size: tuple[float, float] = (0, 0)  # that the boxes refer to
    are_fractions: bool = False  # of the photo's width and height
    boxes: list[Corners] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    ignored: list[bool] = field(default_factory=list)

    def add(self, label: str, box: Corners, ignored: bool = False) -> None:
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
