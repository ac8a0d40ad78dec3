"""Closes the loop: from reviewers' answers to a model that is ready to promote."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phonebrand.errors import ModelError
from phonebrand_cli.commands.options import DataDir, Patience, Seed

if TYPE_CHECKING:
    from phonebrand import Model
    from phonebrand_shared.fleet import Fleet

app = typer.Typer()


@app.command()
def retrain(
    data: Annotated[
        Path | None,
        typer.Argument(help="The original set, if the serving model had one.", exists=True),
    ] = None,
    cascade: Annotated[bool, typer.Option("--cascade", help="As for `train`.")] = False,
    craft: Annotated[Path | None, typer.Option(help="As for `train`.")] = None,
    detector: Annotated[Path | None, typer.Option(help="As for `train`.")] = None,
    seed: Seed = 0,
    patience: Patience = 600,
    data_dir: DataDir = None,
) -> None:
    """Train on the original set and the reviewed photos, push the model, and audit it."""
    from phonebrand_cli import auditing, from_settings

    with from_settings.fleet(data_dir) as fleet:
        serving = fleet.registry.model(auditing.serving_version(fleet.registry))
        if "locate" in serving.bundle.stages and not detector:
            raise ModelError("The serving model crops with a detector. Give it as --detector DIR.")
        model = _trained(fleet, serving, data, cascade, craft, detector, seed)
        assert model.training
        version = model.bundle.version
        fleet.registry.push(model)
        print(f"{version} is in the registry, trained on {model.training.photos} photos.")
        auditing.try_out(fleet, version, patience)
        if worse := auditing.shortcoming(fleet, version):
            raise ModelError(worse)
    print(f"To serve it: phonebrand models promote {version}")


def _trained(
    fleet: "Fleet",
    serving: "Model",
    data: Path | None,
    cascade: bool,
    craft: Path | None,
    detector: Path | None,
    seed: int,
) -> "Model":
    """With the serving model's preset, precision and brands."""
    import phonebrand
    from phonebrand.brands import extended, load_catalogue
    from phonebrand.detector.model import Detector
    from phonebrand_cli import from_settings
    from phonebrand_cli.progress import progress
    from phonebrand_cli.retraining_data import write_catalogue, write_table

    settings, bundle = fleet.settings, serving.bundle
    catalogue = extended(load_catalogue(settings.brands_file), bundle.catalogue, bundle.version)
    with tempfile.TemporaryDirectory(prefix="phonebrand-") as scratch, progress() as track:
        if serving.training and not data:
            typer.echo("warning: Without DATA, only reviewed photos are trained on.", err=True)
        return phonebrand.train(
            write_table(fleet, data, catalogue, Path(scratch), track),
            preset="paper" if bundle.preset == "paper" else "default",
            cascade=cascade,
            precision=serving.training.precision if serving.training else 0.99,
            brands_file=write_catalogue(catalogue, Path(scratch)),
            seed=seed,
            craft=craft,
            detector=Detector.load(detector) if detector else None,
            backbone=settings.paper_backbone,
            resources=from_settings.resources(settings),
            features_dir=settings.features_dir,
            track=track,
        )
