"""SigLIP's image half as ONNX, and its text half's vectors for a list of prompts."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import numpy as np

from phonebrand.bundle import Weights
from phonebrand.errors import ModelError
from phonebrand.state import Floats
from phonebrand.weights import WeightsFolder

SIDE = 224


def image_network(weights: Weights, folder: WeightsFolder) -> Path:
    return _made("image.onnx", {}, weights, folder)


def prompt_vectors(prompts: list[str], weights: Weights, folder: WeightsFolder) -> Floats:
    digest = hashlib.sha256(json.dumps(prompts).encode()).hexdigest()[:16]
    vectors: Floats = np.load(_made(f"prompts-{digest}.npy", {"prompts": prompts}, weights, folder))
    return vectors


def _made(name: str, arguments: dict[str, object], weights: Weights, folder: WeightsFolder) -> Path:
    home = f"{weights.name.replace('/', '--')}-{weights.revision[:8]}"

    def convert(target: Path) -> None:
        # In a process of its own, so that PyTorch's gigabyte is given back afterwards.
        request = weights.model_dump() | arguments
        request |= {"source": str(folder.root / home / "source"), "target": str(target)}
        command = [sys.executable, "-P", "-m", "phonebrand.pretrained.siglip_converter"]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as converter:
            assert converter.stdin and converter.stdout
            print(json.dumps(request), file=converter.stdin, flush=True)
            output = converter.stdout.read()
            converter.wait()  # before its input closes, which it takes for our death
        if converter.returncode:
            last_words = output.strip().rpartition("\n")[2]
            cause = last_words or f"the converter ended with status {converter.returncode}"
            raise ModelError(f"Cannot prepare {weights.name} in {folder.root}: {cause}")

    return folder.once(f"{home}/{name}", convert)
