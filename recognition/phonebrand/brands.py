"""The brand catalogue: each brand's product lines and the words printed on its phones."""

import os
import tomllib
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, StringConstraints, TypeAdapter, ValidationError

from phonebrand.errors import CatalogueError
from phonebrand.verdict import Record

_BUILT_IN = Path(__file__).with_name("brands.toml")


def spelling(text: str) -> str:
    """Letters and digits alone, in one case and width."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


Key = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^\w[\w -]*$"), AfterValidator(str.lower)
]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\w")]


class Brand(Record):
    model_config = ConfigDict(extra="forbid")

    lines: tuple[Phrase, ...] = ()
    words: tuple[Phrase, ...] = ()
    parent: Key | None = None


Catalogue = dict[Key, Brand]


def load_catalogue(extension: str | os.PathLike[str] | None = None) -> Catalogue:
    """The built-in catalogue, to which `extension` adds brands, lines and words."""
    catalogue = _read(_BUILT_IN)
    return extended(catalogue, _read(Path(extension)), extension) if extension else catalogue


def extended(catalogue: Catalogue, additions: Catalogue, source: object) -> Catalogue:
    catalogue = dict(catalogue)
    for key, added in additions.items():
        if key not in catalogue:
            catalogue[key] = Brand(lines=added.lines or (key,), words=added.words or (key,))
        known = catalogue[key]
        catalogue[key] = Brand(
            lines=tuple(dict.fromkeys(known.lines + added.lines)),
            words=tuple(dict.fromkeys(known.words + added.words)),
            parent=added.parent or known.parent,
        )
    _check(catalogue, source)
    # A make that now has a key of its own is no longer one of the others.
    return catalogue | {"other": _without_listed_makes(catalogue)}


def parse_catalogue(tables: object, source: object) -> Catalogue:
    try:
        catalogue = TypeAdapter(Catalogue).validate_python(tables)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise CatalogueError(f"{source}: {where}: {first['msg']}") from None
    if isinstance(tables, dict) and len(catalogue) < len(tables):
        twice = Counter(key.strip().lower() for key in tables).most_common(1)[0][0]
        raise CatalogueError(f"{source}: {twice} has two tables, in different letter case")
    return catalogue


def _read(path: Path) -> Catalogue:
    try:
        return parse_catalogue(tomllib.loads(path.read_text(encoding="utf-8-sig")), path)
    except UnicodeDecodeError:
        raise CatalogueError(f"{path}: TOML must be saved as UTF-8") from None
    except RecursionError:
        raise CatalogueError(f"{path}: it is nested too deeply") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise CatalogueError(f"{path}: {error}") from None


def _check(catalogue: Catalogue, source: object) -> None:
    owners: dict[str, str] = {}
    for key, brand in catalogue.items():
        if brand.parent == key or brand.parent not in (None, *catalogue):
            raise CatalogueError(f"{source}: {key}.parent: {brand.parent!r} is not another brand")
        for word in brand.words if key != "other" else ():
            if (owner := owners.setdefault(spelling(word), key)) != key:
                raise CatalogueError(f"{source}: the word {word!r} is both {owner}'s and {key}'s")


def _without_listed_makes(catalogue: Catalogue) -> Brand:
    other = catalogue["other"]
    listed = {
        spelling(name)
        for key, brand in catalogue.items()
        if key != "other"
        for name in (key, *brand.words)
    }
    unlisted = [line for line in other.lines if spelling(line.split()[0]) not in listed]
    return Brand(
        lines=tuple(unlisted) or ("unbranded",),
        words=tuple(word for word in other.words if spelling(word) not in listed),
    )
