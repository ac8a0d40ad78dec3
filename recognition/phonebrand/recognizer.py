"""Walks a preset's route in one process."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import batched
from operator import call
from typing import overload

import numpy as np

from phonebrand.errors import PhotoError
from phonebrand.files import read_photo
from phonebrand.model import Model
from phonebrand.overlap import cores, overlapped
from phonebrand.photo import SOURCE_TYPES, Source, decode, snapshot
from phonebrand.runtime import Device
from phonebrand.stage import Resources, load_stage, run_stage
from phonebrand.state import PhotoState
from phonebrand.verdict import Verdict

CHUNKS_AT_ONCE = 2  # one keeps the networks busy while the other is between two of them


class Recognizer:
    """Names the brand in photos of phone backs.

    `model` is a trained model or its folder. Without one it is the untrained default, whose
    catalogue `brands_file` extends. The first recogniser on a machine downloads and converts its
    networks into `weights_dir`. `resources` takes the place of that and of `device`, and lets
    recognisers share their networks. Threads may share a recogniser.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        *,
        weights_dir: str | os.PathLike[str] | None = None,
        brands_file: str | os.PathLike[str] | None = None,
        device: Device = "auto",
        resources: Resources | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else Model.named(model, brands_file)
        self.bundle = self.model.bundle
        self.resources = resources = resources or Resources(weights_dir, device)
        resources.model_file = self.model.files.__getitem__
        self.stages = [load_stage(step, self.bundle, resources) for step in self.bundle.route]

    @overload
    def recognize(self, photos: Source, *, thorough: bool = False) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def recognize(
        self, photos: Iterable[Source], *, thorough: bool = False
    ) -> list[Verdict | PhotoError]: ...
    def recognize(
        self, photos: Source | Iterable[Source], *, thorough: bool = False
    ) -> Verdict | list[Verdict | PhotoError]:
        """One photo gives a verdict or raises `PhotoError`. Many give a list, as `stream` does.

        A photo is a path, a file or its bytes, an RGB array or a Pillow image. With `thorough`, the
        lettering is read even where the picture is sure.
        """
        is_stack = isinstance(photos, np.ndarray) and photos.ndim == 4
        if is_stack or not isinstance(photos, SOURCE_TYPES):
            return list(self.stream(photos, thorough=thorough))  # type: ignore[arg-type]
        [outcome] = self.stream([photos], thorough=thorough)  # type: ignore[list-item]
        if isinstance(outcome, PhotoError):
            raise outcome
        return outcome

    def stream(
        self, photos: Iterable[Source], *, thorough: bool = False
    ) -> Iterator[Verdict | PhotoError]:
        """Yield each photo's verdict or error, in order, holding only a few photos at a time."""
        return map(outcome_of, self.trace(photos, thorough=thorough))

    def trace(
        self, photos: Iterable[Source], *, thorough: bool = False
    ) -> Iterator[PhotoState | PhotoError]:
        """As `stream`, but with all that the stages found, and the pixels that they saw."""
        size = self.resources.runtime.chunk
        start = partial(_start, thorough=thorough, will_crop="locate" in self.bundle.stages)
        started = overlapped(call, (_deferred(source, start) for source in photos), cores())
        for chunk in overlapped(self._walk, batched(started, size), CHUNKS_AT_ONCE):
            yield from chunk

    def _walk(self, chunk: Iterable[PhotoState | PhotoError]) -> list[PhotoState | PhotoError]:
        photos = list(chunk)
        for step, stage in zip(self.bundle.route, self.stages, strict=True):
            due = {
                place: state
                for place, state in enumerate(photos)
                if isinstance(state, PhotoState) and self.bundle.applies(step, state)
            }
            for place, outcome in zip(due, run_stage(stage, list(due.values())), strict=True):
                photos[place] = outcome
        return photos


def _deferred(
    source: Source, start: Callable[[Source], PhotoState | PhotoError]
) -> Callable[[], PhotoState | PhotoError]:
    """Only bytes wait for a thread, since a file's or a buffer's owner may refill it next."""
    if isinstance(source, str | os.PathLike):
        with suppress(PhotoError):  # `_start` meets it again
            source = read_photo(source)
    if isinstance(source, bytes):
        return partial(start, source)
    started = start(source)
    return lambda: started


def _start(source: Source, thorough: bool, will_crop: bool) -> PhotoState | PhotoError:
    try:
        original = snapshot(source) if will_crop else None
        photo = decode(source if original is None else original)
        return PhotoState.of(photo, thorough).having(original=original)
    except PhotoError as error:
        return error


def outcome_of(photo: PhotoState | PhotoError) -> Verdict | PhotoError:
    if isinstance(photo, PhotoError):
        return photo
    assert photo.verdict is not None, "a route ends with `fuse`"
    return photo.verdict
