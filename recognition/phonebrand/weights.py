"""The folder of downloaded and converted weights, which many processes may share."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from phonebrand.errors import ModelError


@dataclass(frozen=True)
class WeightsFolder:
    root: Path

    @classmethod
    def at(cls, root: str | os.PathLike[str] | None) -> WeightsFolder:
        default = platformdirs.user_cache_path("phonebrand") / "weights"
        return cls(Path(root).expanduser() if root else default)

    def once(self, name: str, make: Callable[[Path], object]) -> Path:
        """The file `name`. If it is absent, one process calls `make` while the others wait."""
        return make_once(self.root / name, make)


def make_once(target: Path, make: Callable[[Path], object]) -> Path:
    """`make` writes to a scratch path, so `target` is either absent or whole."""
    if target.exists():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_name(".lock")):  # one maker to a folder: they share downloads
            if not target.exists():
                scratch = target.with_name(f".{target.name}.draft")
                shutil.rmtree(scratch, ignore_errors=True)  # a killed maker's
                scratch.mkdir()
                make(scratch / target.name)
                _write_through(scratch)
                (scratch / target.name).replace(target)
                shutil.rmtree(scratch)
    except OSError as error:
        raise ModelError(f"Cannot prepare {target}: {error}") from error
    return target


def _write_through(folder: Path) -> None:
    """Or a power cut could leave a whole file's name on part of its content."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
