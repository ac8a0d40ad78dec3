"""The scale at which the network sees photos, and the tiles of a photo that is large at it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from phonebrand.detector.geometry import Boxes, Size, shapes
from phonebrand.detector.labels import Scene
from phonebrand.verdict import Record

TILE = 1024
_LEAST_SIDE = 320
_SMALL_BOX = 12  # pixels, for the box that a tenth of all are smaller than
_STRIDE = 32


class Tile(NamedTuple):
    window: tuple[int, int, int, int]
    core: tuple[float, float, float, float]  # the tile answers for boxes whose centre is in it


class Framing(Record):
    side: int  # a photo's longer side is brought to this
    crop: int  # training sees squares of this side
    overlap: int  # of tiles: nearly every box lies whole in one

    @classmethod
    def suiting(cls, scenes: Sequence[Scene]) -> Self:
        """As few pixels as keep the small boxes visible, since time grows with their number."""
        relative = _relative_shapes(scenes)
        wanted = _SMALL_BOX / np.percentile(np.sqrt(relative.prod(axis=1)), 10)
        side = _whole(max(_LEAST_SIDE, min(wanted, np.median([max(s.size) for s in scenes]))))
        large = float(np.percentile(relative.max(axis=1), 99)) * side
        crop = min(side, TILE, max(_LEAST_SIDE, _whole(1.5 * large)))
        return cls(side=side, crop=crop, overlap=min(_whole(large), TILE // 2))

    @property
    def crops_small_parts(self) -> bool:
        return self.side > self.crop

    def seen_shapes(self, scenes: Sequence[Scene]) -> Boxes:
        """The width and height of every box, in the network's pixels."""
        return _relative_shapes(scenes) * self.side

    def seen_size(self, size: Size) -> Size:
        width, height = (max(1, round(length * self.side / max(size))) for length in size)
        return width, height

    def tiles(self, size: Size) -> Iterator[Tile]:
        """Equal tiles, as few as cover it. Their cores part the picture between them."""
        for across, down in product(*(self._spans(length) for length in size)):
            (left, right, from_x, to_x), (top, bottom, from_y, to_y) = across, down
            yield Tile((left, top, right, bottom), (from_x, from_y, to_x, to_y))

    def _spans(self, length: int) -> list[tuple[int, int, float, float]]:
        count = max(1, ceil((length - self.overlap) / (TILE - self.overlap)))
        extent = ceil((length + (count - 1) * self.overlap) / count)
        starts = np.linspace(0, length - extent, count).round().astype(int).tolist()
        cuts = [-np.inf, *((a + extent + b) / 2 for a, b in pairwise(starts)), np.inf]
        return [(start, start + extent, cuts[n], cuts[n + 1]) for n, start in enumerate(starts)]


def _relative_shapes(scenes: Sequence[Scene]) -> Boxes:
    return np.concatenate(
        [shapes(scene.boxes[~scene.ignored]) / max(scene.size) for scene in scenes]
    )


def _whole(pixels: float) -> int:
    return ceil(pixels / _STRIDE) * _STRIDE
