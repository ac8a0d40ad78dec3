"""Finds and reads the photo files that a user names."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePath

from phonebrand.errors import PhonebrandError, PhotoError

MAX_BYTES = 100_000_000
_SUFFIXES = {
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo",
    ".png", ".tif", ".tiff", ".webp",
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


def is_photo_name(name: str | PurePath) -> bool:
    return PurePath(name).suffix.lower() in _SUFFIXES


def is_hidden(relative: str | PurePath) -> bool:
    return any(part.startswith(".") for part in PurePath(relative).parts)


def search_folder(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if is_photo_name(path) and not path.is_dir() and not is_hidden(path.relative_to(folder))
    )
