"""What the benchmarks share: their photos, their recognisers and their tables."""

import argparse
import hashlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, cast

from numpy.typing import NDArray

from phonebrand import Model, Recognizer
from phonebrand.bundle import Step
from phonebrand.runtime import Batches, Int8, Network, Runtime
from phonebrand.stage import Resources, Stage
from phonebrand.state import Floats, PhotoState

TRAINING_SETS = {
    "photos": "photos/train-99.csv",
    "rough": "rough/train-99.csv",
    "catalogue": "catalogue/train",
}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of the sets in docs/measurements.md")
    return parser


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run_command(*arguments: object, env: dict[str, str] | None = None) -> str:
    """What `phonebrand` prints."""
    command = [sys.executable, "-m", "phonebrand_cli", *map(str, arguments)]
    variables = os.environ | (env or {})
    return subprocess.run(command, env=variables, check=True, capture_output=True, text=True).stdout


def command_seconds(*arguments: object, env: dict[str, str] | None = None) -> float:
    return seconds(partial(run_command, *arguments, env=env))


def announce[T](items: Sequence[T], description: str) -> Iterable[T]:
    print(description, file=sys.stderr, flush=True)
    return items


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown."""
    for cells in chain([headings, ["---"] * len(headings)], rows):
        print(f"| {' | '.join(cells)} |", flush=True)
    print(flush=True)


class Remembering:
    """Runs SigLIP once on each input. Models that are compared share most of their work."""

    def __init__(self, runtime: Runtime) -> None:
        self.chunk = runtime.chunk
        self._runtime = runtime
        self._outputs: dict[object, Floats] = {}

    def load(self, onnx_file: Path, int8: Int8 | None = None, batches: Batches = ()) -> Network:
        network = self._runtime.load(onnx_file, int8, batches)

        def run(inputs: Iterable[NDArray[Any]]) -> Iterator[Floats]:
            keyed = [((onnx_file, _digest(single)), single) for single in inputs]
            new = {key: single for key, single in keyed if key not in self._outputs}
            self._outputs.update(zip(new, network(new.values()), strict=True))
            return (self._outputs[key] for key, _ in keyed)

        # Only SigLIP's, since maps of text would fill the memory.
        return run if onnx_file.parent.name.startswith("google--siglip") else network


class RememberingRecognizer(Recognizer):
    """Also finds and reads each photo's lettering once, for all models of one catalogue."""

    _found: ClassVar[dict[object, dict[str, Any]]] = {}

    def __init__(self, model: Model) -> None:
        super().__init__(model, resources=resources())
        for place, step in enumerate(self.bundle.route):
            if step.stage in ("detect", "read"):
                self.stages[place] = cast(Stage, partial(self._run, step, self.stages[place]))

    def _run(self, step: Step, stage: Stage, states: Sequence[PhotoState]) -> list[PhotoState]:
        field = "boxes" if step.stage == "detect" else "readings"
        keys = [(step, tuple(self.bundle.catalogue), _digest(state.pixels)) for state in states]
        keyed = list(zip(keys, states, strict=True))
        new = {key: state for key, state in keyed if key not in self._found}
        for key, state in zip(new, stage(list(new.values())), strict=True):
            self._found[key] = {field: getattr(state, field)}
        return [state.having(**self._found[key]) for key, state in keyed]


def _digest(array: NDArray[Any]) -> object:
    return array.shape, hashlib.sha256(array.tobytes()).digest()


def easyocr_dir() -> str:
    return str(files("easyocr_en_models") / "models")


@cache
def resources() -> Resources:
    shared = Resources(easyocr_dir=easyocr_dir())
    shared.runtime = Remembering(shared.runtime)
    return shared
