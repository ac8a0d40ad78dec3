"""PP-OCRv6's text detector."""

from collections.abc import Iterator, Sequence

import cv2
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from phonebrand.boxes import stacked
from phonebrand.bundle import Bundle, Step
from phonebrand.detect.scaling import scaled_within
from phonebrand.photo import Pixels
from phonebrand.pretrained.ppocr import as_input, network_file
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState

_LONG_SIDE = (640, 960)
_MOST_BOXES = 12  # bounds the time spent on small print; a brand is among the largest letters


class Model:
    needs_pixels = True

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights
        self._network = resources.network(network_file(step.weights, resources.weights))
        self._outline = DBPostProcess(
            thresh=0.2, box_thresh=0.4, unclip_ratio=1.6, use_dilation=True
        )

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        found = self.find([state.pixels for state in states])
        return [
            state.having(boxes=boxes[:_MOST_BOXES])
            for state, boxes in zip(states, found, strict=True)
        ]

    def find(
        self, pictures: Sequence[Pixels], long_side: tuple[int, int] = _LONG_SIDE
    ) -> Iterator[Floats]:
        """Every line of text in each picture, tallest first."""
        maps = self._network(as_input(scaled_within(pixels, *long_side)) for pixels in pictures)
        for pixels, scores in zip(pictures, maps, strict=True):
            boxes, _ = self._outline(scores[None], pixels.shape[:2])
            yield stacked(sorted(boxes, key=lambda box: -min(cv2.minAreaRect(box)[1])))
