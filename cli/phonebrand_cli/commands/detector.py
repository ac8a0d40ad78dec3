"""The box detector."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from phonebrand_cli.commands.options import AsJson, ModelDir, ModelOut, OneJson, Photos, Seed

if TYPE_CHECKING:
    from phonebrand.detector.labels import LabelledBoxes

app = typer.Typer(help="Faster R-CNN, for phones or any labelled boxes.", no_args_is_help=True)

Boxed = Annotated[
    Path, typer.Argument(help="Photos with Pascal VOC, COCO or YOLO labels.", exists=True)
]
DetectorDir = Annotated[Path, typer.Option("--model", help="A detector's folder.")]
Plots = Annotated[Path | None, typer.Option("--out", help="Draw the plots in this folder.")]


@app.command()
def anchors(data: Boxed, out: Plots = None, as_json: OneJson = False) -> None:
    """Cluster the training boxes into anchors, and compare those with the standard ones."""
    from phonebrand.detector.splits import for_anchors
    from phonebrand.detector.survey import Survey
    from phonebrand_cli.detector_reports import print_survey

    boxes = _read(data, needs_photos=False)
    survey = Survey.of(for_anchors(boxes.scenes))
    print_survey(survey.summary, boxes.repairs, as_json)
    if out:
        from phonebrand.detector.plots import survey_figures
        from phonebrand.drawing.figures import save_figures

        save_figures(survey_figures(survey), out)


@app.command()
def train(
    data: Boxed,
    out: ModelOut,
    anchors: Annotated[Literal["clustered", "standard"], typer.Option()] = "clustered",
    steps: Annotated[
        int | None, typer.Option(min=1, help="Of four crops each. By default, suited to the data.")
    ] = None,
    seed: Seed = 0,
    as_json: OneJson = False,
) -> None:
    """Train a detector. After an interruption, the same command goes on where it stopped."""
    from phonebrand.model_folder import check_destination

    out = out.expanduser().resolve()
    check_destination(out, "detector")  # before the long work
    boxes = _read(data)

    from phonebrand.detector import trainer
    from phonebrand_cli import from_settings
    from phonebrand_cli.detector_reports import print_training
    from phonebrand_cli.progress import progress
    from phonebrand_shared.settings import Settings

    checkpoint = out.with_name(f".{out.name}.checkpoint")
    with progress() as track:
        detector = trainer.train(
            boxes,
            anchors=anchors,
            steps=steps,
            seed=seed,
            checkpoint=checkpoint,
            resources=from_settings.resources(Settings.load()),
            track=track,
        )
    detector.save(out)
    checkpoint.unlink(missing_ok=True)
    print_training(detector.manifest, out, as_json)


@app.command()
def evaluate(data: Boxed, model: DetectorDir, out: Plots = None, as_json: OneJson = False) -> None:
    """Measure a detector's average precision, on photos that training did not use."""
    from phonebrand.detector.model import Detector

    detector, boxes = Detector.load(model), _read(data)

    from phonebrand.detector.scoring import evaluate
    from phonebrand_cli.detector_reports import print_scores
    from phonebrand_cli.progress import progress
    from phonebrand_shared.settings import Settings

    with progress() as track:
        scores = evaluate(boxes, detector, Settings.load().device, track)
    print_scores(scores, as_json)
    if out:
        from phonebrand.detector.plots import score_figures
        from phonebrand.drawing.figures import save_figures

        save_figures(score_figures(scores), out)


@app.command()
def predict(
    paths: Photos,
    model: DetectorDir,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="A box's least score.")] = 0.6,
    out: Annotated[
        Path | None, typer.Option(help="Save each photo with its boxes in this folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find and count the objects in photos."""
    from phonebrand.detector.model import Detector
    from phonebrand.files import find_photos

    photos, detector = find_photos(paths), Detector.load(model)

    from phonebrand.detector.prediction import predict
    from phonebrand_cli import from_settings
    from phonebrand_cli.detector_reports import print_findings
    from phonebrand_shared.settings import Settings

    resources = from_settings.resources(Settings.load())
    if print_findings(predict(photos, detector, threshold, out, resources), as_json):
        raise typer.Exit(1)


@app.command()
def attach(
    detector: Annotated[Path, typer.Argument(help="The folder of a detector of phones.")],
    out: ModelOut,
    model: ModelDir = None,
) -> None:
    """Build a new version of a recogniser that first crops each photo to its phone."""
    from phonebrand import Model
    from phonebrand.detector.model import Detector
    from phonebrand.locate import attachment
    from phonebrand_shared.settings import Settings

    base = Model.named(model, Settings.load().brands_file)
    attached = attachment.attach(Detector.load(detector), base)
    attached.save(out)
    typer.echo(f"Made from {base.bundle.version}:", err=True)
    print(attached.bundle.version)


def _read(data: Path, needs_photos: bool = True) -> LabelledBoxes:
    from phonebrand.detector.labels import read_boxes

    boxes = read_boxes(data, needs_photos=needs_photos)
    for repair, count in boxes.repairs.items():
        typer.echo(f"note: {repair}: {count}", err=True)
    return boxes
