"""Photo in, verdict out."""

import importlib
from typing import TYPE_CHECKING, Any

from phonebrand.errors import CatalogueError, ModelError, PhonebrandError, PhotoError

if TYPE_CHECKING:
    from phonebrand.recognizer import Recognizer
    from phonebrand.verdict import Verdict

__all__ = ["CatalogueError", "ModelError", "PhonebrandError", "PhotoError", "Recognizer", "Verdict"]

# Imported on first use, so that `phonebrand --help` does not wait for NumPy and pydantic.
_HOMES = {"Recognizer": "phonebrand.recognizer", "Verdict": "phonebrand.verdict"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'phonebrand' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
