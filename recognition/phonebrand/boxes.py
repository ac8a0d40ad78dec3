"""Boxes as four corners, clockwise from the top left of their lettering."""

import cv2
import numpy as np

from phonebrand.photo import Pixels
from phonebrand.state import Floats

_SQUARISH = 1.3


def rectangle(left: float, top: float, right: float, bottom: float) -> Floats:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32)


def stacked(boxes: list[Floats]) -> Floats:
    return np.array(boxes, np.float32).reshape(-1, 4, 2)


def sides(box: Floats) -> tuple[float, float]:
    """The lengths along and across the lettering."""
    along, across = np.linalg.norm(box[[1, 3]] - box[0], axis=1).tolist()
    return along, across


def left_to_right(box: Floats) -> Floats:
    """The same box, clockwise, with its lettering running rightwards or, if steeply, downwards."""
    along = box[1] - box[0]
    if along[np.abs(along).argmax()] < 0:
        box = box[[1, 0, 3, 2]]
    return box[::-1].copy() if np.linalg.det(box[[1, 3]] - box[0]) < 0 else box


def ways_to_lie(box: Floats) -> list[Floats]:
    """Lettering runs along a box's longer side, or along either side of a squarish one."""
    turns = [box, np.roll(box, 1, axis=0)]
    return [turn for turn in turns if sides(turn)[0] * _SQUARISH >= sides(turn)[1] > 0]


def cut(pixels: Pixels, box: Floats, width: int, height: int) -> Pixels:
    """The box's content, warped upright."""
    crop = cv2.warpPerspective(
        pixels,
        cv2.getPerspectiveTransform(box, rectangle(0, 0, width, height)),
        (width, height),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(crop, np.uint8)
