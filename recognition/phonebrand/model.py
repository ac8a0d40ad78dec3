"""A model: one bundle with the files that training made for it, and its folder on disk."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from phonebrand.bundle import Bundle, Checksum
from phonebrand.errors import ModelError
from phonebrand.learned import checksum
from phonebrand.presets import default_bundle
from phonebrand.verdict import Record

MANIFEST = "manifest.json"


class Training(Record):
    """How a model was trained, and its accuracy on the photos that each fold held out."""

    photos: int
    left_out: int
    folds: int
    seed: int
    precision: float  # wanted of `accept`
    is_precision_supported: bool
    scores: dict[str, float]
    fingerprints: Checksum  # the file by which `evaluate` knows the training photos


class Manifest(Record):
    """`version`, `preset`, `brands`, `backbone` and `checksums` follow from the rest."""

    format: Literal[1] = 1
    version: str
    preset: str
    brands: tuple[str, ...]
    backbone: str | None
    checksums: dict[str, Checksum]
    training: Training | None
    bundle: Bundle


@dataclass(frozen=True)
class Model:
    bundle: Bundle
    files: Mapping[str, bytes] = field(default_factory=dict)  # by checksum
    training: Training | None = None

    @classmethod
    def named(
        cls, folder: str | os.PathLike[str] | None, brands_file: str | os.PathLike[str] | None
    ) -> Self:
        """The model in `folder`, which has a catalogue of its own, or else the untrained one."""
        return cls.load(folder) if folder else cls(default_bundle(brands_file))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder).expanduser()
        try:
            manifest = (folder / MANIFEST).read_bytes()
            return cls.read(manifest, lambda name, _: (folder / name).read_bytes(), str(folder))
        except OSError as error:
            raise ModelError(
                f"{folder} is not a whole model folder: {error.filename}: {error.strerror}."
            ) from None

    @classmethod
    def read(cls, manifest: bytes, file: Callable[[str, str], bytes | None], source: str) -> Self:
        """Checks everything against its checksum. `file` gets a name and that checksum."""
        stated = parse_manifest(manifest, source)
        files = {}
        for name, wanted in _file_names(stated.bundle, stated.training).items():
            files[wanted] = file(name, wanted) or b""
            if checksum(files[wanted]) != wanted:
                raise ModelError(f"{source} is damaged: {name} does not match its checksum.")
        return cls(stated.bundle, files, stated.training)

    @property
    def manifest(self) -> Manifest:
        embedders = (step.weights for step in self.bundle.route if step.stage == "embed")
        return Manifest(
            version=self.bundle.version,
            preset=self.bundle.preset,
            brands=self.bundle.taught,
            backbone=next((weights.name for weights in embedders if weights), None),
            checksums=_file_names(self.bundle, self.training),
            training=self.training,
            bundle=self.bundle,
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """The folder appears whole. An earlier model there stays until then, and is replaced."""
        folder, manifest = Path(folder).expanduser().resolve(), self.manifest
        check_destination(folder)
        try:
            with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as temp:
                draft = Path(temp, "draft")
                draft.mkdir()
                for name, wanted in manifest.checksums.items():
                    (draft / name).write_bytes(self.files[wanted])
                (draft / MANIFEST).write_bytes(manifest.model_dump_json(indent=2).encode())
                _move_in(draft, folder)
        except OSError as error:
            raise ModelError(f"Cannot write {folder}: {error.strerror}.") from None


def parse_manifest(content: bytes, source: str) -> Manifest:
    try:
        manifest = Manifest.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"][-1:] == ("format",):
            raise ModelError(f"{source} needs a newer phonebrand.") from None
        where = ".".join(map(str, first["loc"])) or MANIFEST
        raise ModelError(f"{source} is damaged: {where}: {first['msg']}") from None
    if manifest.bundle.version != manifest.version:
        raise ModelError(f"{source} is damaged: {MANIFEST} has been changed.")
    return manifest


def check_destination(folder: Path) -> None:
    """Refuses a folder that cannot be made, or in which saving would delete a user's own files."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        present = {path.name for path in folder.iterdir()} if folder.exists() else set()
        if MANIFEST in present:
            earlier = parse_manifest((folder / MANIFEST).read_bytes(), str(folder))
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


def _file_names(bundle: Bundle, training: Training | None) -> dict[str, str]:
    names = {f"{step.stage}-{step.model}": step.learned for step in bundle.route if step.learned}
    names |= {"fingerprints": training.fingerprints} if training else {}
    return {f"{name}.safetensors": wanted for name, wanted in names.items()}
