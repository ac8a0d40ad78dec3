"""Trains the `default` preset: a probe beside the catalogue, and the weights that blend them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from phonebrand.classify import catalogue
from phonebrand.classify.probe import Blend, Evidence, Probe, meanings_of, with_logits
from phonebrand.learned import prefixed
from phonebrand.state import Floats, PhotoState
from phonebrand.training.blend import fit_blend
from phonebrand.training.dataset import Sample
from phonebrand.training.folds import Fold, Rows
from phonebrand.training.lesson import Fitted, Lesson
from phonebrand.training.ridge import fit_ridge
from phonebrand.training.views import VIEWS, View

_PENALTY = 0.5
_MOST_REMEMBERED = 600  # views of each brand
_FEW_BRANDS = 3

log = logging.getLogger(__name__)


def fit(lesson: Lesson, with_cascade: bool) -> Fitted:
    if len(lesson.bundle.taught) < _FEW_BRANDS:
        log.warning(
            "With so few brands, the model cannot learn what sets them apart from other phones. "
            "Add photos of other brands, from the same camera."
        )
    photos = _Photos(lesson)
    taught, probes = photos.held_out(lesson.folds, "Cross-validating")
    untaught, _ = photos.held_out(photos.brand_by_brand(), "Leaving each brand out")

    learned = prefixed("probe", vars(photos.probe(np.arange(len(photos.states)))))
    has_forests = with_cascade and len(lesson.bundle.taught) > 1
    if has_forests:
        cascade = lesson.cascade(photos.views)
        learned |= prefixed("cascade", cascade.cascade_.to_arrays())
        # Growing it again without each brand would take too long; there the probe stands in.
        taught = replace(taught, forests=lesson.of_photos(cascade.held_out_))
    blend, lettering_weight = fit_blend(lesson, photos.states, taught, untaught, has_forests)
    return Fitted(
        learned={"probe": learned | prefixed("blend", vars(blend))},
        lettering_weight=lettering_weight,
        held_out=photos.along_route(blend, taught, probes),
    )


class _Photos:
    """The training photos: their views' vectors, and their states as the catalogue leaves them."""

    def __init__(self, lesson: Lesson) -> None:
        self._lesson, bundle = lesson, lesson.bundle
        self._classes = np.searchsorted(bundle.taught, lesson.dataset.labels)
        self._catalogue = catalogue.Model(
            bundle.step("classify"), bundle, lesson.features.resources
        )
        lettered = lesson.lettering()
        samples = lesson.track(lesson.dataset.samples, "Embedding")
        self.views = np.stack([self._embed_views(sample) for sample in samples])
        self.states = [
            self._catalogue.classify(state.having(embedding=vector))
            for state, vector in zip(lettered, self.views[:, 0], strict=True)
        ]

    def probe(self, photos: Rows) -> Probe:
        return _fit_probe(
            self.views[photos], self._classes[photos], len(self._lesson.bundle.taught)
        )

    def brand_by_brand(self) -> list[Fold]:
        masks = (self._classes == brand for brand in np.unique(self._classes))
        return [(np.flatnonzero(~is_held), np.flatnonzero(is_held)) for is_held in masks]

    def held_out(self, folds: Sequence[Fold], description: str) -> tuple[Evidence, list[Probe]]:
        """Each photo's evidence from the probe of the fold that holds it out, and those probes."""
        probes = [self.probe(fitted) for fitted, _ in self._lesson.track(folds, description)]
        scores, likeness = np.zeros((2, len(self.states), len(probes[0].bias)), np.float32)
        for probe, (_, held) in zip(probes, folds, strict=True):
            scores[held] = probe.scores(self.views[held, 0])
            likeness[held] = probe.likeness(self.views[held, 0])
        return Evidence(_shares(self.states), scores, likeness, forests=scores), probes

    def along_route(self, blend: Blend, first: Evidence, probes: list[Probe]) -> list[PhotoState]:
        """The held-out photos as they reach `fuse`, after the second look if they need one."""
        lesson, meanings = self._lesson, meanings_of(self._lesson.bundle)
        closer = next(step for step in lesson.bundle.route if step.when == "unsure_and_unlettered")
        ends = list(map(with_logits, self.states, blend.logits(first, meanings), strict=True))
        unsure = [
            (place, probe)
            for probe, (_, held) in zip(probes, lesson.folds, strict=True)
            for place in held
            if lesson.bundle.applies(closer, ends[place])
        ]
        for place, probe in lesson.track(unsure, "Looking again at unsure photos"):
            pixels = lesson.dataset.samples[place].start().pixels
            [again] = lesson.features.stage(closer)([ends[place].having(working_copy=pixels)])
            again = self._catalogue.classify(again.having(working_copy=None))
            vectors, forests = again.vector[None], first.forests[[place]]
            second = Evidence(
                _shares([again]), probe.scores(vectors), probe.likeness(vectors), forests
            )
            ends[place] = with_logits(again, blend.logits(second, meanings)[0])
        return ends

    def _embed_views(self, sample: Sample) -> Floats:
        step, features = self._lesson.bundle.step("embed"), self._lesson.features

        def embed(views: list[View]) -> list[Floats]:
            state = sample.start()
            shown = [state.having(working_copy=view.pixels) for view in views]
            return [each.vector for each in features.stage(step)(shown)]

        return features.of_views(sample, [step], embed)


def _fit_probe(views: Floats, classes: NDArray[np.intp], brands: int) -> Probe:
    rows, owners = views.reshape(-1, views.shape[-1]), classes.repeat(VIEWS)
    if not len(rows):  # the only brand has been left out
        nothing = np.zeros((rows.shape[1], brands), np.float32)
        return Probe(nothing, nothing[0], rows, owners)
    by_brand = (np.flatnonzero(owners == brand) for brand in range(brands))
    shuffle = np.random.default_rng(0).permutation
    kept = np.concatenate([shuffle(own)[:_MOST_REMEMBERED] for own in by_brand])
    kernel, bias = fit_ridge(rows, owners[:, None] == np.arange(brands), _PENALTY)
    return Probe(kernel, bias, rows[kept], owners[kept])


def _shares(states: Sequence[PhotoState]) -> Floats:
    return np.array([list(state.brands.values()) for state in states])
