"""The layers after a frozen backbone: 1,024 values for the photo, and 512 for its characters."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from phonebrand.learned import Arrays
from phonebrand.state import Floats


@dataclass(frozen=True)
class Dense:
    """An affine layer. So the mean of the characters' vectors is the vector of their mean."""

    kernel: Floats
    bias: Floats

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["kernel"], arrays["bias"])

    def __call__(self, features: Floats) -> Floats:
        return features @ self.kernel + self.bias


def dense_vectors(features: Floats, photo: Dense, character: Dense) -> Floats:
    """From the trunk's features, of one photo or a row for each, to the 1,024 + 512 values."""
    seen, read = np.split(features, 2, axis=-1)
    has_characters = read.any(axis=-1, keepdims=True)
    return np.concatenate([photo(seen), character(read) * has_characters], axis=-1)
