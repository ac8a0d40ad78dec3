"""Trains the `paper` preset: its dense layers, its cascade and its fusion."""

from functools import cache

import numpy as np
from sklearn.linear_model import LogisticRegression

from phonebrand.embed.backbone import characters_of
from phonebrand.errors import DataError
from phonebrand.evaluation.scores import as_labelled
from phonebrand.fuse.decision import brands_read
from phonebrand.fuse.n_plus_one import grounds, winner
from phonebrand.stage import model_class
from phonebrand.state import Floats, PhotoState
from phonebrand.training.dense import DenseLayers
from phonebrand.training.lesson import Fitted, Lesson

# The OCR score is a reading's strength times one of these. The first wins a tie: with it, a clear
# word beats any forest, and a misspelt one beats an unsure forest.
_OCR_WEIGHTS = (1.5, 2, 1.25, 3, 1, 0.75, 0.5)
_CALIBRATION_PENALTY = 0.1


def fit(lesson: Lesson) -> Fitted:
    if len(lesson.bundle.taught) < 2:
        raise DataError("The paper preset needs photos of two brands or more.")
    states = lesson.lettering()
    cascade = lesson.cascade(trunk_features(lesson, states), DenseLayers(lesson.seed))
    held_out = [
        state.having(brands=dict(zip(lesson.bundle.taught, row, strict=True)))
        for state, row in zip(states, lesson.of_photos(cascade.held_out_).tolist(), strict=True)
    ]
    ocr_weight, calibration = _fit_fusion(lesson, held_out)
    return Fitted(
        learned={
            lesson.bundle.step("embed").model: cascade.transformer_.to_arrays(),
            "cascade": cascade.cascade_.to_arrays(),
            "n_plus_one": {"calibration": calibration},
        },
        lettering_weight=ocr_weight,
        held_out=held_out,
    )


def trunk_features(lesson: Lesson, states: list[PhotoState]) -> Floats:
    """By photo and view. CRAFT has run once on each photo, and its boxes move with the view."""
    steps = [lesson.bundle.step("detect"), lesson.bundle.step("embed")]
    embedder = model_class(steps[1], lesson.bundle)
    trunk = cache(lambda: embedder.load_trunk(steps[1].weights, lesson.features.resources))

    def of_photo(place: int) -> Floats:
        boxes = characters_of(states[place])
        return lesson.features.of_views(
            lesson.dataset.samples[place],
            steps,
            lambda views: trunk()([(view.pixels, view.move(boxes)) for view in views]),
        )

    return np.stack([of_photo(place) for place in lesson.track(range(len(states)), "Embedding")])


def _fit_fusion(lesson: Lesson, held_out: list[PhotoState]) -> tuple[float, Floats]:
    bundle, labels = lesson.bundle, lesson.dataset.labels
    evidence = [(state.brands, brands_read(state, bundle)) for state in held_out]

    def are_right(weight: float) -> list[bool]:
        named = [as_labelled(winner(*pair, weight), bundle.taught) for pair in evidence]
        return [brand == label for brand, label in zip(named, labels, strict=True)]

    weight = max(_OCR_WEIGHTS, key=lambda weight: sum(are_right(weight)))
    rows = [grounds(winner(*pair, weight), *pair) for pair in evidence]
    # Platt's targets: n right answers show a probability of (n + 1) / (n + 2), never of 1.
    right = np.array(are_right(weight))
    targets = np.where(right, 1 - 1 / (right.sum() + 2), 1 / ((~right).sum() + 2))
    logistic = LogisticRegression(alpha=_CALIBRATION_PENALTY, fit_intercept=False).fit(
        rows + rows, np.repeat([1, 0], len(rows)), np.concatenate([targets, 1 - targets])
    )
    return weight, logistic.coef_[0]
