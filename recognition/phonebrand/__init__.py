"""Photo in, verdict out."""

import importlib
from typing import TYPE_CHECKING, Any

from phonebrand.errors import CatalogueError, DataError, ModelError, PhonebrandError, PhotoError

if TYPE_CHECKING:
    from phonebrand.evaluation.evaluator import evaluate
    from phonebrand.model import Model
    from phonebrand.recognizer import Recognizer
    from phonebrand.training.trainer import train
    from phonebrand.verdict import Verdict

__all__ = [
    "CatalogueError", "DataError", "Model", "ModelError", "PhonebrandError", "PhotoError",
    "Recognizer", "Verdict", "evaluate", "train",
]  # fmt: skip

# Imported on first use, so that `phonebrand --help` does not wait for NumPy and pydantic.
_HOMES = {
    "Model": "phonebrand.model",
    "Recognizer": "phonebrand.recognizer",
    "Verdict": "phonebrand.verdict",
    "evaluate": "phonebrand.evaluation.evaluator",
    "train": "phonebrand.training.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'phonebrand' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
