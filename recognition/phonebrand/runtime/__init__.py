"""Runtimes execute ONNX networks. A model is handed one and never picks its own."""

import logging
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from phonebrand.errors import ModelError
from phonebrand.state import Floats

Device = Literal["auto", "cpu", "cuda"]
# From single inputs, of any shapes, to their outputs. The runtime decides how many run at once.
Network = Callable[[Iterable[NDArray[Any]]], Iterator[Floats]]
Shape = tuple[int, ...]
# The shapes of a network's usual batches, smallest inputs first. A runtime may pad an input with
# zeros, at its far ends, to the first that holds it. The output then covers the padding too.
Batches = tuple[Shape, ...]

_NEEDS_EXTRA = "CUDA needs the `cuda` extra: pip install '.[cuda]'"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Int8:
    """Says that a network of RGB pictures stays accurate in 8 bits, and how to calibrate it."""

    sides: tuple[int, ...]  # of the squares that it will be given; drawn ones take them in turn
    pictures: int


class Runtime(Protocol):
    @property
    def chunk(self) -> int:
        """The number of photos that keeps it busy."""

    def load(self, onnx_file: Path, int8: Int8 | None = None, batches: Batches = ()) -> Network: ...


def choose_runtime(device: Device) -> Runtime:
    """With `auto`: CUDA on a machine with an NVIDIA driver where it works, and else the CPU."""
    if device == "cuda" or (device == "auto" and shutil.which("nvidia-smi")):
        try:
            if not find_spec("onnxruntime"):
                raise ModelError(_NEEDS_EXTRA)
            from phonebrand.runtime.onnx import cuda_runtime

            return cuda_runtime()
        except ModelError as error:
            if device == "cuda":
                raise
            log.warning("Running on the CPU. %s", error)
    from phonebrand.runtime.openvino import OpenVinoRuntime

    return OpenVinoRuntime()
