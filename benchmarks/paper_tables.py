"""The tables of Tang et al. (2024), on public photos, with the default preset beside them."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks import baselines
from benchmarks.common import TRAINING_SETS, announce, arguments, print_table, resources
from phonebrand import Recognizer, evaluate, train
from phonebrand.brands import load_catalogue
from phonebrand.evaluation.scores import Outcome, branch_accuracies
from phonebrand.labels import read_labels
from phonebrand.photo import Pixels, decode
from phonebrand.pretrained.vgg import Backbone
from phonebrand.state import Floats, PhotoState
from phonebrand.training.dense import DenseLayers
from phonebrand.training.lesson import Lesson
from phonebrand.training.paper import trunk_features
from phonebrand.training.trainer import prepare

Rows = Iterator[tuple[str, float]]

_PAIRS = (("random", "boosted"), ("completely_random", "boosted"), ("random", "completely_random"))
_TREES = (10, 50, 100, 400)
_VARIANT_FOLDS = 3  # ten would triple the time, and they only decide the depth


class Experiment:
    def __init__(self, data: Path, name: str, backbone: Backbone) -> None:
        self._training, self._test = data / TRAINING_SETS[name], data / name / "test"
        self._backbone = backbone
        self._examples = read_labels(self._test, load_catalogue())
        self._model = train(
            self._training, preset="paper", backbone=backbone, resources=resources(), track=announce
        )
        self._lesson: Lesson = prepare(
            self._model.bundle.with_learned({"vgg": None}),
            self._training,
            load_catalogue(),
            resources(),
        )

    def rows(self) -> Rows:
        yield from self._paper_preset()
        yield from self._baselines()
        for title, model in (
            ("untrained", None),
            ("trained", train(self._training, resources=resources())),
        ):
            recognizer = Recognizer(model, resources=resources())
            yield f"`default` preset, {title}", evaluate(self._test, recognizer).report.accuracy

    def _paper_preset(self) -> Rows:
        lesson, outcomes, vectors = self._lesson, [], []
        recognizer = Recognizer(self._model, resources=resources())
        states = recognizer.trace(example.path for example in self._examples)
        for example, state in zip(announce(self._examples, "Testing"), states, strict=True):
            assert isinstance(state, PhotoState), f"{example.path}: {state}"
            outcomes.append(Outcome.of(example.path, example.brand, state, lesson.bundle.taught))
            vectors.append(state.embedding)
        branches = branch_accuracies(outcomes)
        yield "`paper` preset: fused", branches["fused"]
        yield "`paper` preset: cascade alone", branches["picture"]
        yield "`paper` preset: OCR alone", branches["lettering"]

        features = trunk_features(lesson, lesson.lettering())
        for forests, trees in [
            *((pair, 250) for pair in _PAIRS),
            *((_PAIRS[0], n) for n in _TREES),
        ]:
            # The same seed fits the same dense layers, so the test photos' vectors stand.
            fitted = lesson.cascade(
                features, DenseLayers(lesson.seed), _VARIANT_FOLDS, forests=forests, n_trees=trees
            )
            answers = fitted.classes_[fitted.cascade_.predict(np.array(vectors)).argmax(axis=1)]
            title = f"cascade, {' + '.join(forests).replace('_', ' ')}, {trees} trees"
            yield title, self._accuracy(answers)

    def _baselines(self) -> Rows:
        labels = self._lesson.dataset.labels
        views, tests = self._features("hog", baselines.hog_features)
        cascade = self._lesson.cascade(views, most_folds=_VARIANT_FOLDS)
        yield "HOG + cascade", self._accuracy(cascade.predict(tests))
        for title, name in (("ResNet50", "resnet50.a1_in1k"), ("VGG", f"{self._backbone}.tv_in1k")):
            views, tests = self._features(name, baselines.frozen_network(name))
            answers = baselines.last_layer(views, labels, tests)
            yield f"{title}, last layer trained", self._accuracy(answers)
        yield "Siamese VGG", self._accuracy(baselines.siamese(views, labels, tests))

    def _features(self, name: str, embed: Callable[[Pixels], Floats]) -> tuple[Floats, Floats]:
        lesson = self._lesson
        views = [
            lesson.features.of_views(
                sample, name, lambda views: [embed(view.pixels) for view in views]
            )
            for sample in announce(lesson.dataset.samples, name)
        ]
        tests = [embed(decode(example.path).pixels) for example in self._examples]
        return np.array(views), np.array(tests)

    def _accuracy(self, answers: baselines.Labels) -> float:
        return float(np.mean(answers == [example.brand for example in self._examples]))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--backbone", choices=["vgg19", "vgg16"], default="vgg19")
    options = parser.parse_args()
    table: dict[str, list[str]] = {}
    for name in TRAINING_SETS:
        for method, accuracy in Experiment(options.data, name, options.backbone).rows():
            table.setdefault(method, []).append(f"{100 * accuracy:.1f}")
            announce([], f"{name}: {method}: {accuracy:.1%}")
    print_table(["method", *TRAINING_SETS], [[method, *cells] for method, cells in table.items()])


if __name__ == "__main__":
    main()
