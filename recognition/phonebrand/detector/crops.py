"""Training's examples: squares cut from the photos at random, zoomed, flipped and recoloured."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from PIL import Image, ImageEnhance

from phonebrand.detector.design import Design
from phonebrand.detector.geometry import Boxes, areas, clipped, shapes
from phonebrand.detector.labels import Scene
from phonebrand.errors import DataError, PhotoError
from phonebrand.photo import Pixels, decode

BATCH = 4
_CACHED_PIXELS = 400_000_000
_ZOOM_OF_WHOLE = (0.35, 1.25)  # a photo of one large object must stand for far ones too
_ZOOM_OF_PART = (0.75, 1.3)
_STRETCH = 1.15
_AT_A_BOX = 0.6  # the share of a large photo's crops; the rest fall anywhere, to show background
_VISIBLE = 0.4  # a box with less of its area in the crop is not asked for
_RECOLOURINGS = (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color)


class Crop(NamedTuple):
    pixels: Pixels
    boxes: Boxes
    classes: NDArray[np.int64]  # from 1


class Crops:
    """A batch depends only on the seed and its number, so a resumed training sees the same."""

    def __init__(self, scenes: Sequence[Scene], design: Design, seed: int) -> None:
        self._scenes, self._design, self._seed = scenes, design, seed
        recent: LRUCache[Path, Image.Image] = LRUCache(_CACHED_PIXELS, lambda p: p.width * p.height)
        self._picture = cached(recent, lock=threading.Lock())(self._read)

    def batch(self, step: int) -> list[Crop]:
        return [self._crop(number) for number in range(step * BATCH, (step + 1) * BATCH)]

    def _crop(self, number: int) -> Crop:
        epoch, place = divmod(number, len(self._scenes))
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._scenes))
        scene, random = (
            self._scenes[order[place]],
            np.random.default_rng([self._seed, epoch, place]),
        )
        picture, side = self._picture(scene.path), self._design.framing.crop
        boxes = scene.boxes[~scene.ignored] * np.tile(np.divide(picture.size, scene.size), 2)
        classes = np.array(
            [self._design.classes.index(label) + 1 for label in scene.labels], np.int64
        )

        start, extent = self._window(picture, boxes, random)
        canvas = Image.new("RGB", tuple(extent), tuple(random.integers(256, size=3).tolist()))
        canvas.paste(picture, tuple(-start))
        canvas = canvas.resize((side, side), Image.Resampling.BILINEAR)
        for recolouring in _RECOLOURINGS:
            canvas = recolouring(canvas).enhance(random.uniform(0.65, 1.4))
        whole = (boxes - np.tile(start, 2)) * np.tile(side / extent, 2)
        boxes = clipped(whole, (side, side))
        kept = (areas(boxes) >= _VISIBLE * areas(whole)) & (shapes(boxes).min(axis=1) >= 1)

        pixels = np.asarray(canvas)
        for axis in np.flatnonzero(random.random(2) < 0.5).tolist():
            pixels = np.flip(pixels, 1 - axis)
            boxes[:, [axis, axis + 2]] = side - boxes[:, [axis + 2, axis]]
        return Crop(pixels.copy(), boxes[kept], classes[~scene.ignored][kept])

    def _window(
        self, picture: Image.Image, boxes: Boxes, random: np.random.Generator
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Its corner and its extent, in the picture's pixels. It may reach past the edges."""
        framing = self._design.framing
        zoom = random.uniform(*_ZOOM_OF_PART if framing.crops_small_parts else _ZOOM_OF_WHOLE)
        stretch = _STRETCH ** (random.uniform(-0.5, 0.5) * np.array([1, -1]))
        extent = np.ceil(framing.crop * max(picture.size) / framing.side / zoom * stretch)
        slack = picture.size - extent
        start = slack * random.random(2)
        if framing.crops_small_parts and len(boxes) and random.random() < _AT_A_BOX:
            centre = random.choice(boxes).reshape(2, 2).mean(axis=0)
            start = centre - extent * random.uniform(0.1, 0.9, 2)
            start = start.clip(np.minimum(slack, 0), np.maximum(slack, 0))
        return start.astype(np.int64), extent.astype(np.int64)

    def _read(self, path: Path) -> Image.Image:
        try:
            return Image.fromarray(decode(path, side=self._design.framing.side).pixels)
        except PhotoError as error:
            raise DataError(f"{path}: {error}") from None
