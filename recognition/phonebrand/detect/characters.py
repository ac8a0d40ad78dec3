"""From CRAFT's region and affinity maps to words, and by watershed to their characters."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.measure import label, regionprops
from skimage.morphology import h_maxima
from skimage.segmentation import watershed

from phonebrand.boxes import left_to_right, rectangle, sides, stacked
from phonebrand.state import Floats

_PEAK = 0.35  # a word needs one character that scores this much
_EDGE = 0.2  # where a character's Gaussian is cut off
_LINK = 0.2
_DIP = 0.05  # the valley between two peaks that makes them two characters
# A box's size, as a multiple of its Gaussian's above `_EDGE`.
_TIGHT = 0.88
_ROOMY = 1.25
_MARGIN = 0.3  # around a word, as a share of its height


@dataclass(frozen=True)
class Word:
    box: Floats
    characters: Floats  # (n, 4, 2), in reading order
    score: float


def find_words(region: Floats, affinity: Floats) -> list[Word]:
    """Characters that affinity joins are a word. Boxes are in the maps' own pixels."""
    words = []
    for blob in regionprops(label((region > _EDGE) | (affinity > _LINK))):
        scores = np.where(blob.image, region[blob.slice], 0)
        if scores.max() >= _PEAK and (basins := _basins(scores)):
            corner = np.array(blob.bbox[1::-1])
            words.append(_word([basin + corner for basin in basins], float(scores.max())))
    return words


def split_upright_word(region: Floats) -> Floats:
    """The character boxes, from left to right, in the region map of one upright word."""
    return _boxes(_basins(region), np.eye(2, dtype=np.float32), _TIGHT)


def _basins(region: Floats) -> list[NDArray[np.int_]]:
    """Each character's pixels, as x and y: the basin that floods from one peak."""
    padded = np.pad(region, 1)  # so that a map of one tone has a peak
    inside = padded > _EDGE
    peaks = label(h_maxima(padded, _DIP) * inside)
    basins = watershed(-padded, peaks, mask=inside)
    return [basin.coords[:, ::-1] - 1 for basin in regionprops(basins)]


def _word(basins: list[NDArray[np.int_]], score: float) -> Word:
    axes = _axes(basins)
    characters = _boxes(basins, axes, _ROOMY)
    upright = characters.reshape(-1, 2) @ axes.T
    margin = _MARGIN * np.ptp(upright[:, 1])
    box = rectangle(*(upright.min(axis=0) - margin), *(upright.max(axis=0) + margin)) @ axes
    return Word(box, characters, score)


def _axes(basins: list[NDArray[np.int_]]) -> Floats:
    """Unit vectors along and across the word: left to right, or top to bottom if it is upright."""
    if len(basins) == 1:
        return np.eye(2, dtype=np.float32)
    corners = cv2.boxPoints(cv2.minAreaRect(np.concatenate(basins).astype(np.float32)))
    lying = left_to_right(max(corners, np.roll(corners, 1, axis=0), key=sides))
    x, y = (lying[1] - lying[0]) / sides(lying)[0]
    return np.array([(x, y), (-y, x)], np.float32)


def _boxes(basins: list[NDArray[np.int_]], axes: Floats, growth: float) -> Floats:
    boxes = []
    for basin in basins:
        upright = (basin + 0.5) @ axes.T
        centre = (upright.min(axis=0) + upright.max(axis=0)) / 2
        half = growth * (np.ptp(upright, axis=0) + 1) / 2
        boxes.append(rectangle(*(centre - half), *(centre + half)))
    return stacked(sorted(boxes, key=lambda box: box[:, 0].mean())) @ axes
