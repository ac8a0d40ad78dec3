"""Fits the two dense layers that follow the frozen backbone."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from phonebrand.embed.dense import Dense, dense_vectors
from phonebrand.learned import Arrays, prefixed
from phonebrand.state import Floats
from phonebrand.training.ridge import fit_ridge

_PHOTO_VALUES = 1024
_CHARACTER_VALUES = 512
_PENALTY = 0.1  # for each feature


class DenseLayers(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Each unit is a random blend of the brands' ridge discriminants.

    A hundred photos cannot fit millions of weights by gradient descent. The blends give the
    forests, which split on one value at a time, every direction that tells two brands apart.
    """

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    def fit(self, features: Floats, classes: NDArray[Any]) -> Self:
        random = np.random.default_rng(self.seed)
        seen, read = np.split(features, 2, axis=1)
        lettered = read.any(axis=1)
        self.photo_ = _layer(seen, classes, _PHOTO_VALUES, random)
        self.character_ = _layer(read[lettered], classes[lettered], _CHARACTER_VALUES, random)
        return self

    def transform(self, features: Floats) -> Floats:
        return dense_vectors(features, self.photo_, self.character_)

    def to_arrays(self) -> Arrays:
        return prefixed("photo", vars(self.photo_)) | prefixed("character", vars(self.character_))


def _layer(rows: Floats, classes: NDArray[Any], units: int, random: np.random.Generator) -> Dense:
    present = np.unique(classes)
    if len(present) < 2:  # such as when no photo has lettering
        return Dense(np.zeros((rows.shape[1], units), np.float32), np.zeros(units, np.float32))
    spread: Floats = rows.std(axis=0) + 1e-3 * rows.std() + 1e-9
    kernel, bias = fit_ridge(rows / spread, classes[:, None] == present, _PENALTY * rows.shape[1])
    blends = random.standard_normal((len(present), units), np.float32)
    return Dense(kernel / spread[:, None] @ blends, bias @ blends)
