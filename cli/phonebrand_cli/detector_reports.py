"""What the detector's commands print."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from phonebrand.detector.found import Findings
from phonebrand.verdict import Result
from phonebrand_cli.output import print_results, print_table, printable
from phonebrand_cli.reports import percent

if TYPE_CHECKING:
    from phonebrand.detector.model import Manifest
    from phonebrand.detector.scoring import Scores
    from phonebrand.detector.survey import Summary


def print_survey(summary: Summary, repairs: dict[str, int], as_json: bool) -> None:
    if as_json:
        print(json.dumps(summary.model_dump() | {"repairs": repairs}))
        return
    rows = {
        "boxes": summary.boxes,
        "k": summary.k,
        "mean BWP": ", ".join(f"{score:.3f} at {k}" for k, score in summary.bwp.items()),
        "ratios, height / width": _listed(summary.ratios),
        "sizes": f"{_listed(summary.sizes)}, with photos at {summary.side} pixels",
    }
    print_table([], list(rows.items()))
    print()
    print_table(
        ["anchors", "mean IoU", "boxes with an IoU of 0.5"],
        [
            [name, f"{of.mean_iou:.3f}", percent(of.covered)]
            for name, of in summary.coverage.items()
        ],
    )


def print_training(manifest: Manifest, folder: Path, as_json: bool) -> None:
    if as_json:
        print(manifest.model_dump_json())
        return
    design, training = manifest.design, manifest.training
    ap50, ap = map(percent, training.validation.values())
    rows = {
        "classes": _listed(design.classes),
        "photos": f"{training.photos} to train, {training.validation_photos} to validate",
        "anchor ratios": _listed(design.anchors.ratios),
        "anchor sizes": _listed(design.anchors.sizes),
        "kept": f"step {training.best_step} of {training.steps}",
        "validation": f"AP50 {ap50}, AP {ap}",
    }
    print(f"{manifest.version} is in {printable(str(folder))}")
    print_table([], list(rows.items()))


def print_scores(scores: Scores, as_json: bool) -> None:
    if as_json:
        print(scores.model_dump_json())
        return
    rows = [
        [name, of.boxes, percent(of.ap50), percent(of.ap)] for name, of in scores.classes.items()
    ]
    boxes = sum(of.boxes for of in scores.classes.values())
    rows.append(
        [f"all, in {scores.photos} photos", boxes, percent(scores.ap50), percent(scores.ap)]
    )
    print_table(["class", "boxes", "AP50", "AP"], rows)


def print_findings(outcomes: Iterable[Findings | Result], as_json: bool) -> bool:
    """True if any photo failed."""
    totals: Counter[str] = Counter()
    any_failed = False
    for outcome in outcomes:
        if isinstance(outcome, Result):
            any_failed |= print_results([outcome], as_json, with_ids=False)
            continue
        totals.update(outcome.counts)
        line = printable(f"{_counted(outcome.counts):<24}  {outcome.file}")
        print(outcome.model_dump_json() if as_json else line, flush=True)
    typer.echo(f"In all: {printable(_counted(totals))}", err=True)
    return any_failed


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {label}" for label, count in sorted(counts.items())) or "nothing"


def _listed(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))
