"""PP-OCRv6's text detector."""

from collections.abc import Sequence

import cv2
import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from phonebrand.bundle import Bundle, Step
from phonebrand.photo import Pixels
from phonebrand.pretrained.ppocr import as_input, network_file
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState

_LONG_SIDE = (640, 960)  # small photos are enlarged, and large ones reduced, to this range
_STRIDE = 32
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
        return [state.having(boxes=self._find(state.pixels)) for state in states]

    def _find(self, pixels: Pixels) -> Floats:
        height, width = pixels.shape[:2]
        scale = np.clip(max(height, width), *_LONG_SIDE) / max(height, width)
        size = [max(1, round(side * scale / _STRIDE)) * _STRIDE for side in (width, height)]
        resized = np.asarray(cv2.resize(pixels, size), np.uint8)
        boxes, _ = self._outline(self._network(as_input(resized[None])), (height, width))
        tallest_first = sorted(boxes, key=lambda box: -min(cv2.minAreaRect(box)[1]))
        return np.array(tallest_first[:_MOST_BOXES], np.float32).reshape(-1, 4, 2)
