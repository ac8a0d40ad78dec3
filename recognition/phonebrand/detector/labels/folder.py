"""Gathers a folder's label files, and sets each photo's labels against the photo."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PureWindowsPath

from phonebrand.detector.labels import coco, voc, yolo
from phonebrand.detector.labels.layout import Layout, spelled
from phonebrand.detector.labels.sheet import LabelFault, Repairs, Scene, Sheet, checked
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
        self._repairs = Repairs()
        self._faults: dict[Path, str] = {}
        self._scenes: dict[Path, Scene] = {}
        self._sources: dict[Path, Path] = {}  # the label file of each photo
        self._classes_in = cache(self._find_classes)

    def read(self) -> LabelledBoxes:
        for sheet in self._sheets():
            with self._blaming(sheet.file):
                self._add(sheet)
        self._add_unlabelled()
        if self._faults:
            lines = [f"{file}: {cause}." for file, cause in self._faults.items()]
            more = [f"And {len(lines) - _FAULTS_SHOWN} more."] * (len(lines) > _FAULTS_SHOWN)
            raise DataError("\n".join(lines[:_FAULTS_SHOWN] + more))
        if not self._sources:
            raise DataError(f"{self._layout.root} has no Pascal VOC, COCO or YOLO labels.")
        return LabelledBoxes(self._with_one_spelling(), dict(+self._repairs))

    def _sheets(self) -> Iterator[Sheet]:
        layout = self._layout
        for suffix, read in {".xml": voc.read, ".json": coco.read, ".txt": self._yolo}.items():
            for file in layout.ending(suffix):
                with self._blaming(file):
                    yield from read(file)

    def _yolo(self, file: Path) -> list[Sheet]:
        is_label = self._layout.has_photo_named_as(file) or file.parent.name.lower() == "labels"
        if not is_label or yolo.is_class_list(file):
            return []
        return yolo.read(file, self._classes_in(file.parent.resolve()), self._repairs)

    def _find_classes(self, folder: Path) -> yolo.Classes:
        """The nearest list at or above the labels. One split's folder has it just outside."""
        for file in filter(yolo.is_class_list, sorted(folder.glob("[!.]*"))):
            with self._blaming(file):
                if classes := yolo.read_classes(file):
                    return classes
        is_inside = folder.is_relative_to(self._layout.root.resolve()) and folder != folder.parent
        return self._classes_in(folder.parent) if is_inside else {}

    def _add(self, sheet: Sheet) -> None:
        if photo := self._layout.photo_of(sheet):
            size = upright_size(photo)
        elif self._needs_photos or min(sheet.size) <= 0:
            raise LabelFault(f"its photo, {sheet.photo_names[-1]}, is missing")
        else:
            photo = sheet.file / PureWindowsPath(sheet.photo_names[0]).as_posix().lstrip("/")
            size = (round(sheet.size[0]), round(sheet.size[1]))
        if earlier := self._sources.get(photo):
            if earlier.suffix.lower() == sheet.file.suffix.lower():
                raise LabelFault(f"{photo} is labelled in {earlier} already")
            self._repairs["photos labelled in two formats, read once"] += 1
            return
        self._sources[photo] = sheet.file
        self._scenes[photo] = checked(
            sheet, photo, size, self._layout.split_of(photo), self._repairs
        )

    def _add_unlabelled(self) -> None:
        """YOLO writes no file for a photo without objects. The others list such a photo."""
        folders = {
            photo.parent for photo, file in self._sources.items() if file.suffix.lower() == ".txt"
        }
        for photo in self._layout.photos:
            if photo in self._sources:
                continue
            if photo.parent not in folders:
                self._repairs["photos without labels, left out"] += 1
                continue
            self._repairs["photos without a YOLO file, taken as empty"] += 1
            with self._blaming(photo):
                empty, split = Sheet(photo, [], are_fractions=True), self._layout.split_of(photo)
                self._scenes[photo] = checked(
                    empty, photo, upright_size(photo), split, self._repairs
                )

    def _with_one_spelling(self) -> list[Scene]:
        scenes = [self._scenes[photo] for photo in sorted(self._scenes)]
        counts = Counter(label for scene in scenes for label in scene.labels)
        commonest = {spelled(label): label for label, _ in reversed(counts.most_common())}
        names = {label: unicodedata.normalize("NFC", commonest[spelled(label)]) for label in counts}
        respelt = sum(count for label, count in counts.items() if names[label] != label)
        self._repairs["class names in another letter case, merged"] += respelt
        return [
            replace(scene, labels=tuple(map(names.__getitem__, scene.labels))) for scene in scenes
        ]

    @contextmanager
    def _blaming(self, file: Path) -> Iterator[None]:
        try:
            yield
        except LabelFault as fault:
            self._faults.setdefault(file, str(fault))
        except PhotoError as error:
            self._faults.setdefault(file, f"the photo cannot be used: {str(error).rstrip('.')}")
        except OSError as error:
            self._faults.setdefault(file, f"it cannot be read: {error.strerror}")
