"""From a map of text scores to a box around each line, as in DBNet (Liao et al., 2020).

RapidOCR has this step too, but takes half a second to import.
"""

import cv2
import numpy as np
import pyclipper

from phonebrand.boxes import sides
from phonebrand.state import Floats

_TEXT = 0.2  # the score from which a pixel counts
_LEAST_MEAN = 0.4
_GROWTH = 1.6  # the network marks only the core of a line
_THINNEST_CORE, _THINNEST_LINE, _THINNEST_IN_PHOTO = 3, 5, 4  # pixels
_MOST_BLOBS = 1000


def outlines(scores: Floats, width: int, height: int) -> list[Floats]:
    """Corners clockwise from the top left, in a picture of that size."""
    text = cv2.dilate((scores > _TEXT).astype(np.uint8), np.ones((2, 2), np.uint8))
    blobs, _ = cv2.findContours(text, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    boxes = []
    for core in map(cv2.minAreaRect, blobs[:_MOST_BLOBS]):
        if min(core[1]) < _THINNEST_CORE or _mean_within(core, scores) < _LEAST_MEAN:
            continue
        line = _grown(core)
        scaled = np.round(cv2.boxPoints(line) / scores.shape[::-1] * (width, height))
        box = _clockwise(scaled.clip(0, (width, height))).clip(0, (width - 1, height - 1))
        if min(line[1]) >= _THINNEST_LINE and min(sides(box)) >= _THINNEST_IN_PHOTO:
            boxes.append(box.astype(np.float32))
    return boxes


def _mean_within(rectangle: cv2.typing.RotatedRect, scores: Floats) -> float:
    inside = np.zeros(scores.shape, np.uint8)
    cv2.fillPoly(inside, [cv2.boxPoints(rectangle).astype(np.int32)], 1)
    return cv2.mean(scores, inside)[0]


def _grown(core: cv2.typing.RotatedRect) -> cv2.typing.RotatedRect:
    """By its area over its perimeter."""
    along, across = core[1]
    offset = pyclipper.PyclipperOffset()
    offset.AddPath(cv2.boxPoints(core), pyclipper.JT_ROUND, pyclipper.ET_CLOSEDPOLYGON)
    [outline] = offset.Execute(_GROWTH * along * across / (2 * (along + across)))
    return cv2.minAreaRect(np.array(outline))


def _clockwise(corners: Floats) -> Floats:
    by_x = corners[corners[:, 0].argsort(stable=True)]
    left, right = (pair[pair[:, 1].argsort(stable=True)] for pair in (by_x[:2], by_x[2:]))
    return np.array([left[0], right[0], right[1], left[1]])
