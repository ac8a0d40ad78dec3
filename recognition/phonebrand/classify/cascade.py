"""The cascade of forests, on the photo and character vectors joined."""

from collections.abc import Sequence

import numpy as np

from phonebrand.bundle import Bundle, Step
from phonebrand.classify.forests import Cascade
from phonebrand.stage import Resources
from phonebrand.state import PhotoState


class Model:
    needs_pixels = False

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        self._cascade = Cascade.from_arrays(resources.learned(step))
        self._brands = bundle.taught

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        rows = self._cascade.predict(np.array([state.vector for state in states]))
        return [
            state.having(brands=dict(zip(self._brands, row, strict=True)))
            for state, row in zip(states, rows.tolist(), strict=True)
        ]
