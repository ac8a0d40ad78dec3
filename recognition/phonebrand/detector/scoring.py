"""Average precision, by COCO's own scorer."""

import io
import logging
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from phonebrand.detector.finder import Finder
from phonebrand.detector.found import Found
from phonebrand.detector.labels import LabelledBoxes, Scene
from phonebrand.detector.model import Detector
from phonebrand.detector.splits import for_scoring
from phonebrand.errors import DataError, PhotoError
from phonebrand.files import spelled
from phonebrand.overlap import overlapped
from phonebrand.photo import Photo
from phonebrand.progress import Track, silently
from phonebrand.runtime import Device
from phonebrand.verdict import Record

_COCO_DETECTIONS = 100  # in one photo; too few for a crowded one, where it would cap recall

log = logging.getLogger(__name__)


class ClassScores(Record):
    ap50: float
    ap: float
    boxes: int
    precision: list[float]  # at IoU 0.5, for each recall from 0 to 1 in hundredths


class Scores(Record):
    ap50: float
    ap: float  # the mean over IoU from 0.5 to 0.95
    photos: int
    classes: dict[str, ClassScores]


def evaluate(
    data: LabelledBoxes, detector: Detector, device: Device = "auto", track: Track = silently
) -> Scores:
    finder, scenes = Finder.of(detector.arrays, device), for_scoring(data.scenes, detector.seen)
    known = {spelled(name): name for name in finder.design.classes}
    labels = {label for scene in scenes for label in scene.labels}
    if unknown := ", ".join(sorted(label for label in labels if spelled(label) not in known)):
        cause = f"The detector knows {', '.join(known.values())}, but not {unknown}"
        if not any(spelled(label) in known for label in labels):
            raise DataError(f"{cause}.")
        log.warning("%s, which scores 0.", cause)
    respelt = [
        replace(scene, labels=tuple(known.get(spelled(label), label) for label in scene.labels))
        for scene in scenes
    ]
    return measure(finder, respelt, track)


def measure(finder: Finder, scenes: Sequence[Scene], track: Track = silently) -> Scores:
    def read(scene: Scene) -> Photo:
        try:
            return finder.decode(scene.path)
        except PhotoError as error:
            raise DataError(f"{scene.path}: {error}") from None

    photos = overlapped(read, track(scenes, "Finding objects"), 1)
    return score(scenes, [finder.find(photo, least_score=0) for photo in photos])


def score(scenes: Sequence[Scene], found: Sequence[Sequence[Found]]) -> Scores:
    truths = [
        _entry(number, label, box.tolist(), iscrowd=int(is_ignored))
        for number, scene in enumerate(scenes)
        for label, box, is_ignored in zip(scene.labels, scene.boxes, scene.ignored, strict=True)
    ]
    guesses = [
        _entry(number, each.label, each.box, score=each.score)
        for number, own in enumerate(found)
        for each in own
    ]
    labels = [truth["category_id"] for truth in truths if not truth["iscrowd"]]
    if not (names := sorted(set(labels))):
        raise DataError("There are no boxes to score against.")
    with redirect_stdout(io.StringIO()):
        scorer = COCOeval(*(_coco(each, names, len(scenes)) for each in (truths, guesses)), "bbox")
        scorer.params.areaRng = scorer.params.areaRng[:1]
        scorer.params.maxDets = [max(_COCO_DETECTIONS, *(3 * len(s.labels) for s in scenes))]
        scorer.evaluate()
        scorer.accumulate()
    precision = scorer.eval["precision"][..., 0, 0]  # by IoU, recall and class
    classes = {
        name: ClassScores(
            ap50=round(own[0].mean(), 4),
            ap=round(own.mean(), 4),
            boxes=labels.count(name),
            precision=own[0].round(4).tolist(),
        )
        for name, own in zip(names, np.moveaxis(precision, 2, 0), strict=True)
    }
    return Scores(
        ap50=round(precision[0].mean(), 4),
        ap=round(precision.mean(), 4),
        photos=len(scenes),
        classes=classes,
    )


def _entry(photo: int, label: str, box: Sequence[float], **more: float) -> dict[str, Any]:
    left, top, right, bottom = box
    bbox = [left, top, right - left, bottom - top]
    return {"image_id": photo, "category_id": label, "bbox": bbox, "area": bbox[2] * bbox[3]} | more


def _coco(entries: list[dict[str, Any]], names: list[str], photos: int) -> Any:
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in range(photos)],
        "categories": [{"id": number} for number in range(len(names))],
        "annotations": [
            entry | {"id": number, "category_id": names.index(entry["category_id"])}
            for number, entry in enumerate(entries, start=1)
            if entry["category_id"] in names
        ],
    }
    coco.createIndex()
    return coco
