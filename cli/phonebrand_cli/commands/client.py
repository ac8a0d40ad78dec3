"""Commands that talk to a gateway, at PHONEBRAND_URL with PHONEBRAND_API_KEY."""

from typing import Annotated

import typer

from phonebrand_cli.commands.options import AsJson, OneJson, Photos, Thorough, Wait

app = typer.Typer()


@app.command()
def submit(
    paths: Photos,
    wait: Wait = False,
    as_json: AsJson = False,
    live: Annotated[bool, typer.Option("--live", help="Use the live lane, not bulk.")] = False,
    thorough: Thorough = False,
    reference: Annotated[str | None, typer.Option(help="Your own label for these jobs.")] = None,
) -> None:
    """Send photos to a running fleet."""
    from phonebrand.files import find_photos
    from phonebrand_cli.output import report
    from phonebrand_cli.submission import submit_all
    from phonebrand_shared.client import Client

    photos = find_photos(paths)
    with Client() as client:
        client.ping()
        lane = "live" if live else "bulk"
        with submit_all(
            client, photos, wait=wait, lane=lane, thorough=thorough, reference=reference
        ) as jobs:
            report(jobs, len(photos), as_json, with_ids=True)


@app.command()
def result(
    ids: Annotated[list[str], typer.Argument(help="Job ids.")],
    wait: Wait = False,
    as_json: AsJson = False,
) -> None:
    """Look jobs up by their ids."""
    from phonebrand_cli.output import report
    from phonebrand_cli.submission import look_up
    from phonebrand_shared.client import Client

    with Client() as client:
        client.ping()
        report((look_up(client, job_id, wait) for job_id in ids), len(ids), as_json, with_ids=True)


@app.command()
def status(as_json: OneJson = False) -> None:
    """Show a fleet's workers and queues."""
    from phonebrand_cli.output import print_table
    from phonebrand_shared.client import Client

    with Client(patience=0) as client:
        fleet = client.status()
    if as_json:
        print(fleet.model_dump_json())
        return
    print(f"model {fleet.model}")
    print_table(
        ["queue", "lane", "workers", "waiting", "oldest"],
        [
            [
                q.queue,
                q.lane,
                fleet.workers.get(q.queue, ""),
                q.depth,
                f"{q.oldest_age_seconds:.1f} s",
            ]
            for q in fleet.queues
        ],
    )
