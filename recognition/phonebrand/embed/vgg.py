"""Frozen VGG, then a dense layer: 1,024 values for the photo, and 512 for its characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from phonebrand.boxes import cut
from phonebrand.bundle import Bundle, Step
from phonebrand.embed.foreground import phone_weights
from phonebrand.learned import Arrays, under
from phonebrand.photo import Pixels
from phonebrand.pretrained.vgg import feature_maps
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState

PHOTO_SIZE = (400, 300)
CHARACTER_SIDE = 50
_MOST_CHARACTERS = 10


class Trunk:
    """The frozen part: each channel's strongest response, in each of VGG's later layers."""

    def __init__(self, step: Step, resources: Resources) -> None:
        assert step.weights
        self._maps = feature_maps(step.weights, resources)

    def __call__(self, pixels: Pixels, characters: Floats) -> Floats:
        """The photo's features, then the mean of its characters'. That is zero if it has none."""
        photo = self._photo(pixels)
        crops = character_crops(pixels, characters[:_MOST_CHARACTERS])
        lettering = _pooled(self._maps(crops)).mean(axis=0) if len(crops) else np.zeros_like(photo)
        return np.concatenate([photo, lettering])

    def _photo(self, pixels: Pixels) -> Floats:
        frame = landscape_frame(pixels)
        weights = phone_weights(frame)
        on_phone = [
            maps * cv2.resize(weights, maps.shape[2:0:-1])[..., None]
            for maps in self._maps(frame[None])
        ]
        features: Floats = _pooled(on_phone)[0]
        return features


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


class Model:
    needs_pixels = True

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        self._trunk = Trunk(step, resources)
        arrays = resources.learned(step)
        self._layers = [Dense.from_arrays(under(name, arrays)) for name in ("photo", "character")]

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        return [state.having(embedding=self._embed(state)) for state in states]

    def _embed(self, state: PhotoState) -> Floats:
        assert state.characters is not None
        return dense_vectors(self._trunk(state.pixels, state.characters), *self._layers)


def landscape_frame(pixels: Pixels) -> Pixels:
    """400 by 300. An upright photo is turned on its side, so that it is not squashed."""
    lying = np.rot90(pixels) if pixels.shape[0] > pixels.shape[1] else pixels
    return np.asarray(cv2.resize(lying, PHOTO_SIZE, interpolation=cv2.INTER_AREA), np.uint8)


def character_crops(pixels: Pixels, characters: Floats) -> Pixels:
    return np.array([cut(pixels, box, CHARACTER_SIDE, CHARACTER_SIDE) for box in characters])


def _pooled(layers: list[Floats]) -> Floats:
    """Square roots, at unit length for each layer, so that no channel or layer drowns the rest."""
    peaks = [maps.max(axis=(1, 2)) for maps in layers]
    return np.hstack([np.sqrt(peak / (peak.sum(axis=1, keepdims=True) + 1e-9)) for peak in peaks])
