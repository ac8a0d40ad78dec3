"""Blanks IMEIs, serial numbers and barcodes out of a picture that will be shown."""

import cv2
import numpy as np

from phonebrand.boxes import sides
from phonebrand.detect import ppocr as detection
from phonebrand.photo import Pixels
from phonebrand.presets import default_bundle
from phonebrand.read import ppocr as reading
from phonebrand.read.masking import MASK
from phonebrand.read.reader import Line
from phonebrand.stage import Resources
from phonebrand.state import Floats
from phonebrand.verdict import Verdict, may_be_screen

_SIDE = (960, 1024)  # small print needs more pixels than a brand's word
_LONG_LINE = 6  # times its height
_BLANK = (128, 128, 128)
_MARGIN = 5


class Censor:
    """It looks for itself, since a verdict has only the largest lettering, or none."""

    def __init__(self, resources: Resources) -> None:
        bundle = default_bundle()
        self._detector = detection.Model(bundle.step("detect"), bundle, resources)
        self._reader = reading.Model(bundle.step("read"), bundle, resources)

    def __call__(self, pixels: Pixels, verdict: Verdict) -> Pixels:
        return self._blanked(pixels, all_text=may_be_screen(verdict.decision, verdict.reason))

    def numbers(self, pixels: Pixels) -> Pixels:
        """For a picture that has no verdict."""
        return self._blanked(pixels, all_text=False)

    def _blanked(self, pixels: Pixels, all_text: bool) -> Pixels:
        [lines] = self._detector.find([pixels], _SIDE)
        private = [box for box in lines if all_text or self._is_private(pixels, box)]
        has_barcodes, barcodes = cv2.barcode.BarcodeDetector().detectMulti(pixels)
        blanked = pixels.copy()
        for box in [*private, *(barcodes if has_barcodes else ())]:
            corners = np.round(box).astype(np.int32)
            cv2.fillConvexPoly(blanked, corners, _BLANK)
            cv2.polylines(blanked, [corners], True, _BLANK, _MARGIN)
        return blanked

    def _is_private(self, pixels: Pixels, box: Floats) -> bool:
        """A number, read any way up, or a long line that may be one and names no brand."""
        [ways] = self._reader.read_every_way([Line(pixels, box, [])])
        if any(MASK in way.text for way in ways):
            return True
        return is_long_line(box) and not any(way.brand for way in ways)


def is_long_line(box: Floats) -> bool:
    return max(sides(box)) > _LONG_LINE * min(sides(box))
