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
_WORD = re.compile(r"[^\W\d_]+")
_SEVERAL = re.compile(r"[,;/&|+、]| (?:and|or) ", re.IGNORECASE)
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
    names = {spelling(make): new_key(make) for make in catalogue["other"].words} | names
    lexicon = Lexicon(listed)

    keys = {}
    for label, _ in Counter(labels).most_common():  # so that the rarer spelling is the slip
        name = spelling(re.sub(r"\+$", "plus", label))  # "One+"
        if not spelling(label) or _NO_LABEL.fullmatch(label):
            raise DataError(f"{source}: {label!r} is not a brand's name. Use one, or `other`.")
        if name not in names:
            match = lexicon.match(label)
            first = spelling(next(iter(_WORD.findall(label)), ""))
            if match and match.strength == 1:  # such as "Redmi Note 8"
                names[name] = match.brand
            elif len({names.get(spelling(part)) for part in _SEVERAL.split(label)} - {None}) > 1:
                raise DataError(f"{source}: {label!r} names several brands. A photo has one.")
            elif first in names:  # such as "Mi 10"
                names[name] = names[first]
            elif meant := _nearest(name, names) or (len(first) > 3 and _nearest(first, names)):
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


def _nearest(name: str, names: Mapping[str, str]) -> str:
    slips = {known: OSA.distance(name, known) for known in names if _is_slip(name, known)}
    nearest = {names[known] for known, edits in slips.items() if edits == min(slips.values())}
    return " or ".join(sorted(nearest))


def _is_slip(name: str, known: str) -> bool:
    if len(name) < 3 and name.isascii():  # one edit would turn any two letters into "LG" or "Mi"
        return name == known[::-1]
    return OSA.distance(name, known) <= (2 if max(len(name), len(known)) >= 6 else 1)
