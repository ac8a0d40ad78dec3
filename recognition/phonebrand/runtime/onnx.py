"""The CUDA runtime, on ONNX Runtime: in half precision, and in batches."""

import ctypes
import os
from dataclasses import dataclass
from pathlib import Path

from phonebrand.errors import ModelError
from phonebrand.pretrained.conversion import converter
from phonebrand.runtime import Int8, Network
from phonebrand.runtime.batches import Batched
from phonebrand.weights import make_once

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime

_CUDA = "CUDAExecutionProvider"
# Photos and text crops come in hundreds of shapes, and either search takes seconds for each.
_OPTIONS = {_CUDA: {"cudnn_conv_algo_search": "DEFAULT"}}
_ONLY_FATAL = 4  # it warns of that choice at every convolution, and raises its errors anyway


@dataclass(frozen=True)
class OnnxRuntime:
    provider: str
    chunk: int = 128

    def load(self, onnx_file: Path, int8: Int8 | None = None) -> Network:
        make = converter("half_precision:convert", onnx_file.name, source=onnx_file)
        half = make_once(onnx_file.with_suffix(".half.onnx"), make)
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The higher levels are for CPUs, and crash on EasyOCR's reader in half precision.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        providers = [(self.provider, _OPTIONS.get(self.provider, {}))]
        session = onnxruntime.InferenceSession(half, options, providers=providers)
        if self.provider not in session.get_providers():  # it falls back to the CPU unasked
            raise ModelError(f"{self.provider} did not start. PHONEBRAND_DEVICE=cpu avoids it.")
        session.disable_fallback()  # or a full card would move the network to the CPU for good
        name = session.get_inputs()[0].name
        return Batched(lambda batch: session.run(None, {name: batch})[0])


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
