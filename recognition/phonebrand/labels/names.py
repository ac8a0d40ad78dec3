"""Matches labels as people write them to the catalogue's keys."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from rapidfuzz.distance import OSA

from phonebrand.brands import Catalogue, spelling
from phonebrand.errors import DataError
from phonebrand.read.lexicon import Lexicon

_FAMILY = re.compile(r"\w+ ([A-Za-z]{5,})")
_OTHER = ("others", "otherbrand", "otherbrands", "misc", "其他", "其它", "其他品牌")
_NO_LABEL = re.compile(r"#.*|n/?a|nan|none|null|unknown|unlabell?ed|未知|[\W\d]*", re.IGNORECASE)


def brand_keys(labels: Iterable[str], catalogue: Catalogue, source: object) -> dict[str, str]:
    """The key of each label. An unknown one gets a new key, unless it looks like a slip."""
    listed = {key: brand for key, brand in catalogue.items() if key != "other"}
    names = {spelling(line): key for key, brand in listed.items() for line in brand.lines}
    names |= {  # the "Pixel" of "Google Pixel"
        spelling(family[1]): key
        for key, brand in listed.items()
        for family in map(_FAMILY.fullmatch, brand.lines)
        if family
    }
    names |= {spelling(word): key for key, brand in listed.items() for word in brand.words}
    names |= {spelling(key): key for key in catalogue} | dict.fromkeys(_OTHER, "other")
    unlisted_makes = set(map(spelling, catalogue["other"].words))
    lexicon = Lexicon(listed)

    keys = {}
    for label, _ in Counter(labels).most_common():  # so that the rarer spelling is the slip
        name = spelling(label)
        if not name or _NO_LABEL.fullmatch(label):
            raise DataError(f"{source}: {label!r} is not a brand's name. Use one, or `other`.")
        if name not in names:
            match = lexicon.match(label)
            if match and match.strength == 1:  # such as "Redmi Note 8"
                names[name] = match.brand
            elif (first := spelling(label.split()[0])) in names:  # such as "Mi 10"
                names[name] = names[first]
            elif name not in unlisted_makes and (meant := _nearest(name, names)):
                raise DataError(
                    f"{source}: there is no brand {label!r}. Did you mean {meant}? If it is "
                    "a new brand, list it in the file that PHONEBRAND_BRANDS_FILE names."
                )
            else:
                names[name] = new_key(label)
        keys[label] = names[name]
    return keys


def new_key(name: str) -> str:
    return re.sub(r"\W+", " ", unicodedata.normalize("NFKC", name)).strip().lower()


def _nearest(name: str, names: Mapping[str, str]) -> str | None:
    nearest = min(names, key=lambda known: OSA.distance(name, known))
    most_edits = 2 if len(name) >= 6 else 1 if len(name) >= 3 else 0
    return names[nearest] if OSA.distance(name, nearest) <= most_edits else None
