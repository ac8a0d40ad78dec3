"""The region and affinity maps that CRAFT should give for a picture, and each pixel's weight."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from phonebrand.boxes import cut, rectangle, sides, stacked
from phonebrand.detect.characters import split_upright_word
from phonebrand.photo import Pixels
from phonebrand.state import Floats
from phonebrand.training.craft.icdar import Word

RegionMap = Callable[[Pixels], Floats]  # the current model's, at half the picture's size

_WORD_HEIGHT = 32
_PADDING = 16  # CRAFT knows a letter by its surroundings too
_LEAST_CONFIDENCE = 0.5
# As in the published model's maps, a Gaussian is still near 0.3 at its box's edge, and runs past.
_IN_BELL = rectangle(16, 16, 48, 48)
_BELL = np.exp(-np.sum(np.square(np.mgrid[-2:2:65j, -2:2:65j]), axis=0) / 0.8, dtype=np.float32)


@dataclass(frozen=True)
class Targets:
    maps: Floats  # (height / 2, width / 2, 2): region and affinity
    weights: Floats


def targets_of(pixels: Pixels, words: Iterable[Word], region_map: RegionMap) -> Targets:
    shape = (pixels.shape[0] // 2, pixels.shape[1] // 2)
    region, affinity = np.zeros((2, *shape), np.float32)
    weights = np.ones(shape, np.float32)
    for word in words:
        characters, confidence = characters_of(pixels, word, region_map)
        cv2.fillConvexPoly(weights, np.round(word.box / 2).astype(np.int32), confidence)
        for box in characters / 2:
            _add_bell(region, box)
        for first, second in pairwise(characters / 2):
            _add_bell(affinity, _between(first, second))
    return Targets(np.stack([region, affinity], axis=-1), weights)


def characters_of(pixels: Pixels, word: Word, region_map: RegionMap) -> tuple[Floats, float]:
    """The word's character boxes, and how far they are to be trusted."""
    if word.characters is not None:
        return word.characters, 1
    if not word.length:
        return stacked([]), 0
    box, (along, across) = word.box, sides(word.box)
    if word.length > 2 and across > along:  # it runs down the picture
        box, along, across = np.roll(box, -1, axis=0), across, along
    width = max(2, 2 * round(along / across * _WORD_HEIGHT / 2))
    margins = [(_PADDING, _PADDING), (_PADDING, _PADDING), (0, 0)]
    upright = np.pad(cut(pixels, box, width, _WORD_HEIGHT), margins, mode="edge")
    inside = slice(_PADDING // 2, -_PADDING // 2)
    found = 2 * split_upright_word(region_map(upright)[inside, inside])
    found = found.clip(0, np.array((width, _WORD_HEIGHT), np.float32))

    confidence = word_confidence(word.length, len(found))
    if confidence < _LEAST_CONFIDENCE:
        edges = pairwise(np.linspace(0, width, word.length + 1))
        found = stacked([rectangle(left, 0, right, _WORD_HEIGHT) for left, right in edges])
        confidence = _LEAST_CONFIDENCE
    back = cv2.getPerspectiveTransform(rectangle(0, 0, width, _WORD_HEIGHT), box)
    return np.asarray(cv2.perspectiveTransform(found, back), np.float32), confidence


def word_confidence(length: int, found: int) -> float:
    return (length - min(length, abs(length - found))) / length


def _between(first: Floats, second: Floats) -> Floats:
    """Its corners are the centres of the two boxes' upper and lower triangles."""

    def centre(box: Floats, edge: slice) -> Floats:
        point: Floats = (box[edge].sum(axis=0) + box.mean(axis=0)) / 3
        return point

    top, bottom = slice(0, 2), slice(2, 4)
    return np.array(
        [centre(first, top), centre(second, top), centre(second, bottom), centre(first, bottom)]
    )


def _add_bell(scores: Floats, box: Floats) -> None:
    warp = cv2.getPerspectiveTransform(_IN_BELL, box - 0.5)  # to the pixels' centres
    np.maximum(scores, cv2.warpPerspective(_BELL, warp, scores.shape[::-1]), out=scores)
