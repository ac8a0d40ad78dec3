"""Reads labelled photos: a folder for each brand, or a `file,brand` table."""

from dataclasses import dataclass
from pathlib import Path

from phonebrand.brands import Catalogue
from phonebrand.errors import DataError
from phonebrand.files import find_photos, is_photo_name
from phonebrand.labels.names import brand_keys
from phonebrand.labels.table import read_table

_SPLITS = {"train", "training", "val", "valid", "validation", "test"}


@dataclass(frozen=True)
class Example:
    path: Path
    brand: str  # a key of the catalogue, or the key of a brand that it lacks


def read_labels(data: Path, catalogue: Catalogue) -> list[Example]:
    labelled = _read_folders(data) if data.is_dir() else read_table(data)
    keys = brand_keys([label for _, label in labelled], catalogue, data)
    return [Example(path, keys[label]) for path, label in labelled]


def _read_folders(data: Path) -> list[tuple[Path, str]]:
    labelled = []
    for photo in find_photos([data]):
        if not is_photo_name(photo):
            raise DataError(f"{photo} cannot be read: permission denied.")
        label, *inside = photo.relative_to(data).parts
        if not inside:
            raise DataError(f"{photo} has no brand: move it into a folder named for one.")
        if label.lower() in _SPLITS:
            raise DataError(f"{data / label} is not a brand's folder. Give that folder itself.")
        labelled.append((photo, label))
    return labelled
