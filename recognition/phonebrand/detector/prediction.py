"""Runs a detector on photo files, and draws what it finds."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from phonebrand.detector.finder import SURE, Finder
from phonebrand.detector.found import Findings, Found
from phonebrand.detector.model import Detector
from phonebrand.drawing.objects import draw_objects
from phonebrand.drawing.places import mirrored, writing
from phonebrand.drawing.privacy import Censor
from phonebrand.errors import PhotoError
from phonebrand.files import display_name
from phonebrand.overlap import overlapped
from phonebrand.photo import WORKING_SIDE, Photo, decode
from phonebrand.stage import Resources
from phonebrand.verdict import Result


def predict(
    photos: Sequence[Path],
    detector: Detector,
    least_score: float = SURE,
    drawings: Path | None = None,
    resources: Resources | None = None,
) -> Iterator[Findings | Result]:
    """In order. A `Result` holds a photo's error. `drawings` is a folder."""
    resources = resources or Resources()
    finder = Finder.of(detector.arrays, resources.device)
    censor = cache(lambda: Censor(resources))
    targets = (
        dict(zip(photos, mirrored(photos, drawings, ".boxes.jpg"), strict=True)) if drawings else {}
    )

    def read(path: Path) -> Photo | PhotoError:
        try:
            return finder.decode(path)
        except PhotoError as error:
            return error

    def draw(path: Path, found: list[Found]) -> None:
        shown = decode(path, max(WORKING_SIDE, finder.design.framing.side))
        with writing(targets[path]) as target:
            draw_objects(shown, found, finder.design.classes, censor()).save(target, quality=90)

    for path, photo in zip(photos, overlapped(read, photos, 2), strict=True):
        if isinstance(photo, PhotoError):
            yield Result.of(display_name(path), photo)
            continue
        found = finder.find(photo, least_score)
        if drawings:
            draw(path, found)
        yield Findings.of(display_name(path), found)
