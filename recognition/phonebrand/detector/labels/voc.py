"""Pascal VOC: an XML file for each photo."""

from contextlib import suppress
from itertools import accumulate
from math import isfinite
from pathlib import Path
from xml.etree import ElementTree

from phonebrand.detector.labels.sheet import LabelFault, OtherFormat, Sheet

_DEEPEST = 32


def read(file: Path) -> list[Sheet]:
    if (root := _annotation(file)) is None:
        return []
    # The file's own name first: renaming a pair leaves the old name inside.
    names = [file.stem, *filter(None, [root.findtext("filename", "").strip()])]
    size = (_number(root, "size/width", "0"), _number(root, "size/height", "0"))
    sheet = Sheet(file, names, size)
    for thing in root.iterfind("object"):
        if not (label := thing.findtext("name", "").strip()):
            raise LabelFault("an object has no name")
        left, top, right, bottom = (
            _number(thing, f"bndbox/{edge}") for edge in ("xmin", "ymin", "xmax", "ymax")
        )
        is_difficult = thing.findtext("difficult", "").strip().lower() in ("1", "true")
        sheet.add(label, (left, top, right, bottom), is_difficult)
    return [sheet]


def _annotation(file: Path) -> ElementTree.Element | None:
    """None for XML about something else, which is not read beyond its first tag."""
    try:
        with file.open("rb") as source:
            events = ElementTree.iterparse(source, ("start", "end"))
            root: ElementTree.Element = next(events)[1]
            if root.tag == "annotations":
                raise OtherFormat("CVAT")
            if root.tag != "annotation":
                return None
            depths = accumulate(1 if event == "start" else -1 for event, _ in events)
            if any(depth > _DEEPEST for depth in depths):
                raise LabelFault("it is nested too deeply")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise LabelFault(f"it is not well-formed XML in UTF-8 ({error})") from None
    return root


def _number(element: ElementTree.Element, path: str, default: str = "") -> float:
    text = element.findtext(path, "").strip() or default
    with suppress(ValueError):
        if isfinite(number := float(text)):
            return number
    raise LabelFault(f"{path} is {repr(text) if text else 'missing'}, not a number")
