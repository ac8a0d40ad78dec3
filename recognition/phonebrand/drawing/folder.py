"""Saves the evidence for many photos in one folder."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from phonebrand.drawing.evidence import draw_evidence
from phonebrand.drawing.places import mirrored, writing
from phonebrand.drawing.privacy import Censor
from phonebrand.errors import PhotoError
from phonebrand.stage import Resources
from phonebrand.state import PhotoState


def drawing_each(
    photos: Sequence[Path],
    states: Iterable[PhotoState | PhotoError],
    folder: Path,
    resources: Resources,
) -> Iterator[PhotoState | PhotoError]:
    """Passes the states on."""
    censor = Censor(resources)
    for target, state in zip(mirrored(photos, folder, ".evidence.jpg"), states, strict=True):
        if isinstance(state, PhotoState):
            with writing(target):
                draw_evidence(state, censor).save(target, quality=90)
        yield state
