"""Finds and reads the photo files that a user names."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from pathlib import Path, PurePath

from phonebrand.errors import PhonebrandError, PhotoError

MAX_BYTES = 100_000_000
PHOTO_SUFFIXES = {
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo",
    ".png", ".tif", ".tiff", ".webp",
}  # fmt: skip
_LITTER = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini"}
# Hidden by their own systems. They hold thumbnails and deleted photos, or cannot be read.
SYSTEM_FOLDERS = {
    "$recycle.bin", "#recycle", "@eadir", "__macosx", "lost+found", "system volume information",
}  # fmt: skip


def find_photos(paths: Iterable[Path]) -> list[Path]:
    """A named file is always kept, so that a bad one gets its error. Folders are searched."""
    paths = list(paths)
    photos = [
        photo for path in paths for photo in (search_folder(path) if path.is_dir() else [path])
    ]
    if not photos:
        raise PhonebrandError(f"There are no photos in {', '.join(map(str, paths))}.")
    return photos


def read_photo(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            check_length(os.fstat(file.fileno()).st_size)
            return file.read(MAX_BYTES + 1)  # a pipe has no size
    except FileNotFoundError:
        raise PhotoError("file_not_found", "There is no such file.") from None
    except OSError as error:
        raise PhotoError("unreadable_file", f"The file cannot be read: {error.strerror}.") from None


def check_length(length: int) -> None:
    if length > MAX_BYTES:
        raise PhotoError("file_too_large", f"The file is over the {MAX_BYTES // 10**6} MB limit.")


def display_name(path: str | os.PathLike[str]) -> str:
    """A path or a command-line argument as text that JSON can carry, whatever its bytes."""
    return os.fsencode(path).decode(errors="replace")


def spelled(name: str) -> str:
    """One spelling, whatever the letter case and however a system composes accents."""
    return unicodedata.normalize("NFC", name).casefold()


def is_photo_name(name: str | PurePath) -> bool:
    return PurePath(name).suffix.lower() in PHOTO_SUFFIXES


def is_litter(path: str | PurePath) -> bool:
    """A file that a desktop leaves among photos."""
    name = PurePath(path).name.lower()
    return name in _LITTER or name.startswith("._")


def is_hidden(relative: str | PurePath) -> bool:
    return any(map(_is_hidden_name, PurePath(relative).parts))


def search_folder(folder: Path) -> list[Path]:
    """Its photos, and any subfolder that cannot be read, so that it gets an error too."""
    faults: list[OSError] = []
    photos = list(filter(is_photo_name, files_below(folder, faults.append)))
    closed = [Path(fault.filename) for fault in faults if isinstance(fault, PermissionError)]
    return sorted(photos + closed)


def files_below(folder: Path, on_fault: Callable[[OSError], None]) -> Iterator[Path]:
    """Those not hidden. Linked folders come last, and give only what has not been found."""
    tops, seen = [folder], set(folder.resolve().parents)
    for top in tops:
        for name, folders, files in os.walk(top, onerror=on_fault):
            parent = Path(name)
            if (real := parent.resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(filterfalse(_is_hidden_name, folders))
            tops += filter(os.path.islink, map(parent.joinpath, folders))
            yield from map(parent.joinpath, filterfalse(_is_hidden_name, files))


def _is_hidden_name(name: str) -> bool:
    return name.startswith(".") or name.lower() in SYSTEM_FOLDERS
