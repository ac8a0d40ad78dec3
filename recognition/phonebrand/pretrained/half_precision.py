"""The converter that makes a network's half-precision form. Inputs and outputs keep their types."""

from pathlib import Path

import onnx

import phonebrand.runtime.onnx  # noqa: F401  # turns the telemetry off

from onnxruntime.transformers.float16 import convert_float_to_float16  # isort: skip
from onnxruntime.transformers.onnx_model import OnnxModel  # isort: skip


def convert(target: Path, source: str) -> None:
    half = OnnxModel(convert_float_to_float16(onnx.load(source), keep_io_types=True))
    half.topological_sort()
    onnx.save(half.model, target)
