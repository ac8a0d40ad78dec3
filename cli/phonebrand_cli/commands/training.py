"""Training and evaluation."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from phonebrand.errors import PhonebrandError
from phonebrand_cli.commands.options import Labelled, ModelDir, ModelOut, OneJson, Seed

app = typer.Typer()


@app.command()
def train(
    data: Labelled,
    out: ModelOut,
    preset: Annotated[Literal["default", "paper"], typer.Option()] = "default",
    precision: Annotated[
        float, typer.Option(help="The share of accepted photos that must be right.")
    ] = 0.99,
    cascade: Annotated[
        bool, typer.Option("--cascade", help="Add the forest cascade to the default preset.")
    ] = False,
    craft: Annotated[
        Path | None, typer.Option(help="Weights from `tune-craft`, for the paper preset.")
    ] = None,
    detector: Annotated[
        Path | None, typer.Option(help="A detector's folder, to crop each photo to its phone.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train a model on labelled photos."""
    import phonebrand
    from phonebrand.detector.model import Detector
    from phonebrand.model_folder import check_destination
    from phonebrand_cli import from_settings
    from phonebrand_cli.progress import progress
    from phonebrand_cli.reports import print_training
    from phonebrand_shared.settings import Settings

    settings = Settings.load()
    check_destination(out.expanduser())  # before the long work
    with progress() as track:
        model = phonebrand.train(
            data,
            preset=preset,
            precision=precision,
            seed=seed,
            cascade=cascade,
            backbone=settings.paper_backbone,
            craft=craft,
            detector=Detector.load(detector) if detector else None,
            brands_file=settings.brands_file,
            features_dir=settings.features_dir,
            resources=from_settings.resources(settings),
            track=track,
        )
    model.save(out)
    print_training(model, out)


@app.command()
def evaluate(
    data: Labelled,
    model: ModelDir = None,
    as_json: OneJson = False,
    out: Annotated[
        Path | None, typer.Option(help="Draw the plots and the mistakes in this folder.")
    ] = None,
) -> None:
    """Measure a model on labelled photos."""
    import phonebrand
    from phonebrand_cli import from_settings
    from phonebrand_cli.progress import progress
    from phonebrand_cli.reports import print_report

    recognizer = from_settings.recognizer(model)
    with progress() as track:
        evaluation = phonebrand.evaluate(data, recognizer, track=track)
    if as_json:
        print(evaluation.report.model_dump_json())
    else:
        print_report(evaluation.report)
    if out:
        from phonebrand.evaluation.plots import save_plots

        save_plots(evaluation, recognizer, out)
    elif not as_json:
        typer.echo("\n--out DIR draws the confusion matrices, calibration and mistakes.", err=True)
    raise typer.Exit(1 if evaluation.report.failures else 0)


@app.command()
def tune_craft(
    data: Annotated[Path, typer.Argument(help="Photos, each with an ICDAR-style gt_NAME.txt.")],
    out: Annotated[Path, typer.Option(help="The safetensors file to write.")],
    steps: Annotated[int, typer.Option(min=1)] = 300,
    seed: Seed = 0,
) -> None:
    """Fine-tune the paper preset's character detector on word boxes and their text."""
    from phonebrand.extras import require_paper

    require_paper()
    from phonebrand.training.craft import tuner
    from phonebrand.weights import make_once
    from phonebrand_cli import from_settings
    from phonebrand_cli.progress import progress
    from phonebrand_shared.settings import Settings

    if out.exists():
        raise PhonebrandError(f"{out} exists already. Name a new file.")
    resources = from_settings.resources(Settings.load())
    with progress() as track:
        tuned = tuner.tune_craft(data, resources, steps=steps, seed=seed, track=track)
    make_once(out, lambda draft: draft.write_bytes(tuned.weights))
    print(f"Loss on held-out photos: {tuned.loss_before:.5f} before, {tuned.loss_after:.5f} after.")
