"""Gathers single inputs into batches for a GPU, and halves a batch that does not fit on it."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Output = TypeVar("Output")

_MOST_INPUTS = 256
_MOST_VALUES = 40_000_000  # 256 pictures of 224 pixels, or 32 of 640
# ONNX Runtime has no exception type for it. The last is TensorFlow's.
_OUT_OF_MEMORY = re.compile(r"out of memory|failed to allocate|ALLOC_FAILED|\bOOM\b", re.IGNORECASE)

log = logging.getLogger(__name__)


class Batched(Generic[Output]):
    """`run` takes a stack of inputs of one shape, and gives an output for each."""

    def __init__(
        self, run: Callable[[NDArray[Any]], Iterable[Output]], most_values: int = _MOST_VALUES
    ) -> None:
        self._run = run
        self._most_values = most_values

    def __call__(self, inputs: Iterable[NDArray[Any]]) -> Iterator[Output]:
        for window in _windows(inputs):
            by_shape = defaultdict(list)
            for single in window:
                by_shape[single.shape].append(single)
            outputs = {shape: self._outputs(alike) for shape, alike in by_shape.items()}
            yield from (next(outputs[single.shape]) for single in window)

    def _outputs(self, alike: Sequence[NDArray[Any]]) -> Iterator[Output]:
        while alike:
            batch = np.stack(alike[: max(1, self._most_values // alike[0].size)])
            try:
                outputs = self._run(batch)
            except Exception as error:
                if len(batch) == 1 or not _OUT_OF_MEMORY.search(str(error)):
                    raise
                log.warning("A batch of %d does not fit on the GPU, and is halved.", len(batch))
                self._most_values = batch.size // 2
            else:
                yield from outputs
                alike = alike[len(batch) :]


def _windows(inputs: Iterable[NDArray[Any]]) -> Iterator[list[NDArray[Any]]]:
    window: list[NDArray[Any]] = []
    values = 0
    for single in inputs:
        window.append(single)
        values += single.size
        if len(window) == _MOST_INPUTS or values >= _MOST_VALUES:
            yield window
            window, values = [], 0
    yield window
