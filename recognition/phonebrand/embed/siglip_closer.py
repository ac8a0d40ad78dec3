"""A second look: the middle of the frame, where a small phone usually is, joins the first."""

from collections.abc import Sequence

import numpy as np

from phonebrand.arithmetic import unit
from phonebrand.embed import siglip
from phonebrand.photo import Pixels
from phonebrand.state import PhotoState

_KEPT_OF_LONG_SIDE = 0.75
_KEPT_OF_SHORT_SIDE = 0.875


class Model(siglip.Model):
    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        closer = self.embed([_middle(state.pixels) for state in states])
        both = unit(closer + np.array([state.embedding for state in states]))
        return [state.having(embedding=vector) for state, vector in zip(states, both, strict=True)]


def _middle(pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    longest = max(height, width) * _KEPT_OF_LONG_SIDE
    top, left = (
        int(side - min(longest, side * _KEPT_OF_SHORT_SIDE)) // 2 for side in (height, width)
    )
    return pixels[top : height - top, left : width - left]
