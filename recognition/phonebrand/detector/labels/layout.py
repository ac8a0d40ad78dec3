"""Where a data folder keeps things: the photo that a label file means, and each photo's split."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from pathlib import Path

from phonebrand.detector.labels.sheet import LabelFault, Sheet, Split
from phonebrand.errors import DataError
from phonebrand.files import files_below, is_photo_name, spelled

_SPLITS: dict[str, Split] = {
    "train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val",
    "test": "test", "testing": "test",
}  # fmt: skip
_PHOTO_FOLDERS = {"images", "image", "img", "imgs", "jpegimages", "photos"}
# What may stand beside a split's word in a folder's name. `test_tubes` is no split.
_FILLERS = _PHOTO_FOLDERS | {"annotations", "data", "labels", "obj", "set"}

Parts = tuple[str, ...]


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.files = sorted(files_below(root, _refuse), key=lambda path: path.parts)
        self.photos = [path for path in self.files if is_photo_name(path)]
        self._by_ending: dict[Parts, list[Path]] = defaultdict(list)
        for photo in self.photos:
            for ending in _endings("/".join(self._below(photo))):
                self._by_ending[ending].append(photo)

    def ending(self, suffix: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() == suffix]

    def has_photo_named_as(self, file: Path) -> bool:
        return bool(self._named(file.stem))

    def photo_of(self, sheet: Sheet) -> Path | None:
        """Of several with that name, the one whose path is most like the label's."""
        own = self._folder_split(sheet.file)
        for name in sheet.photo_names:
            # Splits often number their photos alike, so another split's is not the missing one.
            if found := [
                photo
                for photo in self._named(name)
                if not own or self._folder_split(photo) in (own, None)
            ]:
                return found[0] if len(found) == 1 else self._nearest(found, sheet)
        return None

    def split_of(self, photo: Path, label_file: Path) -> Split | None:
        """By `instances_val.json`, a folder such as `train2017`, or a list such as `train.txt`."""
        return (
            _split_of_coco(label_file.name)
            or self._folder_split(photo)
            or self._folder_split(label_file)
            or self._listed.get(photo)
        )

    @cached_property
    def _listed(self) -> dict[Path, Split]:
        lists = [file for file in self.ending(".txt") if file.stem.lower() in _SPLITS]
        # VOC's ImageSets also has lists for other tasks, which part the photos in other ways.
        lists = [file for file in lists if file.parent.name == "Main"] or lists
        return {
            photo: split
            for split in ("test", "val", "train")  # a photo that is taught is not held out
            for file in lists
            if _SPLITS[file.stem.lower()] == split
            for line in file.read_text("utf-8-sig", "replace").splitlines()
            for photo in self._named(line)
        }

    def _named(self, written: str) -> list[Path]:
        """The photos whose paths share the longest ending with one from any machine."""
        if not self.photos:
            return []
        return next(filter(None, map(self._by_ending.get, _endings(written))), [])

    def _below(self, path: Path) -> Parts:
        return path.parts[len(self.root.parts) :]

    def _folder_split(self, path: Path) -> Split | None:
        return next(filter(None, map(_split_of_folder, self._below(path)[:-1])), None)

    def _nearest(self, candidates: list[Path], sheet: Sheet) -> Path:
        near = set(map(spelled, [*self._below(sheet.file)[:-1], *sheet.file.stem.split("_")]))
        named = {part for name in sheet.photo_names for part in _parts(name)}
        split = _split_of_coco(sheet.file.name) or self._folder_split(sheet.file)

        def likeness(photo: Path) -> tuple[int, ...]:
            parts = set(map(spelled, self._below(photo)))
            shared = (len(parts & each) for each in (near, named, _PHOTO_FOLDERS))
            return self._folder_split(photo) == split, *shared, -len(parts)

        best, second = sorted(candidates, key=likeness, reverse=True)[:2]
        if likeness(best) == likeness(second):
            raise LabelFault(f"it could mean {best} or {second}")
        return best


def _parts(written: str) -> list[str]:
    return re.split(r"[/\\]+", spelled(written.strip()))


def _endings(written: str) -> list[Parts]:
    """Longest first, and without the extension, which labels often lack or have wrong."""
    *folders, name = _parts(written)
    parts = (*folders, name.rpartition(".")[0] if is_photo_name(name) else name)
    return [parts[start:] for start in range(len(parts))]


@lru_cache
def _split_of_folder(name: str) -> Split | None:
    words = _words(name) - _FILLERS
    return _SPLITS.get(words.pop()) if len(words) == 1 else None


@lru_cache
def _split_of_coco(name: str) -> Split | None:
    splits = {_SPLITS[word] for word in _words(name) & _SPLITS.keys()}
    return splits.pop() if len(splits) == 1 and name.lower().endswith(".json") else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", name.lower()))


def _refuse(error: OSError) -> None:
    raise DataError(f"{error.filename} cannot be read: {error.strerror}.")
