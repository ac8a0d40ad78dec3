"""Checks labelled photos before training: which can be read, and which are one picture."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from phonebrand.errors import DataError, PhotoError
from phonebrand.fingerprints import Fingerprints, copies, fingerprint
from phonebrand.labels import Example
from phonebrand.locate.closeup import closed_in
from phonebrand.photo import decode
from phonebrand.progress import Track
from phonebrand.stage import Stage
from phonebrand.state import PhotoState, Region

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    path: Path
    brand: str
    digest: str  # of its pixels
    fingerprint: Fingerprints  # of the whole photo
    region: Region | None = None  # its phone, if the model has a detector

    def start(self) -> PhotoState:
        return closed_in(_whole(self.path), self.path, self.region)


@dataclass(frozen=True)
class Dataset:
    """In the order of their digests, so that file names and row order cannot change a model."""

    samples: list[Sample]
    groups: NDArray[np.intp]  # copies of one picture share a number, and so a fold
    left_out: int

    @property
    def labels(self) -> NDArray[np.str_]:
        return np.array([sample.brand for sample in self.samples])

    @property
    def brands(self) -> tuple[str, ...]:
        return tuple(sorted({sample.brand for sample in self.samples}))


def screen(
    examples: Sequence[Example],
    track: Track,
    locate: Stage | None = None,
    leave_out_rare: bool = False,
) -> Dataset:
    """Unreadable files, and copies whose labels conflict, are reported and left out."""
    read = (_read(example, locate) for example in track(examples, "Checking photos"))
    readable = list(filter(None, read))
    pictures = []  # each is the copies of one
    for same in _same_pictures(sorted(readable, key=lambda sample: sample.digest)):
        if len({sample.brand for sample in same}) > 1:
            files = ", ".join(f"{sample.path} ({sample.brand})" for sample in same)
            log.warning("Left out, as one picture with conflicting labels: %s", files)
        else:
            pictures.append(same)
    pictures = _of_brands_with_two(pictures, leave_out_rare)
    if not pictures:
        raise DataError("None of the photos can be used.")

    samples: list[Sample] = []
    groups: list[int] = []
    for same in pictures:
        distinct = {sample.digest: sample for sample in same}.values()
        groups += [len(samples)] * len(distinct)
        samples += distinct
    return Dataset(samples, np.array(groups), len(examples) - sum(map(len, pictures)))


def _whole(path: Path) -> PhotoState:
    return PhotoState.of(decode(path), thorough=True)


def _read(example: Example, locate: Stage | None) -> Sample | None:
    try:
        whole = _whole(example.path)
    except PhotoError as error:
        log.warning("Left out %s: %s", example.path, error)
        return None
    [seen] = locate([whole.having(original=example.path)]) if locate else [whole]
    digest = hashlib.sha256(repr(seen.pixels.shape).encode() + seen.pixels.tobytes()).hexdigest()
    return Sample(example.path, example.brand, digest, fingerprint(whole.pixels), seen.region)


def _same_pictures(samples: list[Sample]) -> list[list[Sample]]:
    if not samples:
        return []
    prints = np.array([sample.fingerprint for sample in samples])
    sets = DisjointSet(range(len(samples)))
    for place, others in enumerate(copies(prints, prints)):
        for other in others:
            sets.merge(place, other)
    return [[samples[place] for place in places] for places in sorted(map(sorted, sets.subsets()))]


def _of_brands_with_two(pictures: list[list[Sample]], leave_out_rare: bool) -> list[list[Sample]]:
    counts = Counter(same[0].brand for same in pictures)
    if rare := ", ".join(sorted(brand for brand, count in counts.items() if count < 2)):
        if not leave_out_rare:
            raise DataError(
                f"There is only one picture of: {rare}. "
                "Cross-validation needs two of each brand, and five or more teach it well."
            )
        log.warning("Left out until there is a second picture of the brand: %s", rare)
    return [same for same in pictures if counts[same[0].brand] >= 2]
