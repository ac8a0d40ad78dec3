"""Reviewers' answers. The console is the place to give many."""

from pathlib import Path
from typing import Annotated

import typer

from phonebrand.errors import PhonebrandError
from phonebrand_cli.commands.options import AsJson, DataDir

app = typer.Typer(help="Answer for a job, and export the answers.", no_args_is_help=True)


@app.command()
def label(
    job_id: Annotated[str, typer.Argument(metavar="ID")],
    brand: Annotated[str, typer.Argument(help="A brand, `other`, or `retake`.")],
    as_json: AsJson = False,
) -> None:
    """Say which brand a job's photo shows, through the gateway."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import report

    with from_settings.client() as client:
        job = client.label(job_id, None if brand == "retake" else brand)
    report([job], 1, as_json, with_ids=True)


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    audit: Annotated[
        bool, typer.Option("--audit", help="The audit sample instead, for `evaluate` alone.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Copy the labelled photos' originals into a folder for each brand, as `train` reads them."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import printable
    from phonebrand_cli.progress import progress
    from phonebrand_shared.review import sets

    with from_settings.fleet(data_dir) as fleet, progress() as track:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # originals have their metadata
            if any(folder.iterdir()):  # a photo whose label has changed would be there twice
                raise PhonebrandError(f"{folder} is not empty. Name a new folder.")
            jobs = (
                sets.audit_set(fleet) if audit else sets.training_set(fleet, sets.reserved(fleet))
            )
            examples = sets.export(fleet, jobs, folder, track)
        except OSError as error:
            raise PhonebrandError(f"Cannot write {folder}: {error.strerror}.") from None
    print(f"Photos in {printable(str(folder))}: {len(examples)}")
