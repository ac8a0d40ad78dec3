"""CRAFT: the boxes of words, and of their single characters."""

from collections.abc import Sequence

import numpy as np

from phonebrand.boxes import sides, stacked
from phonebrand.bundle import Bundle, Step
from phonebrand.detect.characters import find_words
from phonebrand.detect.scaling import scaled_within
from phonebrand.pretrained.easyocr import craft_network
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState

LONG_SIDE = (640, 960)
_MOST_WORDS = 8


class Model:
    needs_pixels = True

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        self._network = resources.network(craft_network(step, resources))

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        maps = self._network(scaled_within(state.pixels, *LONG_SIDE) for state in states)
        return [self._with_words(state, own) for state, own in zip(states, maps, strict=True)]

    def _with_words(self, state: PhotoState, maps: Floats) -> PhotoState:
        to_photo = np.divide(state.pixels.shape[1::-1], maps.shape[1::-1])
        words = find_words(maps[..., 0], maps[..., 1])
        # A brand is among the largest words. A lone character is as often a lens.
        words.sort(key=lambda word: (len(word.characters) == 1, -word.score * sides(word.box)[1]))
        words = words[:_MOST_WORDS]
        return state.having(
            boxes=stacked([word.box * to_photo for word in words]),
            characters=stacked([box * to_photo for word in words for box in word.characters]),
        )
