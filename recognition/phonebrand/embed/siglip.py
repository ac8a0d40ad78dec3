"""SigLIP 2's image encoder."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from phonebrand.arithmetic import unit
from phonebrand.bundle import Bundle, Step
from phonebrand.photo import Pixels
from phonebrand.pretrained.siglip import SIDE, image_network
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState


class Model:
    needs_pixels = True

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights
        self._network = resources.network(image_network(step.weights, resources.weights))

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        vectors = self.embed([state.pixels for state in states])
        return [
            state.having(embedding=vector) for state, vector in zip(states, vectors, strict=True)
        ]

    def embed(self, pictures: Sequence[Pixels]) -> Floats:
        return unit(self._network(np.stack([_square(pixels) for pixels in pictures])))


def _square(pixels: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR))
