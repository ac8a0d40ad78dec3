"""PP-OCRv6's text detector."""

from collections.abc import Iterator, Sequence

import cv2

from phonebrand.boxes import stacked
from phonebrand.bundle import Bundle, Step
from phonebrand.detect.outlines import outlines
from phonebrand.detect.scaling import scaled_within
from phonebrand.photo import Pixels
from phonebrand.pretrained.ppocr import as_input, network_file
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState

_SIDE = 640
_BATCHES = ((4, 3, _SIDE, _SIDE),)
_MOST_BOXES = 12  # bounds the time spent on small print; a brand is among the largest letters


class Model:
    needs_pixels = True

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights
        file = network_file(step.weights, resources.weights)
        self._network = resources.network(file, batches=_BATCHES)

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        found = self.find([state.pixels for state in states])
        return [
            state.having(boxes=boxes[:_MOST_BOXES])
            for state, boxes in zip(states, found, strict=True)
        ]

    def find(
        self, pictures: Sequence[Pixels], long_side: tuple[int, int] = (_SIDE, _SIDE)
    ) -> Iterator[Floats]:
        """Every line of text in each picture, tallest first."""
        scaled = [scaled_within(pixels, *long_side) for pixels in pictures]
        maps = self._network(map(as_input, scaled))
        for pixels, seen, scores in zip(pictures, scaled, maps, strict=True):
            height, width = seen.shape[:2]
            boxes = outlines(scores[0, :height, :width], *pixels.shape[1::-1])
            yield stacked(sorted(boxes, key=lambda box: -min(cv2.minAreaRect(box)[1])))
