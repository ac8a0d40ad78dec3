"""Pascal VOC: an XML file for each photo."""

from pathlib import Path
from xml.etree import ElementTree

from phonebrand.detector.labels.sheet import LabelFault, Sheet


def read(file: Path) -> list[Sheet]:
    try:
        root = ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise LabelFault(f"it is not well-formed XML in UTF-8 ({error})") from None
    if root.tag == "annotations":
        raise LabelFault("it is in CVAT's own format. Export Pascal VOC, COCO or YOLO")
    if root.tag != "annotation":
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


def _number(element: ElementTree.Element, path: str, default: str = "") -> float:
    text = element.findtext(path, "").strip() or default
    try:
        return float(text)
    except ValueError:
        raise LabelFault(f"{path} is {repr(text) if text else 'missing'}, not a number") from None
