"""A model: one bundle with the files that training made for it."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

from phonebrand import model_folder
from phonebrand.bundle import Bundle, Checksum
from phonebrand.errors import ModelError
from phonebrand.model_folder import MANIFEST, Listing
from phonebrand.presets import default_bundle
from phonebrand.verdict import Record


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


class Manifest(Listing):
    """`version`, `preset`, `brands`, `backbone` and `checksums` follow from the rest."""

    preset: str
    brands: tuple[str, ...]
    backbone: str | None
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
        with model_folder.opened(folder) as path:
            manifest = (path / MANIFEST).read_bytes()
            return cls.read(manifest, lambda name, _: (path / name).read_bytes(), str(path))

    @classmethod
    def read(cls, manifest: bytes, file: Callable[[str, str], bytes | None], source: str) -> Self:
        """Checks everything against its checksum. `file` gets a name and that checksum."""
        stated = parse_manifest(manifest, source)
        files = {
            wanted: model_folder.verified(file(name, wanted) or b"", wanted, name, source)
            for name, wanted in _file_names(stated.bundle, stated.training).items()
        }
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
        model_folder.save(folder, self.manifest, self.files)


def parse_manifest(content: bytes, source: str) -> Manifest:
    manifest = model_folder.parse(content, Manifest, source)
    if manifest.bundle.version != manifest.version:
        raise ModelError(f"{source} is damaged: {MANIFEST} has been changed.")
    return manifest


def _file_names(bundle: Bundle, training: Training | None) -> dict[str, str]:
    names = {f"{step.stage}-{step.model}": step.learned for step in bundle.route if step.learned}
    names |= {"fingerprints": training.fingerprints} if training else {}
    return {f"{name}.safetensors": wanted for name, wanted in names.items()}
