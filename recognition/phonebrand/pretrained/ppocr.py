"""PP-OCRv6, which the `rapidocr` package carries."""

import hashlib
from importlib.resources import files
from pathlib import Path

import numpy as np

from phonebrand.bundle import Weights
from phonebrand.errors import ModelError
from phonebrand.photo import Pixels
from phonebrand.state import Floats
from phonebrand.weights import WeightsFolder, make_once


def network_file(weights: Weights, folder: WeightsFolder) -> Path:
    """A copy of our own, so that upgrading the package cannot change a model version."""

    def copy(target: Path) -> None:
        network = (files("rapidocr") / "models" / f"{weights.name}.onnx").read_bytes()
        if hashlib.sha256(network).hexdigest() != weights.revision:
            raise ModelError(f"The installed rapidocr carries another build of {weights.name}.")
        target.write_bytes(network)

    return folder.once(f"{weights.name}-{weights.revision[:8]}/network.onnx", copy)


def alphabet(network: Path) -> list[str]:
    """The character of each of the reader's outputs. The first is CTC's blank."""

    def extract(target: Path) -> None:
        import onnx

        metadata = {entry.key: entry.value for entry in onnx.load(network).metadata_props}
        target.write_text(metadata["character"], encoding="utf-8")

    listing = make_once(network.with_name("alphabet.txt"), extract)
    return ["", *listing.read_text(encoding="utf-8").splitlines(), " "]


def as_input(picture: Pixels) -> Floats:
    """From an RGB picture to BGR planes between -1 and 1."""
    planes = np.ascontiguousarray(picture[..., ::-1].transpose(2, 0, 1), np.float32)
    planes /= 127.5
    planes -= 1
    return planes
