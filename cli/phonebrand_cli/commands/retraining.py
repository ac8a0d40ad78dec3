"""Closes the loop: from reviewers' answers to a model that is ready to promote."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phonebrand.errors import ModelError
from phonebrand_cli.commands.options import DataDir, Patience, Seed
from phonebrand_cli.disk import scratch_folder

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
    cascade: Annotated[bool | None, typer.Option(help="As the serving model by default.")] = None,
    craft: Annotated[Path | None, typer.Option(help="The serving model's by default.")] = None,
    detector: Annotated[Path | None, typer.Option(help="The serving model's by default.")] = None,
    seed: Seed = 0,
    patience: Patience = 600,
    data_dir: DataDir = None,
) -> None:
    """Train on the original set and the reviewed photos, push the model, and audit it."""
    from phonebrand.detector.model import Detector
    from phonebrand_cli import auditing, from_settings

    with from_settings.fleet(data_dir) as fleet:
        serving = fleet.registry.model(auditing.serving_version(fleet.registry))
        finder = Detector.load(detector) if detector else None
        model = _trained(
            fleet, serving, data, cascade=cascade, craft=craft, detector=finder, seed=seed
        )
        assert model.training
        version = model.bundle.version
        fleet.registry.push(model)
        print(f"{version} is in the registry, trained on {model.training.photos} photos.")
        auditing.try_out(fleet, version, patience)
        if worse := auditing.shortcoming(fleet, version):
            raise ModelError(worse)
    print(f"To serve it: phonebrand models promote {version}")


def _trained(fleet: Fleet, serving: Model, data: Path | None, **given: Any) -> Model:
    """As the serving model was, but for those of the `given` options that are not None."""
    import phonebrand
    from phonebrand.brands import extended, load_catalogue
    from phonebrand_cli import from_settings, recipe
    from phonebrand_cli.progress import progress
    from phonebrand_cli.retraining_data import write_table

    settings, bundle = fleet.settings, serving.bundle
    catalogue = extended(load_catalogue(settings.brands_file), bundle.catalogue, bundle.version)
    with scratch_folder() as scratch, progress() as track:
        if serving.training and not data:
            typer.echo("warning: Without DATA, only reviewed photos are trained on.", err=True)
        options = recipe.options_of(serving, catalogue, Path(scratch))
        return phonebrand.train(
            write_table(fleet, data, catalogue, Path(scratch), track),
            **options | {name: value for name, value in given.items() if value is not None},
            leave_out_rare=True,  # one answer for a rare brand must not stop the loop
            resources=from_settings.resources(settings),
            # The usual cache would keep customers' photos' lettering, out of erasure's reach.
            features_dir=settings.features_dir or Path(scratch, ".features"),
            track=track,
        )
