"""Augmentation: one photo becomes twelve, by turns, flips, shifts and Gaussian noise."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from phonebrand.boxes import left_to_right, stacked
from phonebrand.photo import Pixels
from phonebrand.state import Floats

# Quarter turns, mirrored, largest tilt in degrees, largest shift as a share of a side, noise.
_RECIPES = (
    (0, False, 0, 0, 0),
    (2, False, 0, 0, 0),
    (0, True, 0, 0, 0),
    (2, True, 0, 0, 0),
    (1, False, 15, 0, 0),
    (3, False, 15, 0, 0),
    (1, True, 15, 0, 0),
    (3, True, 15, 0, 0),
    (0, False, 30, 0.08, 4),
    (2, False, 30, 0.08, 4),
    (0, True, 30, 0.08, 4),
    (2, True, 30, 0.08, 4),
)
VIEWS = len(_RECIPES)


@dataclass(frozen=True)
class View:
    pixels: Pixels
    motion: Floats  # the affine map from the photo's coordinates to the view's

    def move(self, boxes: Floats) -> Floats:
        """A photo's boxes as a detector would find them here, not knowing how they were turned."""
        moved = boxes @ self.motion[:, :2].T + self.motion[:, 2]
        return stacked([left_to_right(box) for box in moved])


def views_of(pixels: Pixels, random: np.random.Generator) -> Iterator[View]:
    """The first is the photo itself."""
    own_size = np.array(pixels.shape[1::-1])
    for turns, is_mirrored, tilt, shift, noise in _RECIPES:
        size = own_size[::-1] if turns % 2 else own_size
        angle = 90 * turns + random.uniform(-tilt, tilt)
        linear = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2] * (-1 if is_mirrored else 1, 1)
        centre = (size - 1) / 2 + size * random.uniform(-shift, shift, 2)
        motion = np.c_[linear, centre - linear @ ((own_size - 1) / 2)].astype(np.float32)
        moved = cv2.warpAffine(pixels, motion, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
        if noise:
            moved = (moved + noise * random.standard_normal(moved.shape, np.float32)).clip(0, 255)
        yield View(np.asarray(moved, np.uint8), motion)
