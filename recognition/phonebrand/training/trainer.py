"""From labelled photos to a model."""

import logging
import os
from pathlib import Path
from typing import Literal

import numpy as np

from phonebrand.brands import Brand, Catalogue, extended, load_catalogue
from phonebrand.bundle import Bundle
from phonebrand.detector.model import Detector
from phonebrand.errors import DataError
from phonebrand.evaluation.scores import Outcome, branch_accuracies
from phonebrand.extras import require_paper
from phonebrand.labels import read_labels
from phonebrand.learned import checksum, pack
from phonebrand.locate.attachment import attach
from phonebrand.model import Model, Training
from phonebrand.presets import paper_bundle, teachable_bundle
from phonebrand.pretrained import easyocr, vgg
from phonebrand.progress import Track, silently
from phonebrand.stage import Resources, load_stage
from phonebrand.training import default, paper
from phonebrand.training.dataset import screen
from phonebrand.training.features import Features
from phonebrand.training.lesson import Fitted, Lesson
from phonebrand.training.threshold import Threshold, find_threshold, photos_needed

Preset = Literal["default", "paper"]
Location = str | os.PathLike[str]

_SUSPECT = 0.99  # a held-out mistake this sure is often a wrong label

log = logging.getLogger(__name__)


def train(
    data: Location,
    *,
    preset: Preset = "default",
    precision: float = 0.99,
    seed: int = 0,
    cascade: bool = False,
    backbone: vgg.Backbone = "vgg19",
    craft: Location | None = None,
    detector: Detector | bytes | None = None,
    leave_out_rare: bool = False,
    brands_file: Location | None = None,
    features_dir: Location | None = None,
    resources: Resources | None = None,
    track: Track = silently,
) -> Model:
    """`data` is a folder for each brand, or a `file,brand` table.

    `precision` is the share of accepted photos that must be right. `cascade` adds the forests to
    the default preset. `backbone` and `craft`, a file of fine-tuned weights, are the paper's.
    A `detector` crops each photo to its phone, in training and in the model. A brand with one
    picture is an error, unless you `leave_out_rare` ones.
    """
    if not 0.5 <= precision < 1:
        raise DataError("The precision must be at least 0.5 and under 1, such as 0.99.")
    if craft and preset != "paper":
        raise DataError("Only the paper preset uses CRAFT.")
    resources = resources or Resources()
    files: dict[str, bytes] = {}
    resources.model_file = files.__getitem__

    catalogue = load_catalogue(brands_file)
    if preset == "paper":
        require_paper()
        reader = easyocr.reader_in(resources.easyocr_dir)
        bundle = paper_bundle(vgg.pinned(backbone, resources), reader)
        if craft:
            bundle = bundle.with_learned({"craft": _keep(easyocr.read_tuned(Path(craft)), files)})
    else:
        bundle = teachable_bundle()
    if detector:
        located = attach(detector, Model(bundle))
        bundle = located.bundle
        files |= located.files
    lesson = prepare(
        bundle, Path(data), catalogue, resources, features_dir, seed, track, leave_out_rare
    )
    fitted = paper.fit(lesson) if preset == "paper" else default.fit(lesson, cascade)
    return _finish(lesson, fitted, precision, files)


def prepare(
    bundle: Bundle,
    data: Path,
    catalogue: Catalogue,
    resources: Resources,
    features_dir: Location | None = None,
    seed: int = 0,
    track: Track = silently,
    leave_out_rare: bool = False,
) -> Lesson:
    examples, first = read_labels(data, catalogue), bundle.route[0]
    locate = load_stage(first, bundle, resources) if first.stage == "locate" else None
    dataset = screen(examples, track, locate, leave_out_rare)
    if new := [brand for brand in dataset.brands if brand not in catalogue]:
        log.warning("Teaching brands that the catalogue lacks: %s", ", ".join(new))
        catalogue = extended(catalogue, dict.fromkeys(new, Brand()), data)
    bundle = bundle.having(catalogue=catalogue, taught=dataset.brands)
    return Lesson(
        bundle, dataset, Features(bundle, resources, features_dir, seed), seed, track, new
    )


def _finish(lesson: Lesson, fitted: Fitted, precision: float, files: dict[str, bytes]) -> Model:
    """Fuses the held-out photos with the stage that will serve, to score it and set `accept`."""
    dataset = lesson.dataset
    learned = {model: _keep(pack(arrays), files) for model, arrays in fitted.learned.items()}
    bundle = lesson.bundle.with_learned(learned)
    # With no threshold, `accept` marks the photos that nothing but their confidence holds back.
    trial = bundle.with_thresholds(lettering_weight=fitted.lettering_weight, accept=0)
    fused = load_stage(trial.step("fuse"), trial, lesson.features.resources)(fitted.held_out)
    outcomes = [
        Outcome.of(sample.path, sample.brand, state, bundle.taught)
        for sample, state in zip(dataset.samples, fused, strict=True)
    ]
    threshold = _threshold([outcomes[n] for n in np.unique(dataset.groups)], precision, bundle)
    prints = np.array([sample.fingerprint for sample in dataset.samples])
    training = Training(
        photos=len(dataset.samples),
        left_out=dataset.left_out,
        folds=len(lesson.folds),
        seed=lesson.seed,
        precision=precision,
        is_precision_supported=threshold.is_supported,
        scores=branch_accuracies(outcomes),
        fingerprints=_keep(pack({"fingerprints": prints}), files),
    )
    return Model(trial.with_thresholds(accept=threshold.accept), files, training)


def _threshold(outcomes: list[Outcome], precision: float, bundle: Bundle) -> Threshold:
    """`outcomes` has one of each picture, since its copies are no further evidence."""
    eligible = [
        outcome
        for outcome in outcomes
        if outcome.verdict.decision == "accept"
        # `other` does not say whether a Sony that was called a Sony is one.
        and (outcome.verdict.brand == outcome.label or not outcome.is_right)
    ]
    for outcome in eligible:
        if not outcome.is_right and outcome.verdict.confidence >= _SUSPECT:
            brands = (outcome.label, outcome.verdict.brand)
            log.warning("Check %s: it is labelled %s, but looks like %s.", outcome.path, *brands)
    threshold = find_threshold(
        [outcome.verdict.confidence for outcome in eligible],
        [outcome.is_right for outcome in eligible],
        precision,
        least=min(precision, bundle.thresholds.accept),  # phones unlike these will come too
    )
    if not threshold.is_supported:
        log.warning(
            "These photos cannot show that `accept` is %g%% precise, which takes at least %d sure "
            "and right ones. To be cautious, it needs a confidence of %g%%.",
            *(100 * precision, photos_needed(precision), 100 * threshold.accept),
        )
    return threshold


def _keep(file: bytes, files: dict[str, bytes]) -> str:
    files[checksum(file)] = file
    return checksum(file)
