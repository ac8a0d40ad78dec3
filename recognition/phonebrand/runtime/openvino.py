"""The CPU runtime."""

import logging
import sys
import threading
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phonebrand.arithmetic import unit
from phonebrand.overlap import cores, overlapped
from phonebrand.pretrained.conversion import converter
from phonebrand.runtime import Int8, Network
from phonebrand.state import Floats
from phonebrand.weights import make_once

# OpenVINO and NNCF report to Intel through this package, unless it cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402

# OpenVINO's bindings meet NumPy on first use, and deadlock if two threads do that at once.
openvino.Tensor(np.zeros(1, np.float32)).data.fill(0)

MODEL = "model.xml"
CHECK = "check.npz"  # pictures that calibration did not see, and the float network's outputs
_LEAST_LIKENESS = 0.95  # the mean cosine between those outputs and the 8-bit network's
_WORTH_COMPILING = 3  # inputs for each core; so one photo's views never wait for that
_REQUESTS_A_STREAM = 2  # one runs while the next is filled

Shape = tuple[int, ...]
Form = tuple[Shape | None, int]  # what a network is compiled for: a shape or any, and its streams

log = logging.getLogger(__name__)


class OpenVinoRuntime:
    def __init__(self) -> None:
        self.chunk = 8 * cores()
        self._core = openvino.Core()
        # Without VNNI, sums of 8-bit products overflow. Every processor with bfloat16 has VNNI.
        has_vnni = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.weight_bits = 8 if has_vnni else 7

    def load(self, onnx_file: Path, int8: Int8 | None = None) -> Network:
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


class Compiled:
    """Many inputs get a core each, and a few get all the cores in turn.

    Inputs never share a batch, so an output does not depend on what else was in the list. Each of
    `shapes` is compiled apart, which is faster than a network that takes any.
    """

    def __init__(self, core: Any, file: Path, shapes: Collection[Shape] = ()) -> None:
        self._core = core
        self._model = core.read_model(file)
        self._shapes = shapes
        self._lock = threading.Lock()
        ready: list[Form] = [(shape, 1) for shape in shapes] or [(None, 1)]
        compiled = overlapped(lambda form: self._compile(*form), ready, cores())
        self._forms = dict(zip(ready, compiled, strict=True))

    def __call__(self, inputs: Iterable[NDArray[Any]]) -> Iterator[Floats]:
        rest = iter(inputs)
        is_compiled = any((shape, cores()) in self._forms for shape in (None, *self._shapes))
        many = cores() * (1 if is_compiled else _WORTH_COMPILING)
        first = list(islice(rest, many))
        streams = cores() if len(first) == many else 1
        run = partial(self._run, streams=streams)
        yield from overlapped(run, chain(first, rest), _REQUESTS_A_STREAM * streams)

    def _run(self, single: NDArray[Any], streams: int) -> Floats:
        form = (single.shape if single.shape in self._shapes else None, streams)
        with self._lock:
            if form not in self._forms:
                self._forms[form] = self._compile(*form)
        return self._forms[form].run(single)

    def _compile(self, shape: Shape | None, streams: int) -> "_Requests":
        model = self._model.clone()
        model.reshape(openvino.PartialShape([1, *(shape or model.input().partial_shape[1:])]))
        # Pinned threads would put every worker of a machine on the same cores.
        options = {"NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
        compiled = self._core.compile_model(model, "CPU", options)
        return _Requests(compiled, _REQUESTS_A_STREAM * streams)


class _Requests:
    """All made at the start: making one while another runs a new shape can crash OpenVINO."""

    def __init__(self, compiled: Any, count: int) -> None:
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(count):
            self._idle.put(compiled.create_infer_request())

    def run(self, single: NDArray[Any]) -> Floats:
        request = self._idle.get()
        try:
            request.start_async(np.ascontiguousarray(single)[None])
            request.wait()
            output: Floats = request.get_output_tensor(0).data[0].copy()
            return output
        finally:
            self._idle.put(request)
