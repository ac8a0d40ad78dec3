"""The CUDA runtime, on ONNX Runtime: in half precision, and in batches."""

import ctypes
import os
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from phonebrand.errors import ModelError
from phonebrand.pretrained.conversion import converter
from phonebrand.runtime import Batches, Int8, Network
from phonebrand.runtime.batches import MOST_VALUES, Batched
from phonebrand.weights import make_once

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime

_CUDA = "CUDAExecutionProvider"
# cuDNN's search for the best kernels takes seconds for each shape.
_OPTIONS = {_CUDA: {"cudnn_conv_algo_search": "DEFAULT"}}
_ONLY_FATAL = 4  # it warns of that choice at every convolution, and raises its errors anyway


@dataclass(frozen=True)
class OnnxRuntime:
    provider: str
    most_values: int = MOST_VALUES  # in a batch
    chunk: int = 128

    def load(self, onnx_file: Path, int8: Int8 | None = None, batches: Batches = ()) -> Network:
        """A session plans its convolutions anew whenever the shape of its input changes, which
        takes many times as long as running them. So each usual shape has a session to itself.
        """
        make = converter("half_precision:convert", onnx_file.name, source=onnx_file)
        half = make_once(onnx_file.with_suffix(".half.onnx"), make)
        usual = {batch[1:]: self._session(half) for batch in batches}
        other = cache(partial(self._session, half))

        def run(batch: NDArray[Any]) -> Any:
            session = usual.get(batch.shape[1:]) or other()
            return session.run(None, {session.get_inputs()[0].name: batch})[0]

        if not usual:
            other()  # so that a fault shows at the start
        return Batched(run, self.most_values, batches)

    def _session(self, file: Path) -> Any:
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The higher levels are for CPUs, and crash on EasyOCR's reader in half precision.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        providers = [(self.provider, _OPTIONS.get(self.provider, {}))]
        session = onnxruntime.InferenceSession(file, options, providers=providers)
        if self.provider not in session.get_providers():  # it falls back to the CPU unasked
            raise ModelError(f"{self.provider} did not start. PHONEBRAND_DEVICE=cpu avoids it.")
        session.disable_fallback()  # or a full card would move the network to the CPU for good
        return session


def cuda_runtime() -> OnnxRuntime:
    if _CUDA not in onnxruntime.get_available_providers():
        raise ModelError("The installed onnxruntime has no CUDA: replace it with the `cuda` extra.")
    try:
        has_gpu = ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        has_gpu = False
    if not has_gpu:
        raise ModelError("No CUDA device is usable.")
    onnxruntime.preload_dlls()  # the CUDA libraries that pip installed
    onnxruntime.set_default_logger_severity(_ONLY_FATAL)
    return OnnxRuntime(_CUDA)
