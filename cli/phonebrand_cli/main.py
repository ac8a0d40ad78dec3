"""The command's entry point."""

import atexit
import gc
import sys

import typer

from phonebrand.errors import PhonebrandError
from phonebrand_cli import logs
from phonebrand_cli.commands import (
    batch,
    brands,
    client,
    detector,
    incident,
    jobs,
    keys,
    models,
    parts,
    recognition,
    retraining,
    review,
    single_machine,
    training,
    webhooks,
)

app = typer.Typer(
    help="Name a used phone's brand from a photo of its back.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (recognition, training, retraining, single_machine, client, parts):
    app.add_typer(group.app)
for group in (batch, jobs, review, incident, keys, webhooks, models, brands, detector):
    app.add_typer(group.app, name=group.__name__.rpartition(".")[2])


def run() -> None:
    logs.configure()
    atexit.register(_skip_the_last_collection)
    try:
        app(prog_name="phonebrand")
    except PhonebrandError as error:
        sys.exit(f"phonebrand: {error}")


def _skip_the_last_collection() -> None:
    """Taking loaded networks apart would add half a second to the exit."""
    if "triton" not in sys.modules:  # PyTorch's compiler, which would list its objects as leaks
        gc.freeze()
