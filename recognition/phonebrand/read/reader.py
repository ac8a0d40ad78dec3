"""Reads each box with a CTC network, every way up, and matches the text to the brand lexicon."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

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


class Line(NamedTuple):
    pixels: Pixels  # the whole working copy
    box: Floats
    reported_box: list[tuple[int, int]]


class Reader:
    needs_pixels = True

    def __init__(self, network: Network, alphabet: list[str], height: int, bundle: Bundle) -> None:
        """`network` takes RGB crops of that height, and scores the alphabet for each column."""
        self._network = network
        self._alphabet = alphabet
        self._height = height
        self._lexicon = Lexicon(bundle.catalogue)

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        lines = [_lines(state) for state in states]
        ways = self.read_every_way(list(chain(*lines)))
        return [
            state.having(readings=list(filter(None, map(_right_way_up, islice(ways, len(own))))))
            for state, own in zip(states, lines, strict=True)
        ]

    def read_every_way(self, lines: Sequence[Line]) -> Iterator[list[Reading]]:
        crops = [orientations(line.pixels, line.box, self._height) for line in lines]
        outputs = self._network(chain(*crops))
        for line, own in zip(lines, crops, strict=True):
            yield [self._reading(each, line.reported_box) for each in islice(outputs, len(own))]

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


def _lines(state: PhotoState) -> list[Line]:
    assert state.boxes is not None
    corner, size = state.frame
    to_original = np.divide(size, state.pixels.shape[1::-1])
    return [
        Line(state.pixels, box, (corner + box * to_original).round().astype(int).tolist())
        for box in state.boxes
    ]


def _right_way_up(ways: list[Reading]) -> Reading | None:
    legible = [way for way in ways if way.confidence >= _LEGIBLE]
    clearest = max((way.confidence for way in legible), default=0)
    plausible = [
        way
        for way in legible
        if way.strength >= _FIRM_MATCH or way.confidence >= clearest - _NEAR_BEST
    ]
    return max(plausible, key=lambda way: (way.strength, way.confidence), default=None)
