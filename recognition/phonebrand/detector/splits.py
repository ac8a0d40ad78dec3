"""Which photos teach a detector, which choose its checkpoint, and which score it."""

import hashlib
import logging
from collections.abc import Collection, Sequence

from phonebrand.detector.labels import Scene
from phonebrand.errors import DataError, PhotoError
from phonebrand.files import read_photo

log = logging.getLogger(__name__)


def digest(scene: Scene) -> str:
    try:
        return hashlib.sha256(read_photo(scene.path)).hexdigest()
    except PhotoError as error:
        raise DataError(f"{scene.path}: {error}") from None


def for_anchors(scenes: Sequence[Scene]) -> list[Scene]:
    return _in(scenes, "train", None) or list(scenes)


def for_training(scenes: Sequence[Scene]) -> tuple[list[Scene], list[Scene]]:
    """The training and validation parts: the data's own, or else 7 and 1 of 7:1:2.

    They are in the order of their digests, so that file names cannot change a model.
    """
    digests = {scene.path: digest(scene) for scene in scenes if scene.split != "test"}

    def ordered(part: list[Scene]) -> list[Scene]:
        return sorted(part, key=lambda scene: digests[scene.path])

    pool, held_out = ordered(_in(scenes, "train", None)), ordered(_in(scenes, "val"))
    if pool and any(not scene.ignored.all() for scene in held_out):
        return pool, held_out
    has_splits = any(scene.split for scene in scenes)
    taught: list[Scene] = []
    for has_boxes in (True, False):  # apart, so that each part gets boxes
        alike = [scene for scene in pool if (not scene.ignored.all()) == has_boxes]
        pictures = list(dict.fromkeys(digests[scene.path] for scene in alike))
        if has_boxes and len(pictures) < 2:
            raise DataError("Training needs at least two different photos with boxes.")
        used = len(pictures) if has_splits else max(2, round(0.8 * len(pictures)))
        validating = max(int(has_boxes), round(used / 8))
        parts = (set(pictures[:validating]), set(pictures[validating:used]))
        held_out += [scene for scene in alike if digests[scene.path] in parts[0]]
        taught += [scene for scene in alike if digests[scene.path] in parts[1]]
    return taught, held_out


def for_scoring(scenes: Sequence[Scene], seen: Collection[str]) -> list[Scene]:
    """The `test` part, or else `val`, or else the photos that training has not `seen`."""
    named = _in(scenes, "test") or _in(scenes, "val")
    chosen = named or list(scenes)
    unseen = [scene for scene in chosen if digest(scene) not in seen]
    if unseen and len(unseen) < len(chosen):
        log.warning("Left out %d photos that training used.", len(chosen) - len(unseen))
    if not unseen:
        log.warning("Training used all of these photos, so the scores are too good.")
    return unseen or chosen


def _in(scenes: Sequence[Scene], *splits: str | None) -> list[Scene]:
    return [scene for scene in scenes if scene.split in splits]
