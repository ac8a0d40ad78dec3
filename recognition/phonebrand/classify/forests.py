"""A fitted cascade of forests as plain data: it predicts, and is saved, without pickle."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import treelite
from numpy.typing import NDArray

from phonebrand.learned import Arrays

Probabilities = NDArray[np.float64]
Outputs = Sequence[Probabilities] | Probabilities  # by forest, row and class


@dataclass(frozen=True)
class Forest:
    checkpoint: bytes  # in Treelite's format, which its later versions read too

    @cached_property
    def _trees(self) -> treelite.Model:
        return treelite.Model.deserialize_bytes(self.checkpoint)

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self.checkpoint,)  # scikit-learn copies estimators; a handle cannot be

    def predict(self, rows: NDArray[Any]) -> Probabilities:
        # One thread sums the trees in one order, whichever rows share the batch.
        found = treelite.gtil.predict(self._trees, np.ascontiguousarray(rows), nthread=1)
        columns = np.asarray(found, np.float64).reshape(len(rows), -1)
        return np.hstack([1 - columns, columns]) if columns.shape[1] == 1 else columns


@dataclass(frozen=True)
class Cascade:
    layers: Sequence[Sequence[Forest]]
    weights: Probabilities  # of the last layer's forests

    def predict(self, rows: NDArray[Any]) -> Probabilities:
        outputs: list[Probabilities] = []
        for layer in self.layers:
            inputs = layer_input(rows, outputs)
            outputs = [forest.predict(inputs) for forest in layer]
        return weighted(outputs, self.weights)

    def to_arrays(self) -> Arrays:
        return {"weights": self.weights, "depth": np.array(len(self.layers))} | {
            f"{depth}.{place}": np.frombuffer(forest.checkpoint, np.uint8)
            for depth, layer in enumerate(self.layers)
            for place, forest in enumerate(layer)
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        places = range(len(arrays["weights"]))
        layers = [
            [Forest(arrays[f"{depth}.{place}"].tobytes()) for place in places]
            for depth in range(int(arrays["depth"]))
        ]
        return cls(layers, arrays["weights"])


def layer_input(rows: NDArray[Any], earlier: Outputs) -> NDArray[np.float32]:
    """The features, followed by the class probabilities from the layer before."""
    return np.hstack([rows, *earlier], dtype=np.float32)


def weighted(outputs: Outputs, weights: Probabilities) -> Probabilities:
    mean: Probabilities = np.average(outputs, axis=0, weights=weights)
    return mean
