"""Says that a disk is full before anything starts on it."""

import shutil
import tempfile
from pathlib import Path

from phonebrand.errors import PhonebrandError

_LEAST_MEGABYTES = 10


def require_room(folder: str | Path) -> None:
    """Later the cause is lost: Redis cannot log it, and a mapped metrics file raises SIGBUS."""
    if shutil.disk_usage(folder).free < _LEAST_MEGABYTES * 10**6:
        raise PhonebrandError(
            f"The disk is full: {folder} has less than {_LEAST_MEGABYTES} MB of space left."
        )


def scratch_folder(prefix: str = "phonebrand-") -> tempfile.TemporaryDirectory[str]:
    try:
        require_room(tempfile.gettempdir())
    except FileNotFoundError:  # it found no folder in which it could write
        raise PhonebrandError("No temporary folder has space left. Set TMPDIR.") from None
    return tempfile.TemporaryDirectory(prefix=prefix)
