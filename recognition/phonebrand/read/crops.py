"""Cuts a text box out of a photo, in every way that its lettering may lie."""

import cv2
import numpy as np

from phonebrand.photo import Pixels
from phonebrand.state import Floats

_HEIGHT = 48
_WIDEST = 640
_WIDTH_STEP = 16  # few distinct shapes let the runtime reuse its kernels
_SQUARISH = 1.3


def orientations(pixels: Pixels, box: Floats) -> list[Pixels]:
    """Batches of equal-sized crops: as it lies, upside down, and both of those mirrored.

    Lettering runs along a box's longer side. A squarish box gets a batch for each side.
    """
    batches = []
    for corners in (box, np.roll(box, 1, axis=0)):
        along, across = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)
        if along * _SQUARISH >= across > 0:
            crop = _straighten(pixels, corners, along / across)
            batches.append(np.stack([crop, crop[::-1, ::-1], crop[:, ::-1], crop[::-1]]))
    return batches


def _straighten(pixels: Pixels, corners: Floats, aspect: float) -> Pixels:
    width = int(np.clip(round(aspect * _HEIGHT / _WIDTH_STEP) * _WIDTH_STEP, _HEIGHT, _WIDEST))
    frame = np.array([(0, 0), (width, 0), (width, _HEIGHT), (0, _HEIGHT)], np.float32)
    crop = cv2.warpPerspective(
        pixels,
        cv2.getPerspectiveTransform(corners, frame),
        (width, _HEIGHT),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(crop, np.uint8)
