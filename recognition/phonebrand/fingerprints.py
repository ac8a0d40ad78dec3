"""Tells when two files are one picture, though resized, saved again, turned or mirrored."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.spatial import KDTree

from phonebrand.photo import Pixels

Fingerprints = NDArray[np.uint8]

_SIDE = 64  # fine enough to tell two phones on one tray apart by their lettering
_COARSE_SIDE = 8
_MOST_DIFFERENCE = 10  # in any cell's grey level


def fingerprint(pixels: Pixels) -> Fingerprints:
    grey = Image.fromarray(pixels).convert("L")
    return np.asarray(grey.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR))


def copies(pictures: Fingerprints, among: Fingerprints) -> list[set[int]]:
    """For each picture, the places of its copies."""
    tree, found = KDTree(_coarse(among)), [set[int]() for _ in pictures]
    for side in (pictures, pictures[..., ::-1]):
        for turned in (np.rot90(side, turns, axes=(1, 2)) for turns in range(4)):
            near = tree.query_ball_point(_coarse(turned), _MOST_DIFFERENCE, p=np.inf)
            for picture, places, own in zip(turned, near, found, strict=True):
                differences = np.abs(among[places].astype(np.int16) - picture).max(axis=(1, 2))
                own.update(np.array(places)[differences <= _MOST_DIFFERENCE].tolist())
    return found


def _coarse(pictures: Fingerprints) -> NDArray[np.float64]:
    cell = _SIDE // _COARSE_SIDE
    cells = pictures.reshape(-1, _COARSE_SIDE, cell, _COARSE_SIDE, cell).mean(axis=(2, 4))
    rows: NDArray[np.float64] = cells.reshape(len(pictures), -1)
    return rows
