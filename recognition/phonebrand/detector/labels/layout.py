"""Where a data folder keeps things: the photo that a label file means, and each photo's split."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from phonebrand.detector.labels.sheet import LabelFault, Sheet, Split
from phonebrand.files import is_hidden, is_photo_name

_SPLITS: dict[str, Split] = {
    "train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test",
}  # fmt: skip


def spelled(name: str) -> str:
    """One spelling, whatever the letter case and however a system composes accents."""
    return unicodedata.normalize("NFC", name).casefold()


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = sorted(
            path
            for path in root.rglob("*")
            if not is_hidden(path.relative_to(root)) and path.is_file()
        )
        self.photos = [path for path in self.files if is_photo_name(path)]
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for photo in self.photos:
            self._by_stem[spelled(photo.stem)].append(photo)
        self._listed = {
            _stem(line.strip()): split
            for file in self.ending(".txt")
            if (split := _SPLITS.get(file.stem.lower()))
            for line in file.read_text("utf-8-sig", "replace").splitlines()
        }

    def ending(self, suffix: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() == suffix]

    def has_photo_named_as(self, file: Path) -> bool:
        return spelled(file.stem) in self._by_stem

    def photo_of(self, sheet: Sheet) -> Path | None:
        """Of several with that name, the one whose path is most like the label's."""
        for name in sheet.photo_names:
            if candidates := self._by_stem.get(_stem(name)):
                written = (
                    part for each in sheet.photo_names for part in PureWindowsPath(each).parts
                )
                return self._nearest(candidates, sheet.file, written)
        return None

    def split_of(self, path: Path) -> Split | None:
        """By a folder such as `val` or `train2017`, or by a list such as VOC's `train.txt`."""
        for folder in path.relative_to(self.root).parts[:-1]:
            if split := _SPLITS.get(re.sub(r"\d+$", "", folder.lower())):
                return split
        return self._listed.get(spelled(path.stem))

    def _nearest(self, candidates: list[Path], file: Path, written: Iterable[str]) -> Path:
        if len(candidates) == 1:
            return candidates[0]
        near = set(map(spelled, [*file.relative_to(self.root).parent.parts, *file.stem.split("_")]))
        named = set(map(spelled, written))

        def likeness(photo: Path) -> tuple[int, int, int]:
            parts = set(map(spelled, photo.relative_to(self.root).parts))
            return len(parts & near), len(parts & named), -len(parts)

        best, second = sorted(candidates, key=likeness, reverse=True)[:2]
        if likeness(best) == likeness(second):
            raise LabelFault(f"it could mean {best} or {second}")
        return best


def _stem(written: str) -> str:
    """A label may name its photo by a Windows path, and without an extension."""
    path = PureWindowsPath(written)
    return spelled(path.stem if is_photo_name(path) else path.name)
