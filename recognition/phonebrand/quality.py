"""How bright, how varied and how sharp a photo is."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from phonebrand.photo import Pixels
from phonebrand.verdict import Record

_SIDE = 256
_TOP = 0.995  # a quantile: a phone is mostly plain, and only its edges and lenses tell
_STEP = 6


class Quality(Record):
    brightness: float  # the grey level of the brightest parts, from 0 to 1
    contrast: float  # the rise of the strongest edges, from 0 to 1
    sharpness: float  # the share of that rise which happens in one pixel

    @staticmethod
    def of(pixels: Pixels) -> Quality:
        picture = Image.fromarray(pixels).convert("L")
        picture.thumbnail((_SIDE, _SIDE), Image.Resampling.BOX, reducing_gap=None)
        grey = np.asarray(picture, np.int16)

        def rise(step: int) -> float:
            changes = [grey[step:] - grey[:-step], grey[:, step:] - grey[:, :-step]]
            sizes = np.abs(np.concatenate([change.ravel() for change in changes]))
            return _top(sizes) if sizes.size else 0

        whole_rise = rise(_STEP)
        return Quality(
            brightness=_top(grey.ravel()) / 255,
            contrast=whole_rise / 255,
            sharpness=(rise(1) + 1) / (whole_rise + 1),
        )


def _top(levels: NDArray[np.int16]) -> int:
    """By counting, which is several times as fast as `np.quantile`."""
    return int(np.bincount(levels).cumsum().searchsorted(_TOP * len(levels)))
