"""A trained detector, and its folder."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from phonebrand import model_folder
from phonebrand.detector.design import Design
from phonebrand.errors import ModelError
from phonebrand.learned import Arrays, checksum, pack, unpack
from phonebrand.model_folder import MANIFEST, Listing
from phonebrand.verdict import Record

_NETWORK, _FINGERPRINTS = "network.safetensors", "fingerprints.safetensors"


class Training(Record):
    photos: int
    validation_photos: int
    anchors: str
    steps: int
    best_step: int
    seed: int
    validation: dict[str, float]


class Manifest(Listing):
    """For people and programs to read. The network's file has its design too."""

    kind: Literal["detector"] = "detector"
    backbone: str
    training: Training
    design: Design


@dataclass(frozen=True)
class Detector:
    manifest: Manifest
    files: Mapping[str, bytes]  # by checksum

    @classmethod
    def of(
        cls,
        design: Design,
        weights: Arrays,
        backbone: str,
        training: Training,
        seen: Collection[str],
    ) -> Self:
        """`seen` has the SHA-256 of each photo that training used."""
        digests = np.array([list(bytes.fromhex(digest)) for digest in seen], np.uint8)
        files = {_NETWORK: pack(design.beside(weights)), _FINGERPRINTS: pack({"sha256": digests})}
        checksums = {name: checksum(file) for name, file in files.items()}
        manifest = Manifest(
            version=f"detector-{checksums[_NETWORK][:8]}",
            checksums=checksums,
            backbone=backbone,
            training=training,
            design=design,
        )
        return cls(manifest, {checksums[name]: file for name, file in files.items()})

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        with model_folder.opened(folder) as path:
            manifest = model_folder.parse((path / MANIFEST).read_bytes(), Manifest, str(path))
            if manifest.checksums.keys() != {_NETWORK, _FINGERPRINTS}:
                raise ModelError(f"{path} is damaged: {MANIFEST} has been changed.")
            files = {
                wanted: model_folder.verified((path / name).read_bytes(), wanted, name, str(path))
                for name, wanted in manifest.checksums.items()
            }
        return cls(manifest, files)

    def save(self, folder: str | os.PathLike[str]) -> None:
        model_folder.save(folder, self.manifest, self.files)

    @property
    def network_file(self) -> bytes:
        return self.files[self.manifest.checksums[_NETWORK]]

    @property
    def arrays(self) -> Arrays:
        return unpack(self.network_file)

    @property
    def seen(self) -> set[str]:
        digests = unpack(self.files[self.manifest.checksums[_FINGERPRINTS]])["sha256"]
        return {digest.tobytes().hex() for digest in digests}
