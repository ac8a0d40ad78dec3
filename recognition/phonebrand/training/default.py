"""Trains the `default` preset: a probe beside the catalogue, and the weights that blend them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from phonebrand.classify import catalogue
from phonebrand.classify.probe import Evidence, Probe, meanings_of, with_logits
from phonebrand.learned import prefixed
from phonebrand.state import Floats, PhotoState
from phonebrand.training.blend import fit_blend
from phonebrand.training.dataset import Sample
from phonebrand.training.features import start
from phonebrand.training.folds import Fold, Rows
from phonebrand.training.lesson import Fitted, Lesson
from phonebrand.training.ridge import fit_ridge
from phonebrand.training.views import VIEWS

_PENALTY = 0.5
_MOST_REMEMBERED = 600  # views of each brand
_FEW_BRANDS = 3

log = logging.getLogger(__name__)


def fit(lesson: Lesson, with_cascade: bool) -> Fitted:
    bundle, samples = lesson.bundle, lesson.dataset.samples
    if len(bundle.taught) < _FEW_BRANDS:
        log.warning(
            "With so few brands, the model cannot learn what sets them apart from other phones. "
            "Add photos of other brands, from the same camera."
        )
    classes = np.searchsorted(bundle.taught, lesson.dataset.labels)
    lettered = lesson.lettering()
    views = np.stack([embed_views(lesson, each) for each in lesson.track(samples, "Embedding")])
    prompts = catalogue.Model(bundle.step("classify"), bundle, lesson.features.resources)
    states = prompts(
        [each.having(embedding=v) for each, v in zip(lettered, views[:, 0], strict=True)]
    )

    def probe_of(photos: Rows) -> Probe:
        return _fit_probe(views[photos], classes[photos], len(bundle.taught))

    def held_out(folds: Sequence[Fold], description: str) -> tuple[Evidence, list[Probe]]:
        probes = [probe_of(fitted) for fitted, _ in lesson.track(folds, description)]
        scores, likeness = np.zeros((2, len(samples), len(bundle.taught)), np.float32)
        for probe, (_, held) in zip(probes, folds, strict=True):
            scores[held], likeness[held] = (
                probe.scores(views[held, 0]),
                probe.likeness(views[held, 0]),
            )
        return Evidence(_shares(states), scores, likeness, forests=scores), probes

    taught, probes = held_out(lesson.folds, "Cross-validating")
    by_brand = [(np.flatnonzero(classes != n), np.flatnonzero(classes == n)) for n in set(classes)]
    untaught, _ = held_out(by_brand, "Leaving each brand out")

    learned = prefixed("probe", vars(probe_of(np.arange(len(samples)))))
    has_forests = with_cascade and len(bundle.taught) > 1
    if has_forests:
        cascade = lesson.cascade(views)
        learned |= prefixed("cascade", cascade.cascade_.to_arrays())
        # Growing it again without each brand would take too long; there the probe stands in.
        taught = replace(taught, forests=lesson.of_photos(cascade.held_out_))
    blend, lettering_weight = fit_blend(lesson, states, taught, untaught, has_forests)

    meanings = meanings_of(bundle)
    ends = list(map(with_logits, states, blend.logits(taught, meanings)))
    closer = next(step for step in bundle.route if step.when == "unsure_and_unlettered")
    unsure = [
        (place, probe)
        for probe, (_, held) in zip(probes, lesson.folds, strict=True)
        for place in held
        if bundle.applies(closer, ends[place])
    ]
    for place, probe in lesson.track(unsure, "Looking again at unsure photos"):
        seen = start(samples[place]).working_copy
        [again] = prompts(lesson.features.stage(closer)([states[place].having(working_copy=seen)]))
        vectors = np.array([again.vector])
        evidence = Evidence(
            _shares([again]),
            probe.scores(vectors),
            probe.likeness(vectors),
            taught.forests[[place]],
        )
        ends[place] = with_logits(
            again.having(working_copy=None), blend.logits(evidence, meanings)[0]
        )
    return Fitted({"probe": learned | prefixed("blend", vars(blend))}, lettering_weight, ends)


def embed_views(lesson: Lesson, sample: Sample) -> Floats:
    step, features = lesson.bundle.step("embed"), lesson.features
    state = start(sample)
    return features.of_views(
        sample,
        [step],
        lambda view: features.stage(step)([state.having(working_copy=view.pixels)])[0].vector,
    )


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
