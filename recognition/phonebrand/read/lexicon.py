"""Finds the brand word in a line of lettering, by Levenshtein distance.

The shorter a word, the less it may differ and the less it proves: one edit turns "vivo" into
"viva" and leaves "OPCO" between OPPO and POCO, and two letters turn up in any scratch.
"""

import re
import unicodedata
from dataclasses import dataclass
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

from phonebrand.brands import Catalogue, spelling

_ZERO_IN_WORD = re.compile(r"(?<=[a-z])0(?=0?[a-z]|0?\b)|\b0(?=[a-z])")
_MODEL_NUMBER = re.compile(r"\b([a-z]{4})(?=[a-z]\d)")  # the "poco" of "pocox3"
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
# Ordinary words that hold a brand's, or are one edit from it.
_ORDINARY = re.compile(r"phone\w*|\w*phones?|apply|ample|applet|donor|techno|realm")

_STRENGTH_BY_LENGTH = {1: 0.0, 2: 0.35, 3: 0.8, 4: 1.0}
_STRENGTH_BY_EDITS = {1: 0.6, 2: 0.4}
_LONGEST_SUFFIX = 4  # the reader often drops the space of "Redmi Note"


@dataclass(frozen=True)
class Match:
    brand: str
    strength: float


class Lexicon:
    def __init__(self, catalogue: Catalogue) -> None:
        self._parents = {key: brand.parent for key, brand in catalogue.items()}
        self._brands = {
            spelling(word): key for key, brand in catalogue.items() for word in brand.words
        }

    def match(self, text: str) -> Match | None:
        """The line's brand, or None where it names none or several."""
        line = _Line(text)
        found: dict[str, float] = {}
        for word, brand in self._brands.items():
            if strength := line.strength_of(word):
                found[brand] = max(strength, found.get(brand, 0))
        parents = {self._parents[brand] for brand in found}
        found = {brand: strength for brand, strength in found.items() if brand not in parents}
        best = [brand for brand, strength in found.items() if strength == max(found.values())]
        return Match(best[0], found[best[0]]) if len(best) == 1 else None


class _Line:
    def __init__(self, text: str) -> None:
        plain = _ZERO_IN_WORD.sub("o", unicodedata.normalize("NFKC", text).casefold())
        self._tokens = tokens = _TOKEN.findall(_MODEL_NUMBER.sub(r"\1 ", plain))
        self._whole = "".join(tokens)
        # Whole tokens only, so that "AI PHONE" does not spell "iphone".
        self._runs = {run for start in range(len(tokens)) for run in accumulate(tokens[start:])}
        self._unusual = [
            token for token in (*tokens, self._whole) if not _ORDINARY.fullmatch(token)
        ]

    def strength_of(self, word: str) -> float:
        if not word.isascii():  # Chinese has no spaces, and two characters are a whole name
            return float(word in self._whole)
        if len(word) in _STRENGTH_BY_LENGTH:
            # Two letters count only at the start: "Mi 9", but not "10 mi".
            places = self._tokens[:1] if len(word) <= 2 else self._tokens
            return _STRENGTH_BY_LENGTH[len(word)] * (word in (*places, self._whole))
        if word in self._runs:
            return 1
        return max((self._likeness(word, token) for token in self._unusual), default=0)

    def _likeness(self, word: str, token: str) -> float:
        if token.startswith(word) and len(token) <= len(word) + _LONGEST_SUFFIX:
            return 1
        is_inside = len(word) >= 6 and word in token and token in self._tokens
        edits = 1 if is_inside else Levenshtein.distance(word, token)
        return _STRENGTH_BY_EDITS[edits] if edits <= (2 if len(word) >= 8 else 1) else 0
