"""The command's entry point."""

import logging
import sys
import warnings

import typer

from phonebrand.errors import PhonebrandError
from phonebrand_cli.commands import (
    batch,
    brands,
    client,
    jobs,
    keys,
    models,
    parts,
    recognition,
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
for group in (recognition, training, single_machine, client, parts):
    app.add_typer(group.app)
for group in (batch, jobs, keys, webhooks, models, brands):
    app.add_typer(group.app, name=group.__name__.rpartition(".")[2])


def run() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # its retry notes hold signed addresses
    warnings.filterwarnings("ignore", module="PIL")  # a bad photo gets an error of its own
    try:
        app(prog_name="phonebrand")
    except PhonebrandError as error:
        sys.exit(f"phonebrand: {error}")
