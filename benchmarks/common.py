"""What the accuracy benchmarks share: their photos, their recognisers and their tables."""

import argparse
import hashlib
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from phonebrand.progress import T
from phonebrand.runtime import Network, Runtime
from phonebrand.stage import Resources
from phonebrand.state import Floats

_MEMORY = 10**9

TRAINING_SETS = {
    "photos": "photos/train-99.csv",
    "rough": "rough/train-99.csv",
    "catalogue": "catalogue/train",
}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of the sets in docs/measurements.md")
    return parser


def announce(items: Sequence[T], description: str) -> Iterable[T]:
    print(description, file=sys.stderr, flush=True)
    return items


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown."""
    for cells in chain([headings, ["---"] * len(headings)], rows):
        print(f"| {' | '.join(cells)} |", flush=True)
    print(flush=True)


class Remembering:
    """Runs a network once on each input. Models that are compared share most of their work."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._outputs: LRUCache[object, Floats] = LRUCache(_MEMORY, lambda output: output.nbytes)

    def load(self, onnx_file: Path) -> Network:
        network = self._runtime.load(onnx_file)

        def run(batch: NDArray[Any]) -> Floats:
            if batch.dtype != np.uint8:  # PP-OCR's: quick, with outputs that would fill the memory
                return network(batch)
            keys = [(onnx_file, row.shape, hashlib.sha256(row.copy()).digest()) for row in batch]
            outputs = {key: self._outputs[key] for key in keys if key in self._outputs}
            if new := [place for place, key in enumerate(keys) if key not in outputs]:
                for place, output in zip(new, network(batch[new]), strict=True):
                    outputs[keys[place]] = self._outputs[keys[place]] = output.copy()
            return np.stack([outputs[key] for key in keys])

        return run


@cache
def resources() -> Resources:
    shared = Resources(easyocr_dir=str(files("easyocr_en_models") / "models"))
    shared.runtime = Remembering(shared.runtime)
    return shared
