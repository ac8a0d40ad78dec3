"""The working copy of one region of a photo, cut from its full-size pixels."""

from math import ceil

import numpy as np

from phonebrand.photo import WORKING_SIDE, Pixels, Source, decode
from phonebrand.quality import Quality
from phonebrand.state import PhotoState, Region

_MOST_SIDE = 8192  # of the whole photo, on the way; more would take gigabytes


def closeup(original: Source, size: tuple[int, int], region: Region) -> Pixels:
    """`size` is the upright original's."""
    left, top, right, bottom = region
    side = ceil(max(size) * WORKING_SIDE / max(right - left, bottom - top))
    whole = decode(original, min(side, _MOST_SIDE)).pixels
    scale = np.divide(whole.shape[1::-1], size)
    (left, top), (right, bottom) = np.floor(scale * region[:2]), np.ceil(scale * region[2:])
    return whole[int(top) : int(bottom), int(left) : int(right)].copy()


def closed_in(state: PhotoState, original: Source, region: Region | None) -> PhotoState:
    if region is None:
        return state
    pixels = closeup(original, state.original_size, region)
    return state.having(region=region, working_copy=pixels, quality=Quality.of(pixels))
