"""The default preset's accuracy on every set, untrained and trained, and what each part adds."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.common import (
    TRAINING_SETS,
    RememberingRecognizer,
    announce,
    arguments,
    print_table,
    resources,
)
from phonebrand import Model, Recognizer, Verdict, evaluate, train
from phonebrand.evaluation.evaluator import Report
from phonebrand.files import find_photos
from phonebrand.presets import default_bundle
from phonebrand_cli.reports import percent

_TESTS = ("photos/test", "rough/test", "catalogue/test", "lookalikes")
_TARGETS = {
    ("photos/test", None): 0.97,
    ("rough/test", None): 0.91,
    ("catalogue/test", None): 0.94,
    ("lookalikes", None): 0.88,
    ("photos/test", TRAINING_SETS["photos"]): 0.99,
    ("rough/test", TRAINING_SETS["rough"]): 0.97,
    ("catalogue/test", TRAINING_SETS["catalogue"]): 0.96,
}


class Benchmark:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._trained = cache(self._train)

    def targets(self) -> Iterator[list[str]]:
        for test in _TESTS:
            for source in (None, *TRAINING_SETS.values()):
                model = self._trained(source, False) if source else Model(default_bundle())
                report = self._measure(model, test)
                shares: list[float | None] = [_TARGETS.get((test, source)), report.accuracy]
                shares += [self._measure(model, test, thorough=False).accuracy]
                shares += [report.decisions["accept"], report.accept_precision]
                shares += [report.decisions["retake"], report.calibration_error]
                yield [f"`{test}`", f"`{source}`" if source else "nothing", *map(percent, shares)]

    def ablation(self) -> Iterator[list[str]]:
        whole = default_bundle()
        for title, conditions in (
            ("the picture against the catalogue", {"always"}),
            ("and lettering", {"always", "unsure_or_thorough"}),
            ("and the closer look", {step.when for step in whole.route}),
        ):
            model = Model(
                whole.having(
                    route=[s for s in whole.route if s.when in {*conditions, "unclassified"}]
                )
            )
            yield [title, *(percent(self._measure(model, test).accuracy) for test in _TESTS)]
        # `lookalikes` has no training part, so its models are those of `photos`.
        sources = [*TRAINING_SETS.values(), TRAINING_SETS["photos"]]
        for title, cascade in (("and the probe", False), ("and `--cascade`", True)):
            models = [self._trained(source, cascade) for source in sources]
            reports = map(self._measure, models, _TESTS, strict=True)
            yield [title, *(percent(report.accuracy) for report in reports)]

    def not_backs(self) -> Counter[str]:
        photos = find_photos([self._data / "not-backs"])
        verdicts = Recognizer(resources=resources()).stream(photos, thorough=True)
        return Counter(each.decision if isinstance(each, Verdict) else "error" for each in verdicts)

    def _train(self, source: str, cascade: bool) -> Model:
        return train(self._data / source, cascade=cascade, resources=resources(), track=announce)

    def _measure(self, model: Model, test: str, thorough: bool = True) -> Report:
        return evaluate(self._data / test, RememberingRecognizer(model), thorough=thorough).report


def main() -> None:
    benchmark = Benchmark(arguments(__doc__).parse_args().data)
    headings = [
        "target",
        "right brand",
        "in bulk",
        "accepted",
        "precision of `accept`",
        "`retake`",
        "calibration error",
    ]
    print(f"Untrained, it is {default_bundle().version}.\n")
    print_table(["measured on", "trained on", *headings], benchmark.targets())
    print(f"`not-backs`: {dict(benchmark.not_backs())}\n", flush=True)
    print_table(["", *(f"`{test}`" for test in _TESTS)], benchmark.ablation())


if __name__ == "__main__":
    main()
