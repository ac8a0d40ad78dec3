"""Gathers single inputs into batches for a GPU, and halves a batch that does not fit on it."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from math import prod
from operator import ge
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phonebrand.runtime import Batches, Shape

_MOST_INPUTS = 256
MOST_VALUES = 40_000_000  # 256 pictures of 224 pixels, or 32 of 640
# ONNX Runtime has no exception type for it. The last is TensorFlow's.
_OUT_OF_MEMORY = re.compile(r"out of memory|failed to allocate|ALLOC_FAILED|\bOOM\b", re.IGNORECASE)

log = logging.getLogger(__name__)


class Batched[Output]:
    """`run` takes a stack of inputs of one shape, and gives an output for each.

    An input that fits one of the `fixed` batches goes in that, and zeros fill what is left of it.
    """

    def __init__(
        self,
        run: Callable[[NDArray[Any]], Iterable[Output]],
        most_values: int = MOST_VALUES,
        fixed: Batches = (),
    ) -> None:
        self._run = run
        self._rows = {batch[1:]: batch[0] for batch in fixed}
        self._most_values = most_values

    def __call__(self, inputs: Iterable[NDArray[Any]]) -> Iterator[Output]:
        for window in _windows(inputs):
            shapes = [self._padded(single.shape) for single in window]
            by_shape = defaultdict(list)
            for shape, single in zip(shapes, window, strict=True):
                by_shape[shape].append(single)
            outputs = {shape: self._outputs(shape, alike) for shape, alike in by_shape.items()}
            yield from (next(outputs[shape]) for shape in shapes)

    def _padded(self, shape: Shape) -> Shape:
        return next((room for room in self._rows if all(map(ge, room, shape, strict=True))), shape)

    def _outputs(self, shape: Shape, alike: Sequence[NDArray[Any]]) -> Iterator[Output]:
        while alike:
            rows = min(self._rows.get(shape, len(alike)), max(1, self._most_values // prod(shape)))
            batch = np.zeros((rows, *shape), alike[0].dtype)
            for row, single in zip(batch, alike, strict=False):
                row[*map(slice, single.shape)] = single
            try:
                outputs = self._run(batch)
            except Exception as error:
                if len(batch) == 1 or not _OUT_OF_MEMORY.search(str(error)):
                    raise
                log.warning("A batch of %d does not fit on the GPU, and is halved.", len(batch))
                self._most_values = batch.size // 2
            else:
                yield from islice(outputs, len(alike))
                alike = alike[len(batch) :]


def _windows(inputs: Iterable[NDArray[Any]]) -> Iterator[list[NDArray[Any]]]:
    window: list[NDArray[Any]] = []
    values = 0
    for single in inputs:
        window.append(single)
        values += single.size
        if len(window) == _MOST_INPUTS or values >= MOST_VALUES:
            yield window
            window, values = [], 0
    yield window
