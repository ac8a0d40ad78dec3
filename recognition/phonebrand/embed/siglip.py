"""SigLIP 2's image encoder."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from phonebrand.arithmetic import unit
from phonebrand.bundle import Bundle, Step
from phonebrand.overlap import cores, overlapped
from phonebrand.photo import Pixels
from phonebrand.pretrained.siglip import GLANCE_SIDE, SIDE, image_network
from phonebrand.runtime import Int8
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState

INT8 = Int8(sides=(SIDE, GLANCE_SIDE, GLANCE_SIDE), pictures=32)
_BATCHES = ((64, GLANCE_SIDE, GLANCE_SIDE, 3), (32, SIDE, SIDE, 3))


class Model:
    needs_pixels = True

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights
        file = image_network(step.weights, resources.weights)
        self._network = resources.network(file, INT8, _BATCHES)

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        glances = [self.is_glance(state) for state in states]
        vectors = self.embed(
            (state.pixels, GLANCE_SIDE if is_glance else SIDE)
            for state, is_glance in zip(states, glances, strict=True)
        )
        return [
            state.having(embedding=vector, is_glance=is_glance, brands={}, views={})
            for state, vector, is_glance in zip(states, vectors, glances, strict=True)
        ]

    def is_glance(self, state: PhotoState) -> bool:
        return False

    def embed(self, looks: Iterable[tuple[Pixels, int]]) -> Floats:
        """Each picture comes with the side at which to see it."""
        squares = overlapped(lambda look: _square(*look), looks, cores())
        return unit(np.stack(list(self._network(squares))))


def _square(pixels: Pixels, side: int) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((side, side), Image.Resampling.BILINEAR))
