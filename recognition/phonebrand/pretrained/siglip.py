"""SigLIP's image half as ONNX, and its text half's vectors for a list of prompts."""

import hashlib
import json
from pathlib import Path

import numpy as np

from phonebrand.bundle import Weights
from phonebrand.pretrained import hub
from phonebrand.pretrained.conversion import converter
from phonebrand.state import Floats
from phonebrand.weights import WeightsFolder, make_once

SIDE = 224
GLANCE_SIDE = 160


def image_network(weights: Weights, folder: WeightsFolder) -> Path:
    return _made("image.onnx", "export_image_network", weights, folder)


def prompt_vectors(prompts: list[str], weights: Weights, folder: WeightsFolder) -> Floats:
    """Only the prompts that the folder has never seen are embedded."""
    known = _embedded(hub.home(weights, folder))
    if new := sorted(set(prompts) - set(known)):
        digest = hashlib.sha256(json.dumps(new).encode()).hexdigest()[:16]
        file = _made(f"prompts-{digest}.npz", "embed_prompts", weights, folder, prompts=new)
        known = _embedded(file.parent)
    return np.stack([known[prompt] for prompt in prompts])


def _embedded(home: Path) -> dict[str, Floats]:
    known: dict[str, Floats] = {}
    for file in sorted(home.glob("prompts-*.npz")):
        with np.load(file) as saved:
            known.update(zip(saved["prompts"].tolist(), saved["vectors"], strict=True))
    return known


def _made(
    name: str, function: str, weights: Weights, folder: WeightsFolder, **arguments: object
) -> Path:
    home = hub.home(weights, folder)
    make = converter(
        f"siglip_converter:{function}",
        f"{weights.name} in {folder.root}",
        weights=weights.model_dump(),
        source=home / "source",
        **arguments,
    )
    return make_once(home / name, make)
