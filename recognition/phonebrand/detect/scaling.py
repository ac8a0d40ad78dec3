"""Brings a photo to the size at which a text detector works."""

import cv2
import numpy as np

from phonebrand.photo import Pixels

_STRIDE = 32


def scaled_within(pixels: Pixels, least: int, most: int) -> Pixels:
    """Small photos are enlarged, and large ones reduced, until the long side is in the range."""
    height, width = pixels.shape[:2]
    scale = np.clip(max(height, width), least, most) / max(height, width)
    size = [max(1, round(side * scale / _STRIDE)) * _STRIDE for side in (width, height)]
    return np.asarray(cv2.resize(pixels, size), np.uint8)
