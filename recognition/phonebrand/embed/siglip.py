"""SigLIP 2's image encoder."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from phonebrand.bundle import Bundle, Step
from phonebrand.photo import Pixels
from phonebrand.pretrained.siglip import SIDE, image_network
from phonebrand.stage import Resources
from phonebrand.state import PhotoState


class Model:
    needs_pixels = True

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights
        self._network = resources.network(image_network(step.weights, resources.weights))

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        vectors = self._network(np.stack([_square(state.pixels) for state in states]))
        vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return [
            state.having(embedding=vector) for state, vector in zip(states, vectors, strict=True)
        ]


def _square(pixels: Pixels) -> Pixels:
    return np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR))
