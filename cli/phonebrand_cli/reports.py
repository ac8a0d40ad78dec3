"""What training, evaluation and comparison print."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from phonebrand.model import Model
from phonebrand_cli.output import print_table, printable

if TYPE_CHECKING:
    from phonebrand.evaluation.evaluator import Evaluation, Report


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def print_training(model: Model, folder: Path) -> None:
    assert model.training
    print(f"{model.bundle.version} is in {printable(str(folder))}")
    rows = _description(model) | {"photos left out": model.training.left_out}
    print_table([], list(rows.items()))


def print_report(report: Report) -> None:
    print_table([], [("model", report.model), *_figures(report).items()])
    print()
    print_table(
        ["brand", "photos", "precision", "recall", "wrong accepts"],
        [
            [brand, of.photos, percent(of.precision), percent(of.recall), of.wrong_accepts]
            for brand, of in report.brands.items()
        ],
    )


def print_comparison(models: Sequence[Model], evaluations: Sequence[Evaluation]) -> None:
    columns = [_description(model) for model in models]
    for column, own, rival in zip(columns, evaluations, evaluations[::-1], strict=False):
        pairs = zip(own.outcomes, rival.outcomes, strict=False)
        column |= _figures(own.report)
        column["right where the other is wrong"] = sum(a.is_right > b.is_right for a, b in pairs)
    names = dict.fromkeys(name for column in sorted(columns, key=len)[::-1] for name in column)
    print_table(
        ["", *(model.bundle.version for model in models)],
        [[name, *(column.get(name, "-") for column in columns)] for name in names],
    )


def _description(model: Model) -> dict[str, object]:
    bundle, training = model.bundle, model.training
    rows: dict[str, object] = {
        "brands known": len(bundle.catalogue),
        "accept from": f"{bundle.thresholds.accept:.2%} confidence",
    }
    if training:
        shown = "supported" if training.is_precision_supported else "too few photos to show it"
        rows |= {
            "precision wanted": f"{percent(training.precision)} ({shown})",
            "brands taught": ", ".join(bundle.taught),
            "trained on": f"{training.photos} photos, in {training.folds} folds",
        }
        rows |= {f"held out, {name}": percent(share) for name, share in training.scores.items()}
    return rows


def _figures(report: Report) -> dict[str, object]:
    low, high = map(percent, report.interval)
    return {
        "photos": report.photos,
        "accuracy": f"{percent(report.accuracy)} (95%: {low} to {high})",
        "picture alone": percent(report.branches["picture"]),
        "lettering alone": percent(report.branches["lettering"]),
        **{decision: percent(share) for decision, share in report.decisions.items()},
        "precision of accept": percent(report.accept_precision),
        "calibration error": percent(report.calibration_error),
        "seen in training": len(report.seen_in_training),
    }
