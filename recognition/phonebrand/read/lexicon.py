"""Finds the brand word in a line of lettering, by Levenshtein distance.

The shorter a word, the less it may differ and the less it proves: one edit turns "vivo" into
"viva" and leaves "OPCO" between OPPO and POCO, and two letters turn up in any scratch.
"""

import re
import unicodedata
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from phonebrand.brands import Catalogue, spelling

_ZERO_IN_WORD = re.compile(r"(?<=[a-z])0(?=0?[a-z]|0?\b)|\b0(?=[a-z])")
_TOKEN = re.compile(r"[^\W\d_]+")
_MODEL_NUMBER = re.compile(r"(?<=[a-z]{4})[a-z]\d")  # the "x3" of "pocox3"

# Ordinary words that are one edit from a brand's, or begin with it.
_ORDINARY = {"phone", "phones", "apply", "ample", "applet", "donor", "techno", "realm"}

_STRENGTH_BY_LENGTH = {1: 0.0, 2: 0.35, 3: 0.8}
_STRENGTH_BY_EDITS = (1.0, 0.6, 0.4)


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
        plain = _ZERO_IN_WORD.sub("o", unicodedata.normalize("NFKC", text).casefold())
        line = spelling(plain)
        tokens = [*_TOKEN.findall(plain), *_TOKEN.findall(_MODEL_NUMBER.sub(" ", plain)), line]
        tokens = ["" if token in _ORDINARY else token for token in tokens]
        found: dict[str, float] = {}
        for word, brand in self._brands.items():
            if strength := _strength(word, tokens, line):
                found[brand] = max(strength, found.get(brand, 0))
        parents = {self._parents[brand] for brand in found}
        found = {brand: strength for brand, strength in found.items() if brand not in parents}
        best = [brand for brand, strength in found.items() if strength == max(found.values())]
        return Match(best[0], found[best[0]]) if len(best) == 1 else None


def _strength(word: str, tokens: list[str], line: str) -> float:
    if not word.isascii():  # Chinese has no spaces, and two characters are a whole name
        return float(word in line)
    if len(word) <= 2:  # only as the line's first word: "Mi 9", but not "10 mi"
        return _STRENGTH_BY_LENGTH[len(word)] * (tokens[0] == word and line.startswith(word))
    if len(word) <= 4:
        return _STRENGTH_BY_LENGTH.get(len(word), 1) * (word in tokens)
    if word in line if len(word) > 5 else any(token.startswith(word) for token in tokens):
        return 1  # the reader often drops spaces
    edits = min(Levenshtein.distance(word, token) for token in tokens)
    return _STRENGTH_BY_EDITS[edits] if edits <= (2 if len(word) >= 8 else 1) else 0
