"""Adds a brand to a model, without photos or training."""

import logging
from dataclasses import replace

from phonebrand.brands import Brand, Catalogue, extended, parse_catalogue, spelling
from phonebrand.model import Model
from phonebrand.read.lexicon import Lexicon

log = logging.getLogger(__name__)


def add_brand(
    model: Model, name: str, lines: list[str], words: list[str], parent: str | None
) -> Model:
    """A new version. Words that collide with another brand's are logged as warnings."""
    source = f"Cannot add {name}"
    fields = {"lines": lines, "words": words, "parent": parent}
    [(key, brand)] = parse_catalogue({name: fields}, source).items()
    catalogue = model.bundle.catalogue
    others = {other: known for other, known in catalogue.items() if other not in (key, "other")}
    brand = brand.model_copy(update={"words": _untaken(brand.words, others)})
    catalogue = extended(catalogue, {key: brand}, source)
    for word in set(catalogue[key].words) - set(model.bundle.catalogue.get(key, Brand()).words):
        _warn_of_likeness(word, key, others)
    return replace(model, bundle=model.bundle.having(catalogue=catalogue))


def _untaken(words: tuple[str, ...], others: Catalogue) -> tuple[str, ...]:
    owners = {spelling(word): key for key, brand in others.items() for word in brand.words}
    for word in words:
        if owner := owners.get(spelling(word)):
            log.warning("The word %r collides with %s's, and is left out.", word, owner)
    return tuple(word for word in words if spelling(word) not in owners)


def _warn_of_likeness(word: str, key: str, others: Catalogue) -> None:
    new = Lexicon({key: Brand(words=(word,))})
    for other, brand in others.items():
        if Lexicon({other: brand}).match(word) or any(map(new.match, brand.words)):
            log.warning("The word %r collides with %s's: either may be read for both.", word, other)
