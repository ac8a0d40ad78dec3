"""The model registry. These commands use the object store and Redis, so they need no key."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phonebrand.errors import ModelError, PhonebrandError
from phonebrand_cli.commands.options import DataDir, ModelDir, ModelOut, OneJson, Patience

if TYPE_CHECKING:
    from phonebrand import Model
    from phonebrand_shared.registry import Registry

app = typer.Typer(help="The model registry.", no_args_is_help=True)

Version = Annotated[str, typer.Argument(help="A version from `models list`.")]


@app.command()
def fetch(model: ModelDir = None) -> None:
    """Download and convert a model's networks now, so that later runs need no network."""
    from phonebrand_cli import from_settings

    recognizer = from_settings.recognizer(model)
    print(f"{recognizer.bundle.version} is ready in {recognizer.resources.weights.root}")


@app.command()
def push(folder: Path, data_dir: DataDir = None) -> None:
    """Copy a model folder into the registry, and print its version."""
    from phonebrand import Model

    model = Model.load(folder)
    _registry(data_dir).push(model)
    print(model.bundle.version)


@app.command()
def pull(version: Version, out: ModelOut, data_dir: DataDir = None) -> None:
    """Copy a model out of the registry."""
    _registry(data_dir).model(version).save(out)


@app.command("list")
def list_models(as_json: OneJson = False, data_dir: DataDir = None) -> None:
    """List the registry's models, oldest first."""
    import json

    from phonebrand_cli.output import print_table
    from phonebrand_cli.reports import percent

    registry = _registry(data_dir)
    serving = registry.serving()
    rows = []
    for version, pushed in registry.pushed().items():
        state, training = "serving" if version == serving else "", None
        try:
            training = registry.manifest(version).training
        except ModelError:
            state = f"{state} unreadable".strip()
        photos, accuracy = (training.photos, training.scores["fused"]) if training else (0, None)
        rows.append((version, state, pushed.isoformat(timespec="seconds"), photos, accuracy))
    headings = ["version", "state", "pushed", "photos", "accuracy"]
    if as_json:
        print(json.dumps([dict(zip(headings, row, strict=True)) for row in rows]))
    else:
        print_table(headings, [[*row[:-1], percent(row[-1])] for row in rows])


@app.command()
def compare(
    first: Annotated[str, typer.Argument(help="A version, or a model folder.")],
    second: Annotated[str | None, typer.Argument(help="The one now serving by default.")] = None,
    data: Annotated[Path | None, typer.Option(help="Labelled photos to measure both on.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Show two models side by side."""
    import phonebrand
    from phonebrand_cli import from_settings
    from phonebrand_cli.progress import progress
    from phonebrand_cli.reports import print_comparison

    models = [_named(name, data_dir) for name in (first, second)]
    with progress() as track:
        evaluations = [
            phonebrand.evaluate(data, from_settings.recognizer(model), track=track)
            for model in models
            if data
        ]
    print_comparison(models, evaluations)


@app.command()
def audit(version: Version, patience: Patience = 600, data_dir: DataDir = None) -> None:
    """Compare a model with the serving one on the audit sample. Exits with 1 if it is worse."""
    from phonebrand_cli import auditing, from_settings

    with from_settings.fleet(data_dir) as fleet:
        auditing.try_out(fleet, version, patience)
        if worse := auditing.shortcoming(fleet, version):
            raise ModelError(worse)


@app.command()
def promote(
    version: Version,
    force: Annotated[bool, typer.Option("--force", help="Even if it is worse.")] = False,
    patience: Patience = 600,
    data_dir: DataDir = None,
) -> None:
    """Pin new jobs to a model, if every worker loads it and it is no worse on the audit sample."""
    from phonebrand_cli import auditing, from_settings

    with from_settings.fleet(data_dir) as fleet:
        auditing.try_out(fleet, version, patience)
        if not force and (worse := auditing.shortcoming(fleet, version)):
            raise ModelError(f"{worse} --force promotes it anyway.")
        fleet.registry.promote(version)
    _announce(version)


@app.command()
def rollback(
    force: Annotated[bool, typer.Option("--force", help="Do not ask the workers first.")] = False,
    patience: Patience = 600,
    data_dir: DataDir = None,
) -> None:
    """Go back to the model that served before the last promotion."""
    from phonebrand_cli import auditing, from_settings

    with from_settings.fleet(data_dir) as fleet:
        if not (stack := fleet.registry.stack()):
            raise PhonebrandError("No model is promoted, so there is nothing to roll back.")
        earlier = stack[-2] if len(stack) > 1 else fleet.registry.built_in()
        if earlier and not force:
            auditing.try_out(fleet, earlier, patience)
        if not fleet.registry.restack(stack, stack[:-1]):
            raise PhonebrandError("Someone else has just changed the model. See `models list`.")
    _announce(earlier or "the built-in model")


def _registry(data_dir: Path | None) -> Registry:
    from phonebrand_cli import from_settings
    from phonebrand_shared.registry import Registry

    return Registry(from_settings.store(data_dir))


def _named(name: str | None, data_dir: Path | None) -> Model:
    from phonebrand import Model

    if name and Path(name).is_dir():
        return Model.load(name)
    registry = _registry(data_dir)
    if version := name or registry.serving():
        return registry.model(version)
    raise PhonebrandError("No model is serving. Name two.")


def _announce(version: str) -> None:
    from phonebrand_shared.registry import wait_for_gateways

    wait_for_gateways()
    print(f"New jobs go to {version}.")
