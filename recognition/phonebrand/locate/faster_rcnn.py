"""Crops to the phones that a trained detector finds, and counts them."""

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

_MARGIN = 0.25  # of the box's longer side, so that a box a little off still holds the lettering
_PART = 0.5  # of a box's area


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
        region = _around(boxes, state.original_size)
        return closed_in(state, state.original, region).having(phones=_count_wholes(boxes))


def _count_wholes(boxes: Boxes) -> int:
    """A box that lies mostly in a larger one is a part of that phone, such as its cameras."""
    boxes = boxes[np.argsort(-areas(boxes))]
    is_within = overlaps(boxes, boxes) >= _PART * areas(boxes)[:, None]
    return int((~np.tril(is_within, -1).any(axis=1)).sum())


def _around(boxes: Boxes, size: tuple[int, int]) -> Region:
    whole = np.array([[*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)]])
    widened = clipped(whole + _MARGIN * shapes(whole).max() * np.array([-1, -1, 1, 1]), size)[0]
    left, top, right, bottom = map(int, (*np.floor(widened[:2]), *np.ceil(widened[2:])))
    return left, top, right, bottom
