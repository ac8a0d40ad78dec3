"""What every stage is, how a step finds its own, and how one bad photo is kept from the rest."""

import importlib
import logging
import os
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol

from phonebrand.bundle import Bundle, Step
from phonebrand.errors import ModelError, PhotoError
from phonebrand.extras import require_paper
from phonebrand.learned import Arrays, unpack
from phonebrand.runtime import Batches, Device, Int8, Network, Runtime, choose_runtime
from phonebrand.state import PhotoState
from phonebrand.weights import WeightsFolder

log = logging.getLogger(__name__)


class Stage(Protocol):
    needs_pixels: bool

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]: ...


class Resources:
    """What a process offers its stages. Model versions that share a network load it once."""

    def __init__(
        self,
        weights_dir: str | os.PathLike[str] | None = None,
        device: Device = "auto",
        easyocr_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        self.weights = WeightsFolder.at(weights_dir)
        self.device = device
        self.easyocr_dir = Path(easyocr_dir).expanduser() if easyocr_dir else None
        self.network = cache(self._load_network)
        self.model_file: Callable[[str], bytes] = _no_model_file  # by its checksum

    @cached_property
    def runtime(self) -> Runtime:
        return choose_runtime(self.device)

    def learned(self, step: Step) -> Arrays:
        assert step.learned, "the step has not been trained"
        return unpack(self.model_file(step.learned))

    def _load_network(
        self, onnx_file: Path, int8: Int8 | None = None, batches: Batches = ()
    ) -> Network:
        try:
            return self.runtime.load(onnx_file, int8, batches)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ModelError(
                f"Cannot load {onnx_file.name} ({cause}). Delete {onnx_file.parent} to remake it."
            ) from error


def _no_model_file(checksum: str) -> bytes:
    raise ModelError(f"The model's file {checksum} is missing.")


def load_stage(step: Step, bundle: Bundle, resources: Resources) -> Stage:
    stage: Stage = model_class(step, bundle)(step, bundle, resources)
    return stage


def model_class(step: Step, bundle: Bundle) -> Any:
    """A step's model is the `Model` class of the module `phonebrand.<stage>.<model>`."""
    try:
        return importlib.import_module(f"phonebrand.{step.stage}.{step.model}").Model
    except ModuleNotFoundError as error:
        if bundle.preset == "paper":
            require_paper()
        raise ModelError(f"This installation cannot run {bundle.version}: {error}.") from None


def run_stage(stage: Stage, states: Sequence[PhotoState]) -> list[PhotoState | PhotoError]:
    """Run the stage on all the photos or, if that fails, on each alone."""
    if not states:
        return []
    try:
        return list(stage(states))
    except Exception as error:
        if len(states) > 1:
            return [outcome for state in states for outcome in run_stage(stage, [state])]
        log.exception("A stage failed on a photo")
        return [PhotoError("recognition_failed", f"{type(error).__name__}: {error}")]
