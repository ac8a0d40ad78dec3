"""API keys. These commands write to the object store, so they need no key themselves."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from phonebrand.errors import PhonebrandError
from phonebrand_cli.commands.options import DataDir

if TYPE_CHECKING:
    from phonebrand_shared.keys import Keys

app = typer.Typer(help="API keys.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="The kiosk or person that the key is for.")],
    role: Annotated[Literal["kiosk", "reviewer", "admin", "read-only"], typer.Option()] = "kiosk",
    rate: Annotated[
        int | None,
        typer.Option(min=0, help="Requests a second, or 0 for no limit. 20, except for an admin."),
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """Print a new key. It cannot be shown again."""
    print(_keys(data_dir).create(name, role, rate))


@app.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """List the keys' ids, names, roles and rates."""
    from phonebrand_cli.output import print_table

    print_table(
        ["id", "name", "role", "rate", "created"],
        [
            [key.id, key.name, key.role, key.rate or "-", key.created_at.date()]
            for key in _keys(data_dir).all()
        ],
    )


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(help="An id from `keys list`.")],
    data_dir: DataDir = None,
) -> None:
    """Stop a key from working, within five seconds."""
    if not _keys(data_dir).revoke(key_id):
        raise PhonebrandError(f"No key has the id {key_id}.")


@app.command()
def policy(kiosk: str) -> None:
    """Print an S3 policy that lets a kiosk drop its own photos and read its own results."""
    import json

    from phonebrand_shared.incoming import kiosk_policy
    from phonebrand_shared.keys import kiosk_name
    from phonebrand_shared.settings import Settings

    print(json.dumps(kiosk_policy(kiosk_name(kiosk), Settings.load()), indent=2))


def _keys(data_dir: Path | None) -> Keys:
    from phonebrand_cli import from_settings
    from phonebrand_shared.keys import Keys

    return Keys(from_settings.store(data_dir))
