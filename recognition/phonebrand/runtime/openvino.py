"""The CPU runtime."""

import sys
from pathlib import Path

from phonebrand.runtime import Network
from phonebrand.weights import make_once

# Importing OpenVINO reports to Intel through this package, unless the package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class OpenVinoRuntime:
    def __init__(self) -> None:
        self._core = openvino.Core()

    def load(self, onnx_file: Path) -> Network:
        def convert(folder: Path) -> None:
            openvino.save_model(self._core.read_model(onnx_file), folder / "model.xml")

        converted = make_once(onnx_file.with_suffix(".openvino"), convert)
        # Pinned threads would put every worker of a machine on the same cores.
        model = self._core.compile_model(
            converted / "model.xml", "CPU", {"ENABLE_CPU_PINNING": False}
        )
        return lambda batch: model(batch)[0]
