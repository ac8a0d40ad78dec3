"""Sets boxes against their photos: all in one array, since a photo at a time is too slow."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from phonebrand.detector.geometry import Size, shapes
from phonebrand.detector.labels.sheet import LabelFault, Repairs, Scene, Sheet, Split
from phonebrand.files import spelled

_SAME_SHAPE = 0.01
_ROUNDING = 0.01  # pixels


@dataclass(slots=True)
class Pair:
    """A sheet, and the photo that it means."""

    sheet: Sheet
    photo: Path
    size: Size
    scale: tuple[float, float]
    split: Split | None


def scale_of(sheet: Sheet, size: Size, repairs: Repairs) -> tuple[float, float]:
    """What brings the sheet's coordinates to the pixels of a photo of that size."""
    if sheet.are_fractions:
        return size
    if sheet.size == size:
        return 1, 1
    if min(sheet.size) < 1:
        repairs["missing sizes, taken from the photo"] += 1
        return 1, 1
    across, down = size[0] / sheet.size[0], size[1] / sheet.size[1]
    if abs(across / down - 1) <= _SAME_SHAPE:
        repairs["photos resized since labelling, boxes scaled"] += 1
        return across, down
    cause = (
        "it was turned, by hand or by its EXIF tag" if sheet.size == size[::-1] else "it differs"
    )
    raise LabelFault(
        f"it gives {sheet.photo_names[-1]} as {sheet.size[0]:g} x {sheet.size[1]:g}, but upright "
        f"the photo is {size[0]} x {size[1]}: {cause}, so the boxes' places are unknown"
    )


@np.errstate(invalid="ignore", over="ignore")
def checked(pairs: Sequence[Pair], repairs: Repairs) -> tuple[list[Scene], dict[Path, str]]:
    """The scenes, and the first fault of each label file that has one."""
    owners = np.repeat(np.arange(len(pairs)), [len(pair.sheet.boxes) for pair in pairs])
    stated = np.array([box for pair in pairs for box in pair.sheet.boxes], float).reshape(-1, 4)
    ignored = np.array([flag for pair in pairs for flag in pair.sheet.ignored], bool)
    labels = _in_one_spelling([label for pair in pairs for label in pair.sheet.labels], repairs)
    whole = stated * np.array([pair.scale * 2 for pair in pairs])[owners]
    boxes = whole.clip(0, np.array([pair.size * 2 for pair in pairs])[owners])
    is_flat = (shapes(whole) == 0).any(axis=1)
    are_pixels = np.array([not pair.sheet.are_fractions for pair in pairs])[owners]
    is_tiny = (abs(stated) <= 1).all(axis=1) & (stated % 1 != 0).any(axis=1)
    causes = {
        "is not made of numbers": ~np.isfinite(stated).all(axis=1),
        "ends before it starts: its corners are swapped, or it holds a width and a height": (
            (shapes(whole) < 0).any(axis=1)
        ),
        "is in fractions of the photo, not in pixels": are_pixels & is_tiny & ~is_flat,
        "lies outside the photo": (shapes(boxes) == 0).any(axis=1) & ~is_flat,
    }
    faults: dict[Path, str] = {}
    for cause, is_faulty in causes.items():
        for place in np.flatnonzero(is_faulty):
            if (pair := pairs[owners[place]]).sheet.file not in faults:
                corners = ", ".join(f"{number:g}" for number in stated[place])
                box = f"the {labels[place]} box at {corners} in {pair.photo.name}"
                faults[pair.sheet.file] = f"{box} {cause}"

    is_clipped = (abs(whole - boxes) > _ROUNDING).any(axis=1) & ~is_flat
    repairs["boxes without area, dropped"] += int(is_flat.sum())
    repairs["boxes past the edge, clipped"] += int(is_clipped.sum())
    boxes, ignored, kept = boxes[~is_flat], ignored[~is_flat], np.array(labels, object)[~is_flat]
    ends = np.searchsorted(owners[~is_flat], range(len(pairs) + 1)).tolist()
    scenes = [
        Scene(pair.photo, pair.size, pair.split, boxes[a:b], tuple(kept[a:b]), ignored[a:b])
        for pair, (a, b) in zip(pairs, pairwise(ends), strict=True)
    ]
    return scenes, faults


def _in_one_spelling(labels: list[str], repairs: Repairs) -> list[str]:
    counts = Counter(labels)
    commonest = {spelled(label): label for label, _ in reversed(counts.most_common())}
    names = {label: unicodedata.normalize("NFC", commonest[spelled(label)]) for label in counts}
    respelt = sum(count for label, count in counts.items() if names[label] != label)
    repairs["class names in another letter case, merged"] += respelt
    return [names[label] for label in labels]
