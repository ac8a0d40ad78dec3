"""Cuts a text box out of a photo, in every way that its lettering may lie."""

import numpy as np

from phonebrand.boxes import cut, sides, ways_to_lie
from phonebrand.photo import Pixels
from phonebrand.state import Floats

WIDEST = 640
_WIDTH_STEP = 16  # few distinct shapes let the runtime reuse its kernels


def orientations(pixels: Pixels, box: Floats, height: int) -> list[Pixels]:
    """As it lies, upside down, and both of those mirrored."""
    crops = []
    for corners in ways_to_lie(box):
        along, across = sides(corners)
        width = round(along / across * height / _WIDTH_STEP) * _WIDTH_STEP
        crop = cut(pixels, corners, int(np.clip(width, height, WIDEST)), height)
        crops += [crop, crop[::-1, ::-1], crop[:, ::-1], crop[::-1]]
    return crops
