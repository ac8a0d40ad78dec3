"""Embeds a photo and its characters with any frozen backbone, which has only to give its maps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

import cv2
import numpy as np

from phonebrand.boxes import cut
from phonebrand.bundle import Bundle, Step, Weights
from phonebrand.embed.dense import Dense, dense_vectors
from phonebrand.embed.foreground import phone_weights
from phonebrand.learned import under
from phonebrand.photo import Pixels
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState

PHOTO_SIZE = (400, 300)
CHARACTER_SIDE = 50
_MOST_CHARACTERS = 10

# From RGB pictures to each one's maps, of height, width and channels, with no negative value.
Maps = Callable[[Iterable[Pixels]], Iterator[Sequence[Floats]]]


class Trunk:
    """The frozen part: each channel's strongest response, in each of the backbone's maps."""

    def __init__(self, maps: Maps, is_on_gpu: bool = False) -> None:
        self.maps = maps
        self._is_on_gpu = is_on_gpu

    def __call__(self, photos: Sequence[tuple[Pixels, Floats]]) -> list[Floats]:
        """For each photo and its character boxes: its features, then the mean of its characters'.

        That mean is zero where there are no characters.
        """
        if self._is_on_gpu:
            return self._together(photos)
        # A CPU gains nothing from a batch, and its sums would depend on the batch's size.
        return [self._together([photo])[0] for photo in photos]

    def _together(self, photos: Sequence[tuple[Pixels, Floats]]) -> list[Floats]:
        frames = [landscape_frame(pixels) for pixels, _ in photos]
        crops = [character_crops(pixels, boxes[:_MOST_CHARACTERS]) for pixels, boxes in photos]
        characters = map(_pooled, self.maps(chain(*crops)))
        features = []
        for frame, layers, own in zip(frames, self.maps(frames), crops, strict=True):
            seen = _pooled(_on_phone(layers, frame))
            read = list(islice(characters, len(own))) or [np.zeros_like(seen)]
            features.append(np.concatenate([seen, np.mean(read, axis=0)]))
        return features


class Embedder(ABC):
    needs_pixels = True

    @staticmethod
    @abstractmethod
    def load_trunk(weights: Weights, resources: Resources) -> Trunk: ...

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights
        self.trunk = self.load_trunk(step.weights, resources)
        arrays = resources.learned(step)
        self._layers = [Dense.from_arrays(under(name, arrays)) for name in ("photo", "character")]

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        features = self.trunk([(state.pixels, characters_of(state)) for state in states])
        return [
            state.having(embedding=dense_vectors(own, *self._layers))
            for state, own in zip(states, features, strict=True)
        ]


def characters_of(state: PhotoState) -> Floats:
    assert state.characters is not None, "`detect` comes earlier on the route"
    return state.characters


def landscape_frame(pixels: Pixels) -> Pixels:
    """400 by 300. An upright photo is turned on its side, so that it is not squashed."""
    lying = np.rot90(pixels) if pixels.shape[0] > pixels.shape[1] else pixels
    return np.asarray(cv2.resize(lying, PHOTO_SIZE, interpolation=cv2.INTER_AREA), np.uint8)


def character_crops(pixels: Pixels, characters: Floats) -> Pixels:
    return np.array([cut(pixels, box, CHARACTER_SIDE, CHARACTER_SIDE) for box in characters])


def _on_phone(layers: Sequence[Floats], frame: Pixels) -> list[Floats]:
    weights = phone_weights(frame)
    return [maps * cv2.resize(weights, maps.shape[1::-1])[..., None] for maps in layers]


def _pooled(layers: Sequence[Floats]) -> Floats:
    """Square roots, at unit length for each layer, so that no channel or layer drowns the rest."""
    peaks = [maps.max(axis=(0, 1)) for maps in layers]
    return np.hstack([np.sqrt(peak / (peak.sum() + 1e-9)) for peak in peaks])
