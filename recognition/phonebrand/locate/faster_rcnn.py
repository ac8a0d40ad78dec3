"""Crops to the phone that a trained detector is surest of, and counts the phones."""

from collections.abc import Sequence

import numpy as np

from phonebrand.bundle import Bundle, Step
from phonebrand.detector.finder import Finder
from phonebrand.detector.geometry import Boxes, areas, clipped, overlaps, shapes
from phonebrand.locate.attachment import phone_class
from phonebrand.locate.closeup import closed_in
from phonebrand.photo import WORKING_SIDE, Photo
from phonebrand.stage import Resources
from phonebrand.state import PhotoState, Region

_MARGIN = 0.15  # of the box's longer side, so that a box a little off still holds the lettering
_PART = 0.5  # a box that shares this much of the smaller one's area is the same phone


class Model:
    needs_pixels = True

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        self._finder = Finder.of(resources.learned(step), resources.device)
        self._phone = phone_class(self._finder.design.classes)

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        return [self._located(state).having(original=None) for state in states]

    def _located(self, state: PhotoState) -> PhotoState:
        photo = Photo(state.pixels, state.original_size)
        if self._finder.design.framing.side > WORKING_SIDE:
            photo = self._finder.decode(state.original)
        found = [each.box for each in self._finder.find(photo) if each.label == self._phone]
        boxes = np.reshape(found, (-1, 4))
        boxes = boxes[areas(boxes) > 0]
        if not len(boxes):
            return state
        shared = overlaps(boxes, boxes) / np.minimum.outer(areas(boxes), areas(boxes))
        is_repeat = np.tril(shared >= _PART, -1).any(axis=1)
        region = _around(boxes[shared[0] >= _PART], state.original_size)
        return closed_in(state, state.original, region).having(phones=int((~is_repeat).sum()))


def _around(boxes: Boxes, size: tuple[int, int]) -> Region:
    whole = np.array([[*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)]])
    widened = clipped(whole + _MARGIN * shapes(whole).max() * np.array([-1, -1, 1, 1]), size)[0]
    left, top, right, bottom = map(int, (*np.floor(widened[:2]), *np.ceil(widened[2:])))
    return left, top, right, bottom
