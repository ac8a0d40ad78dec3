"""The CPU runtime."""

import logging
from pathlib import Path

import numpy as np

from phonebrand.arithmetic import unit
from phonebrand.overlap import cores
from phonebrand.pretrained.conversion import converter
from phonebrand.runtime import Batches, Int8, Network
from phonebrand.runtime.compiled import Compiled, openvino
from phonebrand.weights import make_once

MODEL = "model.xml"
CHECK = "check.npz"  # pictures that calibration did not see, and the float network's outputs
_LEAST_LIKENESS = 0.95  # the mean cosine between those outputs and the 8-bit network's

log = logging.getLogger(__name__)


class OpenVinoRuntime:
    def __init__(self) -> None:
        self.chunk = 8 * cores()
        self._core = openvino.Core()
        # Without VNNI, sums of 8-bit products overflow. Every processor with bfloat16 has VNNI.
        has_vnni = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.weight_bits = 8 if has_vnni else 7

    def load(self, onnx_file: Path, int8: Int8 | None = None, batches: Batches = ()) -> Network:
        return (int8 and self._quantized(onnx_file, int8)) or self._float(onnx_file)

    def _float(self, onnx_file: Path) -> Network:
        def convert(folder: Path) -> None:
            openvino.save_model(self._core.read_model(onnx_file), folder / MODEL)

        return Compiled(self._core, make_once(onnx_file.with_suffix(".openvino"), convert) / MODEL)

    def _quantized(self, onnx_file: Path, int8: Int8) -> Network | None:
        """Checked at each start, since a folder may come from another kind of processor."""
        options = vars(int8) | {"source": onnx_file, "weight_bits": self.weight_bits}
        make = converter("quantizer:quantize", onnx_file.name, **options)
        folder = make_once(onnx_file.with_suffix(f".int{self.weight_bits}"), make)
        network = Compiled(self._core, folder / MODEL, {(side, side, 3) for side in int8.sides})
        with np.load(folder / CHECK) as check:
            found = np.stack([next(network([picture])).ravel() for picture in check["pictures"]])
            likeness = (unit(found) * unit(check["outputs"])).sum(axis=1).mean()
        if likeness >= _LEAST_LIKENESS:
            return network
        log.warning("%s is inaccurate in 8 bits here, so it runs in floating point.", onnx_file)
        return None
