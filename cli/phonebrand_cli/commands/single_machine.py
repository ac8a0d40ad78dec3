"""The whole fleet on this machine."""

import shlex
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from phonebrand_cli import logs
from phonebrand_cli.commands.options import AsJson, DataDir, Host, ModelDir, Port
from phonebrand_cli.commands.parts import Log
from phonebrand_cli.disk import scratch_folder

app = typer.Typer()

Workers = Annotated[
    Literal["per-stage", "single"],
    typer.Option(help="One worker process for each stage, or one for all."),
]


@app.command()
def demo(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Photos and folders; drawn phones by default.", readable=False),
    ] = None,
    model: ModelDir = None,
    as_json: AsJson = False,
    workers: Workers = "per-stage",
) -> None:
    """Start a fleet, send it some photos, print the verdicts and stop."""
    from phonebrand.files import find_photos
    from phonebrand.samples import write_samples
    from phonebrand_cli.local.fleet import temporary_fleet
    from phonebrand_cli.output import report
    from phonebrand_cli.submission import submit_all
    from phonebrand_shared.client import Client
    from phonebrand_shared.settings import Settings

    with scratch_folder() as scratch:
        photos = find_photos(paths) if paths else write_samples(Path(scratch))
        typer.echo("Starting Redis, MinIO, the gateway and the workers", err=True)
        with (
            temporary_fleet(
                Settings.load(), single_worker=workers == "single", model_dir=model
            ) as fleet,
            Client(fleet.url, fleet.key_file.read_text()) as client,
            submit_all(client, photos, wait=True, lane="bulk" if paths else "live") as jobs,
        ):
            report(jobs, len(photos), as_json)


@app.command()
def up(
    model: ModelDir = None,
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    workers: Workers = "per-stage",
    log: Log = "text",
) -> None:
    """Run a whole fleet on this machine until interrupted."""
    from phonebrand_cli.local.fleet import running_fleet
    from phonebrand_shared.settings import Settings

    logs.configure_part("up", log)
    settings = Settings.load(data_dir=data_dir, host=host, port=port)
    with (
        suppress(KeyboardInterrupt),
        running_fleet(
            settings, single_worker=workers == "single", model_dir=model, log=log
        ) as fleet,
    ):
        typer.echo(
            f"The fleet is serving {fleet.model}. Its console is at {fleet.url}, and "
            f"{fleet.url}/docs describes its API. In another shell:\n\n"
            f"  export PHONEBRAND_URL={fleet.url}\n"
            f"  export PHONEBRAND_API_KEY=$(cat {shlex.quote(str(fleet.key_file))})\n"
            "  phonebrand submit --wait PHOTO...\n",
            err=True,
        )
        while True:
            signal.pause()
