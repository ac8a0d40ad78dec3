"""The default preset's accuracy on every set, untrained and trained, and what each part adds."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.common import TRAINING_SETS, announce, arguments, print_table, resources
from phonebrand import Model, Recognizer, Verdict, evaluate, train
from phonebrand.evaluation.evaluator import Report
from phonebrand.files import find_photos
from phonebrand.presets import default_bundle
from phonebrand_cli.reports import percent

_TESTS = ("photos/test", "rough/test", "catalogue/test", "lookalikes")


class Benchmark:
    def __init__(self, data: Path) -> None:
        self._data = data
        self._trained = cache(self._train)

    def targets(self) -> Iterator[list[str]]:
        for test in _TESTS:
            for source in (None, *TRAINING_SETS.values()):
                model = self._trained(source, False) if source else Model(default_bundle())
                report = self._measure(model, test)
                shares = [report.accuracy, report.decisions["accept"], report.accept_precision]
                shares += [report.decisions["retake"], report.calibration_error]
                yield [f"`{test}`", f"`{source}`" if source else "nothing", *map(percent, shares)]

    def ablation(self) -> Iterator[list[str]]:
        whole = default_bundle()
        for title, conditions in (
            ("the picture against the catalogue", {"always"}),
            ("and lettering", {"always", "unsure_or_thorough"}),
            ("and the second look", {step.when for step in whole.route}),
        ):
            model = Model(whole.having(route=[s for s in whole.route if s.when in conditions]))
            yield [title, *(percent(self._measure(model, test).accuracy) for test in _TESTS)]
        # `lookalikes` has no training part, so its models are those of `photos`.
        sources = [*TRAINING_SETS.values(), TRAINING_SETS["photos"]]
        for title, cascade in (("and the probe", False), ("and `--cascade`", True)):
            models = [self._trained(source, cascade) for source in sources]
            reports = map(self._measure, models, _TESTS)
            yield [title, *(percent(report.accuracy) for report in reports)]

    def not_backs(self) -> Counter[str]:
        photos = find_photos([self._data / "not-backs"])
        verdicts = Recognizer(resources=resources()).stream(photos)
        return Counter(each.decision if isinstance(each, Verdict) else "error" for each in verdicts)

    def _train(self, source: str, cascade: bool) -> Model:
        return train(self._data / source, cascade=cascade, resources=resources(), track=announce)

    def _measure(self, model: Model, test: str) -> Report:
        recognizer = Recognizer(model, resources=resources())
        return evaluate(self._data / test, recognizer, thorough=False).report


def main() -> None:
    benchmark = Benchmark(arguments(__doc__).parse_args().data)
    headings = ["right brand", "accepted", "precision of `accept`", "`retake`", "calibration error"]
    print(f"Untrained, it is {default_bundle().version}.\n")
    print_table(["measured on", "trained on", *headings], benchmark.targets())
    print(f"`not-backs`: {dict(benchmark.not_backs())}\n", flush=True)
    print_table(["", *(f"`{test}`" for test in _TESTS)], benchmark.ablation())


if __name__ == "__main__":
    main()
