"""One network on OpenVINO: compiled for its shapes and for the cores, and shared by threads."""

import hashlib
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

from phonebrand.errors import ModelError
from phonebrand.overlap import cores, overlapped
from phonebrand.runtime import Shape
from phonebrand.state import Floats
from phonebrand.weights import make_once

# OpenVINO and NNCF report to Intel through this package, unless it cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402

__all__ = ["Compiled", "openvino"]

# OpenVINO's bindings meet NumPy on first use, and deadlock if two threads do that at once.
openvino.Tensor(np.zeros(1, np.float32)).data.fill(0)

_WORTH_COMPILING = 3  # inputs for each core; so one photo's views never wait for that
_REQUESTS_A_STREAM = 2  # one runs while the next is filled

Form = tuple[Shape | None, int]  # what a network is compiled for: a shape or any, and its streams


class Compiled:
    """Many inputs get a core each. A few get all the cores in turn, unless others are running.

    Inputs never share a batch, so an output does not depend on what else was in the list. Each of
    `shapes` is compiled apart, which is faster than a network that takes any.
    """

    def __init__(self, core: Any, file: Path, shapes: Collection[Shape] = ()) -> None:
        self._core = core
        self._file = file
        self._saved: dict[Shape | None, Any] = {}  # OpenVINO reads these without holding them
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
        # Threads that share one input spin while they wait for each other's turn on a busy core.
        is_busy = any(form.is_busy for form in list(self._forms.values()))
        streams = cores() if is_busy or len(first) == many else 1
        run = partial(self._run, streams=streams)
        yield from overlapped(run, chain(first, rest), _REQUESTS_A_STREAM * streams)

    def _run(self, single: NDArray[Any], streams: int) -> Floats:
        form = (single.shape if single.shape in self._shapes else None, streams)
        with self._lock:
            if form not in self._forms:
                self._forms[form] = self._compile(*form)
        return self._forms[form].run(single)

    def _compile(self, shape: Shape | None, streams: int) -> _Requests:
        # Pinned threads would put every worker of a machine on the same cores.
        options = {"NUM_STREAMS": streams, "ENABLE_CPU_PINNING": False}
        try:
            compiled = self._core.import_model(self._saved_form(shape), "CPU", options)
        except ModelError, OSError, RuntimeError, ValueError:
            # The folder is read-only, the file is damaged, or a namesake of this processor made it.
            compiled = self._compile_afresh(shape, options)
        return _Requests(compiled, _REQUESTS_A_STREAM * streams)

    def _saved_form(self, shape: Shape | None) -> Any:
        """It loads in half the time, and holds only for one OpenVINO on one kind of processor."""

        def save(target: Path) -> None:
            compiled = self._compile_afresh(shape, {"NUM_STREAMS": cores()})
            target.write_bytes(compiled.export_model().getbuffer())

        if shape not in self._saved:
            traits = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
            kind = [self._core.get_property("CPU", trait) for trait in traits]
            digest = hashlib.sha256(repr([openvino.__version__, kind, shape]).encode()).hexdigest()
            file = make_once(self._file.with_name(f"compiled-{digest[:16]}.blob"), save)
            self._saved[shape] = openvino.Tensor(np.memmap(file, mode="c"), shared_memory=True)
        return self._saved[shape]

    def _compile_afresh(self, shape: Shape | None, options: dict[str, Any]) -> Any:
        model = self._core.read_model(self._file)
        model.reshape(openvino.PartialShape([1, *(shape or model.input().partial_shape[1:])]))
        return self._core.compile_model(model, "CPU", options)


class _Requests:
    """All made at the start: making one while another runs a new shape can crash OpenVINO."""

    def __init__(self, compiled: Any, count: int) -> None:
        self._count = count
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(count):
            self._idle.put(compiled.create_infer_request())

    @property
    def is_busy(self) -> bool:
        return self._idle.qsize() < self._count

    def run(self, single: NDArray[Any]) -> Floats:
        request = self._idle.get()
        try:
            request.start_async(np.ascontiguousarray(single)[None])
            request.wait()
            output: Floats = request.get_output_tensor(0).data[0].copy()
            return output
        finally:
            self._idle.put(request)
