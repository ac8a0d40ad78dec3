"""Reads each box with a CTC network, every way up, and matches the text to the brand lexicon."""

from collections.abc import Iterator, Sequence

import numpy as np

from phonebrand.bundle import Bundle
from phonebrand.photo import Pixels
from phonebrand.read.crops import orientations
from phonebrand.read.lexicon import Lexicon
from phonebrand.read.masking import mask_numbers
from phonebrand.runtime import Network
from phonebrand.state import Floats, PhotoState, Reading

_LEGIBLE = 0.5
# A box turned the wrong way can spell a short word by chance, so such a word counts only where
# it is about as legible as the box's best reading.
_FIRM_MATCH = 0.5
_NEAR_BEST = 0.02


class Reader:
    needs_pixels = True

    def __init__(self, network: Network, alphabet: list[str], height: int, bundle: Bundle) -> None:
        """`network` takes RGB crops of that height, and scores the alphabet for each column."""
        self._network = network
        self._alphabet = alphabet
        self._height = height
        self._lexicon = Lexicon(bundle.catalogue)

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        return [state.having(readings=list(self._read_photo(state))) for state in states]

    def _read_photo(self, state: PhotoState) -> Iterator[Reading]:
        assert state.boxes is not None
        to_original = np.divide(state.original_size, state.pixels.shape[1::-1])
        for box in state.boxes:
            corners = (box * to_original).round().astype(int).tolist()
            ways = self.read_every_way(state.pixels, box, corners)
            if legible := [way for way in ways if way.confidence >= _LEGIBLE]:
                yield _right_way_up(legible)

    def read_every_way(
        self, pixels: Pixels, box: Floats, reported_box: list[tuple[int, int]]
    ) -> list[Reading]:
        return [
            self._reading(outputs, reported_box)
            for crops in orientations(pixels, box, self._height)
            for outputs in self._network(crops)
        ]

    def _reading(self, outputs: Floats, box: list[tuple[int, int]]) -> Reading:
        """Greedy CTC decoding: the likeliest character at each place, less blanks and repeats."""
        best = outputs.argmax(axis=1)
        kept = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        text = "".join(self._alphabet[index] for index in best[kept]).strip()
        confidence = float(outputs[kept, best[kept]].mean()) if text else 0.0
        match = self._lexicon.match(text)
        return Reading(
            text=mask_numbers(text),
            confidence=round(min(confidence, 1), 4),
            brand=match.brand if match else None,
            strength=match.strength * confidence if match else 0,
            box=box,
        )


def _right_way_up(ways: list[Reading]) -> Reading:
    clearest = max(way.confidence for way in ways)
    plausible = [
        way
        for way in ways
        if way.strength >= _FIRM_MATCH or way.confidence >= clearest - _NEAR_BEST
    ]
    return max(plausible, key=lambda way: (way.strength, way.confidence))
