"""Another look at an unsure photo: closer, and upright. Its vectors join the whole frame's."""

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from phonebrand.arithmetic import unit
from phonebrand.embed import siglip
from phonebrand.photo import Pixels
from phonebrand.pretrained.siglip import SIDE
from phonebrand.state import PhotoState

_MIDDLE_OF_LONG_SIDE = 0.75
_MIDDLE_OF_SHORT_SIDE = 0.875
_END = 0.6


class Model(siglip.Model):
    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        looks = [_looks(state.pixels) for state in states]
        vectors = iter(self.embed((look, SIDE) for look in chain(*looks)))
        sums = [
            sum(islice(vectors, len(own)), state.vector)
            for state, own in zip(states, looks, strict=True)
        ]
        joined = unit(np.stack(sums))
        return [
            state.having(embedding=row, brands={})
            for state, row in zip(states, joined, strict=True)
        ]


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
