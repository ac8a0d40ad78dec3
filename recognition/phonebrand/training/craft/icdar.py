"""Reads ICDAR-style labels: for each photo, a text file with a line for each word."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from phonebrand.boxes import rectangle
from phonebrand.errors import DataError
from phonebrand.files import find_photos
from phonebrand.state import Floats

_ILLEGIBLE = "###"
_NUMBER = r"-?\d+(?:\.\d+)?"
_SCRIPT = "(?:Arabic|Bangla|Chinese|Hindi|Japanese|Korean|Latin|Mixed|None|Symbols),"  # MLT's
_CORNERS = re.compile(rf"((?:{_NUMBER}\s*,\s*){{8}})(?:{_SCRIPT})?(.+)")  # ICDAR 2015
_EDGES = re.compile(rf'((?:{_NUMBER}[,\s]+){{4}})"(.+)"')  # ICDAR 2013


@dataclass(frozen=True)
class Word:
    box: Floats
    length: int  # in characters; 0 for a word that is marked illegible
    characters: Floats | None = None  # their true boxes, where those are known


def read_words(data: Path) -> dict[Path, list[Word]]:
    """`a.jpg` is labelled by `gt_a.txt` or `a.txt`: beside it, or the only one in `data`."""
    by_stem = defaultdict(list)
    for file in sorted(data.rglob("*")):
        if file.suffix.lower() == ".txt":
            by_stem[file.stem.removeprefix("gt_")].append(file)
    labelled = {}
    for photo in find_photos([data]):
        named = by_stem[photo.stem]
        files = [file for file in named if file.parent == photo.parent] or named
        if len(files) != 1:
            raise DataError(f"{photo} needs one gt_{photo.stem}.txt, and has {len(files)}.")
        labelled[photo] = read_label_file(files[0])
    return labelled


def read_label_file(file: Path) -> list[Word]:
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise DataError(f"{file} must be saved as UTF-8.") from None
    except OSError as error:
        raise DataError(f"{file}: {error.strerror}.") from None
    numbered = enumerate(map(str.strip, lines), start=1)
    return [_word(line, f"{file}, line {number}") for number, line in numbered if line]


def _word(line: str, where: str) -> Word:
    found = _CORNERS.fullmatch(line) or _EDGES.fullmatch(line)
    if not found:
        raise DataError(f"{where} is not `x1,y1,x2,y2,x3,y3,x4,y4,text`.")
    numbers = np.array(re.findall(_NUMBER, found[1]), np.float32)
    box = numbers.reshape(4, 2) if len(numbers) == 8 else rectangle(*numbers)
    text = "".join(re.sub(r'^"(.+)"$', r"\1", found[2].rstrip(",") or ",").split())
    text = unicodedata.normalize("NFC", text)
    if text == _ILLEGIBLE:
        return Word(box, 0)
    if cv2.contourArea(box) < 1:
        raise DataError(f"{where}: the box has no area, or its corners do not go round it.")
    return Word(box, len(text))
