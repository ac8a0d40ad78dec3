"""The boxes that Faster R-CNN starts from: the standard ones, or ones fitted to the data."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from phonebrand.detector.geometry import Boxes
from phonebrand.verdict import Record

STRIDES = (4, 8, 16, 32, 64)  # the levels of the feature pyramid
_LARGEST = 8  # in strides: the size of the standard anchor on each level
_TOO_FEW = 0.01  # the share of boxes at either end that earns no level
_COVERED = 0.5


class Coverage(Record):
    """Of each box, by the anchor that fits it best when their centres meet."""

    mean_iou: float
    covered: float  # the share whose IoU is at least 0.5


class Anchors(Record):
    ratios: tuple[float, ...]  # height / width
    levels: dict[int, tuple[int, ...]]  # by stride, the sizes: square roots of areas

    @classmethod
    def standard(cls) -> Self:
        return cls(ratios=(0.5, 1, 2), levels={stride: (_LARGEST * stride,) for stride in STRIDES})

    @classmethod
    def fitted(cls, ratios: Sequence[float], shapes: Boxes) -> Self:
        """Two sizes on each level that has boxes to find: the quartiles of those boxes."""
        sizes = np.sqrt(shapes.prod(axis=1))
        # The last level is only pooled from the one before, and cannot stand alone.
        places = np.digitize(sizes, np.multiply(STRIDES[:-1], _LARGEST * 1.25))
        first, last = np.quantile(places, (_TOO_FEW, 1 - _TOO_FEW), method="nearest").tolist()
        levels = {}
        for place in range(min(first, len(STRIDES) - 2), last + 1):
            own = sizes[places == place]
            quartiles = np.percentile(own if len(own) else _LARGEST * STRIDES[place], (25, 75))
            levels[STRIDES[place]] = tuple(max(1, round(size)) for size in quartiles)
        return cls(ratios=tuple(round(ratio, 3) for ratio in ratios), levels=levels)

    @property
    def sizes(self) -> list[int]:
        return sorted({size for sizes in self.levels.values() for size in sizes})

    @property
    def shapes(self) -> Boxes:
        stretches = np.sqrt(self.ratios)
        return np.array([(size / each, size * each) for size in self.sizes for each in stretches])

    def coverage(self, shapes: Boxes) -> Coverage:
        (widths, heights), best = shapes.T, np.zeros(len(shapes))
        for width, height in self.shapes:
            shared = np.minimum(widths, width) * np.minimum(heights, height)
            best = np.maximum(best, shared / (widths * heights + width * height - shared))
        return Coverage(mean_iou=round(best.mean(), 4), covered=round((best >= _COVERED).mean(), 4))
