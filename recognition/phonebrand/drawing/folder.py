"""Saves the evidence for many photos in one folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from phonebrand.drawing.evidence import draw_evidence
from phonebrand.drawing.privacy import Censor
from phonebrand.errors import PhonebrandError, PhotoError
from phonebrand.stage import Resources
from phonebrand.state import PhotoState


def drawing_each(
    photos: Sequence[Path],
    states: Iterable[PhotoState | PhotoError],
    folder: Path,
    resources: Resources,
) -> Iterator[PhotoState | PhotoError]:
    """Passes the states on. Subfolders and endings are kept, so that no two names collide."""
    censor = Censor(resources)
    places = [photo.parent.resolve() for photo in photos]
    shared = os.path.commonpath(places)
    for photo, place, state in zip(photos, places, states, strict=True):
        if isinstance(state, PhotoState):
            target = folder / place.relative_to(shared) / f"{photo.name}.evidence.jpg"
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                draw_evidence(state, censor).save(target, quality=90)
            except OSError as error:
                raise PhonebrandError(f"Cannot write {target}: {error.strerror}.") from None
        yield state
