"""Runtimes execute ONNX networks. A model is handed one and never picks its own."""

import logging
import shutil
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from phonebrand.errors import ModelError
from phonebrand.state import Floats

Device = Literal["auto", "cpu", "cuda"]
Network = Callable[[NDArray[Any]], Floats]

_NEEDS_EXTRA = "CUDA needs the `cuda` extra: pip install '.[cuda]'"
log = logging.getLogger(__name__)


class Runtime(Protocol):
    def load(self, onnx_file: Path) -> Network: ...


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
