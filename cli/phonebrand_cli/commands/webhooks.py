"""The addresses that are told of finished jobs and batches. These commands use the object store."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from phonebrand.errors import PhonebrandError
from phonebrand_cli.commands.options import DataDir

if TYPE_CHECKING:
    from phonebrand_shared.webhooks import Webhooks

app = typer.Typer(help="Addresses that are told of results.", no_args_is_help=True)


@app.command()
def add(
    url: str,
    kiosk: Annotated[str | None, typer.Option(help="Only this kiosk's jobs.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Send finished live jobs and batches to an address, and print the secret that signs them."""
    from pydantic import HttpUrl, ValidationError

    from phonebrand_shared.webhooks import FOLLOW_SECONDS

    try:
        address = HttpUrl(url)
    except ValidationError:
        raise PhonebrandError("A webhook's address starts with https:// or http://.") from None
    print(_webhooks(data_dir).add(address, kiosk).secret, flush=True)
    time.sleep(FOLLOW_SECONDS)


@app.command("list")
def list_webhooks(data_dir: DataDir = None) -> None:
    """List the webhooks."""
    from phonebrand_cli.output import print_table

    webhooks = _webhooks(data_dir).all()
    print_table(["id", "kiosk", "url"], [[w.id, w.kiosk or "(all)", w.url] for w in webhooks])


@app.command()
def remove(
    webhook_id: Annotated[str, typer.Argument(metavar="ID", help="An id from `webhooks list`.")],
    data_dir: DataDir = None,
) -> None:
    """Stop a webhook, and drop the events that it has not taken."""
    webhooks = _webhooks(data_dir)
    if webhook_id not in (webhook.id for webhook in webhooks.all()):
        raise PhonebrandError(f"No webhook has the id {webhook_id}.")
    webhooks.remove(webhook_id)


def _webhooks(data_dir: Path | None) -> Webhooks:
    from phonebrand_cli import from_settings
    from phonebrand_shared.webhooks import Webhooks

    return Webhooks(from_settings.store(data_dir))
