"""Upright boxes, as rows of left, top, right and bottom."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[np.floating[Any]]
Size = tuple[int, int]  # width and height


def shapes(boxes: Boxes) -> Boxes:
    """Rows of width and height."""
    return boxes[:, 2:] - boxes[:, :2]


def areas(boxes: Boxes) -> Boxes:
    return np.asarray(shapes(boxes).prod(axis=1))


def clipped(boxes: Boxes, size: Size) -> Boxes:
    return np.clip(boxes, 0, (*size, *size))


def overlaps(these: Boxes, those: Boxes) -> Boxes:
    """The area that each of these shares with each of those."""
    start = np.maximum(these[:, None, :2], those[:, :2])
    end = np.minimum(these[:, None, 2:], those[:, 2:])
    return np.asarray((end - start).clip(0).prod(axis=2))
