"""Finding, retrying, cancelling and erasing jobs, through the gateway."""

from itertools import islice
from typing import Annotated, Literal

import typer

from phonebrand_cli.commands.options import AsJson, JobIds, Moment, Wait

app = typer.Typer(help="Find, retry, cancel and erase jobs.", no_args_is_help=True)

Filter = Annotated[str | None, typer.Option()]


@app.command("list")
def list_jobs(
    status: Annotated[
        Literal["queued", "running", "done", "failed", "cancelled"] | None, typer.Option()
    ] = None,
    decision: Annotated[Literal["accept", "review", "retake"] | None, typer.Option()] = None,
    kiosk: Filter = None,
    reference: Filter = None,
    batch: Filter = None,
    model: Filter = None,
    brand: Filter = None,
    since: Moment = None,
    until: Moment = None,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    as_json: AsJson = False,
) -> None:
    """List recent jobs, newest first. A failed one is shown with its cause."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import print_results
    from phonebrand_shared.job import JobQuery

    query = JobQuery(
        status=status,
        decision=decision,
        kiosk=kiosk,
        reference=reference,
        batch=batch,
        model=model,
        brand=brand,
        since=since,
        until=until,
        limit=min(limit, 500),
    )
    with from_settings.client() as client:
        print_results(islice(client.jobs(query), limit), as_json, with_ids=True)


@app.command()
def retry(ids: JobIds, wait: Wait = False, as_json: AsJson = False) -> None:
    """Try failed or cancelled jobs again, each as a new job."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import report
    from phonebrand_cli.submission import for_each_id

    with from_settings.client() as client:
        report(for_each_id(client, client.retry, ids, wait), len(ids), as_json, with_ids=True)


@app.command()
def cancel(ids: JobIds, as_json: AsJson = False) -> None:
    """Cancel jobs. One that has finished stays as it is."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import report
    from phonebrand_cli.submission import for_each_id

    with from_settings.client() as client:
        report(for_each_id(client, client.cancel, ids), len(ids), as_json, with_ids=True)


@app.command()
def erase(ids: JobIds) -> None:
    """Erase jobs, with their photos, results and retries. It cannot be undone."""
    from phonebrand.verdict import Result
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import report
    from phonebrand_cli.submission import refusal_as_result

    with from_settings.client() as client:

        def erase_one(job_id: str) -> Result:
            client.erase(job_id)
            return Result()

        results = [refusal_as_result(erase_one, job_id) for job_id in ids]
    report((result for result in results if result.error), len(ids), False, with_ids=True)
