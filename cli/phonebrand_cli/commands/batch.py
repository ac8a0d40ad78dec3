"""Batches, through the gateway at PHONEBRAND_URL, with an admin's PHONEBRAND_API_KEY."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer
from typer.core import TyperGroup

from phonebrand.errors import PhonebrandError, PhotoError
from phonebrand_cli.commands.options import OneJson, Reference, Thorough

if TYPE_CHECKING:
    from phonebrand_shared.batches.record import Action, BatchProgress, Repeat
    from phonebrand_shared.client import Client


class _StartByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_plain = not args or args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if is_plain else ["start", *args])


app = typer.Typer(
    help="Run a folder or a prefix of the store as one batch.",
    no_args_is_help=True,
    cls=_StartByDefault,
)

BatchId = Annotated[str, typer.Argument(metavar="ID", help="A batch's id.")]
Follow = Annotated[bool, typer.Option("--wait", help="Show progress until the batch ends.")]
Out = Annotated[Path | None, typer.Option(help="Wait, and save the results: .csv, or JSON Lines.")]
Version = Annotated[str | None, typer.Option("--model", help="A version from `models list`.")]


@app.command()
def start(
    source: Annotated[str, typer.Argument(help="A folder, or s3://BUCKET/PREFIX.")],
    wait: Follow = False,
    out: Out = None,
    model: Version = None,
    thorough: Thorough = False,
    reference: Reference = None,
    as_json: OneJson = False,
) -> None:
    """Start a batch. `phonebrand batch SOURCE` is short for this."""
    from phonebrand.files import display_name
    from phonebrand_cli.batch_upload import upload_folder
    from phonebrand_cli.output import printable
    from phonebrand_shared.batches.record import BatchRequest

    left_out = []

    def refused(name: str, error: PhotoError) -> None:
        left_out.append(name)
        typer.echo(printable(f"{name} is left out ({error.code}: {error})"), err=True)

    # The gateway checks the values, and says what is wrong with them.
    request = BatchRequest.model_construct(
        model=model, thorough=thorough, reference=reference and display_name(reference)
    )
    with _client() as client:
        if source.startswith("s3://"):
            bucket, _, prefix = display_name(source).removeprefix("s3://").partition("/")
            place = {"bucket": bucket, "prefix": prefix}
            batch = client.batches.create(request.model_copy(update=place))
        elif Path(source).is_dir():
            request = request.model_copy(update={"upload": True})
            batch = upload_folder(client, Path(source), request, refused)
        else:
            raise PhonebrandError(f"{source} is neither a folder nor s3://BUCKET/PREFIX.")
        _report(client, batch, wait, out, as_json)
    if left_out:
        raise typer.Exit(1)


@app.command()
def status(batch_id: BatchId, wait: Follow = False, as_json: OneJson = False) -> None:
    """Show a batch's progress."""
    with _client() as client:
        _report(client, client.batches.get(batch_id), wait, None, as_json)


@app.command("list")
def list_batches(
    limit: Annotated[int, typer.Option(min=1, max=500)] = 20, as_json: OneJson = False
) -> None:
    """List the latest batches."""
    from phonebrand_cli.batch_output import print_batch, print_batches

    with _client() as client:
        batches = client.batches.latest(limit)
    if not as_json:
        print_batches(batches)
        return
    for batch in batches:
        print_batch(batch, as_json)


@app.command()
def results(
    batch_id: BatchId,
    out: Annotated[Path | None, typer.Option(help="A file, in place of standard output.")] = None,
    form: Annotated[
        Literal["jsonl", "csv"] | None, typer.Option("--format", help="By the file's extension.")
    ] = None,
) -> None:
    """Write a line for each of a batch's jobs."""
    from phonebrand_cli.batch_output import save_results

    with _client() as client:
        if not client.batches.get(batch_id).finished_at:
            typer.echo("The batch has not finished, so some jobs have no result yet.", err=True)
        save_results(client, batch_id, out, form)


@app.command()
def review(
    batch_id: BatchId,
    limit: Annotated[int, typer.Option(help="The most that may wait at once, up to 1,000.")] = 100,
) -> None:
    """Let a batch's unsure photos into the review queue, behind all others."""
    with _client() as client:
        print(f"Waiting for a reviewer: {client.batches.review(batch_id, limit)}")


@app.command("cancel", help="End a batch. The results so far are kept.")
@app.command("resume", help="Go on with a paused batch.")
@app.command("pause", help="Start no more of a batch's photos. Those under way finish.")
def act(context: typer.Context, batch_id: BatchId, as_json: OneJson = False) -> None:
    from phonebrand_cli.batch_output import print_batch

    with _client() as client:
        print_batch(client.batches.act(batch_id, cast("Action", context.info_name)), as_json)


@app.command("rerun", help="Start a new batch of the same photos, under the serving model.")
@app.command("retry", help="Start a new batch of a finished one's failed photos.")
def repeat(
    context: typer.Context,
    batch_id: BatchId,
    wait: Follow = False,
    out: Out = None,
    model: Version = None,
    as_json: OneJson = False,
) -> None:
    with _client() as client:
        again = client.batches.repeat(batch_id, cast("Repeat", context.info_name), model)
        _report(client, again, wait, out, as_json)


def _client() -> AbstractContextManager[Client]:
    from phonebrand_cli import from_settings

    return from_settings.client(patience=600)  # following a long batch should outlast a restart


def _report(
    client: Client, batch: BatchProgress, wait: bool, out: Path | None, as_json: bool
) -> None:
    from phonebrand_cli.batch_output import print_batch, save_results, show_progress

    if not (wait or out):
        print_batch(batch, as_json)
        return
    batch = show_progress(client.batches.follow(batch.id))
    print_batch(batch, as_json)
    if out:
        save_results(client, batch.id, out)
    if batch.status != "done" or batch.counts.failed:
        raise typer.Exit(1)
