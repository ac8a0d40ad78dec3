"""A model's folder: a manifest, and the safetensors files whose checksums it lists."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from phonebrand.bundle import Checksum
from phonebrand.errors import ModelError
from phonebrand.learned import checksum
from phonebrand.verdict import Record

MANIFEST = "manifest.json"
Kind = Literal["recogniser", "detector"]


class Listing(Record):
    """What every manifest starts with."""

    format: Literal[1] = 1
    kind: Kind = "recogniser"
    version: str
    checksums: dict[str, Checksum]


def parse[Stated: Listing](content: bytes, layout: type[Stated], source: str) -> Stated:
    try:
        kind = Listing.model_validate_json(content).kind
        wanted = layout.model_fields["kind"].default
        if layout is not Listing and kind != wanted:
            raise ModelError(f"{source} holds a {kind}, and this needs a {wanted}.")
        return layout.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"][-1:] == ("format",):
            raise ModelError(f"{source} needs a newer phonebrand.") from None
        where = ".".join(map(str, first["loc"])) or MANIFEST
        raise ModelError(f"{source} is damaged: {where}: {first['msg']}") from None


def verified(file: bytes, wanted: str, name: str, source: str) -> bytes:
    if checksum(file) != wanted:
        raise ModelError(f"{source} is damaged: {name} does not match its checksum.")
    return file


@contextmanager
def opened(location: str | os.PathLike[str]) -> Iterator[Path]:
    folder = Path(location).expanduser()
    try:
        yield folder
    except OSError as error:
        raise ModelError(
            f"{folder} is not a whole model folder: {error.filename}: {error.strerror}."
        ) from None


def save(location: str | os.PathLike[str], manifest: Listing, files: Mapping[str, bytes]) -> None:
    """The folder appears whole, and replaces an earlier model. `files` are by checksum."""
    folder = Path(location).expanduser().resolve()
    check_destination(folder, manifest.kind)
    try:
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as temp:
            draft = Path(temp, "draft")
            draft.mkdir()
            for name, wanted in manifest.checksums.items():
                (draft / name).write_bytes(files[wanted])
            (draft / MANIFEST).write_bytes(manifest.model_dump_json(indent=2).encode())
            _move_in(draft, folder)
    except OSError as error:
        raise ModelError(f"Cannot write {folder}: {error.strerror}.") from None


def check_destination(folder: Path, kind: Kind = "recogniser") -> None:
    """Refuses a folder that cannot be made, or in which saving would delete a user's own files."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
        if MANIFEST in present:
            earlier = parse((folder / MANIFEST).read_bytes(), Listing, str(folder))
            if earlier.kind != kind:
                raise ModelError(f"{folder} holds a {earlier.kind}. Name a new folder.")
            present -= {MANIFEST, *earlier.checksums, ".DS_Store"}
    except OSError as error:
        raise ModelError(f"Cannot write {folder}: {error.strerror}.") from None
    if present:
        raise ModelError(f"{folder} holds {min(present)}, which is no model's. Name a new folder.")


def _move_in(draft: Path, folder: Path) -> None:
    earlier = draft.with_name("earlier")
    try:
        if folder.exists():
            folder.rename(earlier)
        draft.rename(folder)
    finally:
        if earlier.exists() and not folder.exists():
            earlier.rename(folder)
