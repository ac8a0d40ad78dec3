"""Gathers a folder's label files, and pairs each photo with its labels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from phonebrand.detector.geometry import Size
from phonebrand.detector.labels import coco, voc, yolo
from phonebrand.detector.labels.checks import Pair, checked, scale_of
from phonebrand.detector.labels.classes import ClassLists, is_class_list
from phonebrand.detector.labels.layout import Layout
from phonebrand.detector.labels.sheet import LabelFault, OtherFormat, Repairs, Scene, Sheet
from phonebrand.errors import DataError, PhotoError
from phonebrand.photo import upright_size

_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class LabelledBoxes:
    scenes: list[Scene]
    repairs: dict[str, int]  # how often each was made


def read_boxes(folder: str | os.PathLike[str], *, needs_photos: bool = True) -> LabelledBoxes:
    """Anything ambiguous raises `DataError`, since one such file seldom comes alone."""
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise DataError(f"{root} is not a folder. Name the one with the photos and their labels.")
    return _Reader(Layout(root), needs_photos).read()


class _Reader:
    def __init__(self, layout: Layout, needs_photos: bool) -> None:
        self._layout, self._needs_photos = layout, needs_photos
        self._classes = ClassLists(layout)
        self._repairs = Repairs()
        self._faults: dict[Path, str] = {}
        self._other_formats: dict[Path, str] = {}
        self._pairs: dict[Path, Pair] = {}  # by photo

    def read(self) -> LabelledBoxes:
        for suffix, read in {".xml": voc.read, ".json": coco.read, ".txt": self._yolo}.items():
            for file in self._layout.ending(suffix):
                with self._blaming(file):
                    for sheet in read(file):
                        self._add(sheet)
        if not self._pairs:
            none = f"{self._layout.root} has no Pascal VOC, COCO or YOLO labels."
            raise DataError(_listed(self._faults | self._other_formats) or none)
        self._add_unlabelled()
        pairs = sorted(self._pairs.values(), key=lambda pair: pair.photo.parts)
        scenes, faults = checked(pairs, self._repairs)
        if faults := faults | self._faults:
            raise DataError(_listed(faults))
        return LabelledBoxes(scenes, dict(+self._repairs))

    def _yolo(self, file: Path) -> list[Sheet]:
        is_label = self._layout.has_photo_named_as(file) or yolo.starts_with_a_row(file)
        if not is_label or is_class_list(file):
            return []
        return yolo.read(file, self._classes.nearest(file.parent), self._repairs)

    def _add(self, sheet: Sheet) -> None:
        if photo := self._layout.photo_of(sheet):
            size = _size_of(photo)
        elif self._needs_photos or min(sheet.size) < 1:
            raise LabelFault(f"its photo, {sheet.photo_names[-1]}, is missing")
        else:
            photo = sheet.file / sheet.photo_names[0].replace("\\", "/").lstrip("/")
            size = (round(sheet.size[0]), round(sheet.size[1]))
        split = self._layout.split_of(photo, sheet.file)
        if not (earlier := self._pairs.get(photo)):
            scale = scale_of(sheet, size, self._repairs)
            self._pairs[photo] = Pair(sheet, photo, size, scale, split)
            return
        if earlier.sheet.file.suffix.lower() != sheet.file.suffix.lower():
            self._repairs["photos labelled in two formats, read once"] += 1
        elif _objects(earlier.sheet) == _objects(sheet):  # such as all.json beside train.json
            self._repairs["photos labelled twice alike, read once"] += 1
        else:
            raise LabelFault(f"{photo} has other labels in {earlier.sheet.file}")
        earlier.split = earlier.split or split

    def _add_unlabelled(self) -> None:
        """YOLO writes no file for a photo without objects. The others list such a photo."""
        folders = {photo.parent for photo, pair in self._pairs.items() if pair.sheet.are_fractions}
        for photo in self._layout.photos:
            if photo in self._pairs:
                continue
            if photo.parent not in folders:
                self._repairs["photos without labels, left out"] += 1
                continue
            self._repairs["photos without a YOLO file, taken as empty"] += 1
            with self._blaming(photo):
                split = self._layout.split_of(photo, photo)
                self._pairs[photo] = Pair(Sheet(photo, []), photo, _size_of(photo), (1, 1), split)

    @contextmanager
    def _blaming(self, file: Path) -> Iterator[None]:
        try:
            yield
        except OtherFormat as fault:
            self._other_formats[file] = str(fault)
        except LabelFault as fault:
            self._faults[file] = str(fault)
        except OSError as error:
            self._faults[file] = f"{error.filename} cannot be read: {error.strerror}"


def _size_of(photo: Path) -> Size:
    try:
        return upright_size(photo)
    except PhotoError as error:
        raise LabelFault(f"{photo.name} cannot be used. {str(error).rstrip('.')}") from None


def _objects(sheet: Sheet) -> set[object]:
    return set(zip(sheet.labels, sheet.boxes, strict=True))


def _listed(faults: dict[Path, str]) -> str:
    lines = [f"{file}: {cause}." for file, cause in sorted(faults.items())]
    more = [f"And {len(lines) - _FAULTS_SHOWN} more."] * (len(lines) > _FAULTS_SHOWN)
    return "\n".join(lines[:_FAULTS_SHOWN] + more)
