"""The names of YOLO's classes: `classes.txt`, `obj.names`, `data.yaml` and the like."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import yaml
from pydantic import TypeAdapter, ValidationError

from phonebrand.detector.labels.layout import Layout
from phonebrand.detector.labels.sheet import LabelFault
from phonebrand.detector.labels.yolo import Classes, text_of
from phonebrand.errors import DataError

_YAML = (".yaml", ".yml")
_LONGEST_YAML = 1_000_000  # bytes; 21,000 classes take half of that
_NAMES = TypeAdapter[list[str] | Classes](list[str] | Classes)


def is_class_list(file: Path) -> bool:
    is_named_so = file.name.lower() in ("classes.txt", "labels.txt")
    return is_named_so or file.suffix.lower() in (*_YAML, ".names", ".labels")


class ClassLists:
    """A bad list raises `DataError` at once, since it would spoil every label file."""

    def __init__(self, layout: Layout) -> None:
        self._root = layout.root
        self._files = list(filter(is_class_list, layout.files))
        self.nearest = cache(self._nearest)

    def _nearest(self, folder: Path) -> Classes:
        """At or above the labels; or else anywhere, as labelImg leaves one in one folder only."""
        if classes := _agreed(file for file in self._files if file.parent == folder):
            return classes
        if folder != self._root:
            return self.nearest(folder.parent)
        outside = self._root.resolve().parent.glob("[!.]*")  # if the root is one split's folder
        return _agreed(self._files) or _agreed(filter(is_class_list, sorted(outside)))


def _agreed(files: Iterable[Path]) -> Classes:
    lists = [(file, classes) for file in files if (classes := _read(file))]
    for file, classes in lists:
        if classes != lists[0][1]:
            raise DataError(f"{lists[0][0]} and {file} name the classes differently. Keep one.")
    return lists[0][1] if lists else {}


def _read(file: Path) -> Classes:
    try:
        names = _yaml_names(file) if file.suffix.lower() in _YAML else text_of(file).splitlines()
    except OSError as error:
        raise DataError(f"{file}: it cannot be read: {error.strerror}.") from None
    except (LabelFault, yaml.YAMLError) as error:
        raise DataError(f"{file}: {' '.join(str(error).split())}.") from None
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    return {number: name.strip() for number, name in numbered if name.strip()}


def _yaml_names(file: Path) -> list[str] | Classes:
    """Empty for a file about something else."""
    if file.stat().st_size > _LONGEST_YAML:
        raise LabelFault("it is over 1 MB, too long for a list of classes")
    try:
        # This loader makes text of every value, so that a class `no` stays one.
        content = next(yaml.load_all(file.read_bytes(), yaml.BaseLoader), None)
        if not isinstance(content, dict):
            return []
        if "kpt_shape" in content:
            raise LabelFault("its labels hold keypoints, which pass for polygons. Export boxes")
        return _NAMES.validate_python(content.get("names", []))
    except RecursionError:
        raise LabelFault("it is nested too deeply") from None
    except ValidationError:
        raise LabelFault("`names` is neither a list of names nor names by number") from None
