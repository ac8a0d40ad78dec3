"""Where drawings are written."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from phonebrand.errors import PhonebrandError


def mirrored(photos: Sequence[Path], folder: Path, ending: str) -> list[Path]:
    """A path for each photo. Subfolders and endings are kept, so that no two names collide."""
    places = [photo.parent.resolve() for photo in photos]
    shared = os.path.commonpath(places)
    return [
        folder / place.relative_to(shared) / (photo.name + ending)
        for photo, place in zip(photos, places, strict=True)
    ]


@contextmanager
def writing(target: Path) -> Iterator[Path]:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield target
    except OSError as error:
        raise PhonebrandError(f"Cannot write {target}: {error.strerror}.") from None
