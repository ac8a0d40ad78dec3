"""Tells when two files are one picture, though resized or saved again."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import KDTree

from phonebrand.photo import Pixels

Fingerprints = NDArray[np.uint8]

_SIDE = 24
_MOST_DIFFERENCE = 8  # in any cell's grey level


def fingerprint(pixels: Pixels) -> Fingerprints:
    grey = Image.fromarray(pixels).convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    return np.asarray(grey).ravel()


def copies(pictures: Fingerprints, among: Fingerprints) -> list[list[int]]:
    """For each picture, the places of its copies."""
    found = KDTree(among).query_ball_point(pictures, _MOST_DIFFERENCE, p=np.inf)
    return list(found)
