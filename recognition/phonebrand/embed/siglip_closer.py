"""A second look at an unsure photo: closer, and upright. Its vectors join the first one."""

from collections.abc import Sequence

import numpy as np

from phonebrand.arithmetic import unit
from phonebrand.embed import siglip
from phonebrand.photo import Pixels
from phonebrand.state import Floats, PhotoState

_MIDDLE_OF_LONG_SIDE = 0.75
_MIDDLE_OF_SHORT_SIDE = 0.875
_END = 0.6


class Model(siglip.Model):
    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        return [state.having(embedding=self._look_again(state)) for state in states]

    def _look_again(self, state: PhotoState) -> Floats:
        looks = np.vstack([state.vector, self.embed(_looks(state.pixels))])
        vector: Floats = unit(looks.sum(axis=0, keepdims=True))[0]
        return vector


def _looks(pixels: Pixels) -> list[Pixels]:
    """The middle, where a small phone is, and the ends, where cameras and lettering are.

    A phone in a wide frame tends to lie on its side, so that frame is also turned both ways.
    """
    height, width = pixels.shape[:2]
    end = max(1, round(_END * max(height, width)))
    if height >= width:
        return [_middle(pixels), pixels[:end], pixels[-end:]]
    turned = [np.rot90(pixels), np.rot90(pixels, -1)]
    return [_middle(pixels), pixels[:, :end], pixels[:, -end:], *turned]


def _middle(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    longest = max(height, width) * _MIDDLE_OF_LONG_SIDE
    top, left = (
        int(side - min(longest, side * _MIDDLE_OF_SHORT_SIDE)) // 2 for side in (height, width)
    )
    return pixels[top : height - top, left : width - left]
