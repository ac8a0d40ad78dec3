"""Commands that talk to a gateway, at PHONEBRAND_URL with PHONEBRAND_API_KEY."""

import math
import signal
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from phonebrand_cli.commands.options import (
    AsJson,
    JobIds,
    OneJson,
    Photos,
    Reference,
    Thorough,
    Wait,
)

app = typer.Typer()


@app.command()
def submit(
    paths: Photos,
    wait: Wait = False,
    as_json: AsJson = False,
    live: Annotated[bool, typer.Option("--live", help="Use the live lane, not bulk.")] = False,
    thorough: Thorough = False,
    reference: Reference = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Go on sending a folder's new photos, live.")
    ] = False,
) -> None:
    """Send photos to a running fleet."""
    from phonebrand.files import find_photos
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import report
    from phonebrand_cli.submission import submit_all

    if watch:
        _watch(paths, wait, as_json, reference)
        return
    photos, lane = find_photos(paths), "live" if live else "bulk"
    with (
        from_settings.client() as client,
        submit_all(
            client, photos, wait=wait, lane=lane, thorough=thorough, reference=reference
        ) as jobs,
    ):
        report(jobs, len(photos), as_json, with_ids=True)


@app.command()
def result(ids: JobIds, wait: Wait = False, as_json: AsJson = False) -> None:
    """Look jobs up by their ids."""
    from phonebrand_cli import from_settings
    from phonebrand_cli.output import report
    from phonebrand_cli.submission import for_each_id

    with from_settings.client() as client:
        report(for_each_id(client, client.get, ids, wait), len(ids), as_json, with_ids=True)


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
    print(
        f"model {fleet.model}; {fleet.open_batches} open batches, {fleet.delayed} delayed jobs, "
        f"{fleet.undelivered_events} undelivered events"
    )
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
            if q.depth or q.queue in ("backlog", *fleet.workers)
        ],
    )


def _watch(paths: list[Path], wait: bool, as_json: bool, reference: str | None) -> None:
    from phonebrand_cli.output import print_results
    from phonebrand_cli.watching import Watcher
    from phonebrand_shared.client import Client
    from phonebrand_shared.settings import Settings

    if len(paths) != 1 or not paths[0].is_dir():
        raise typer.BadParameter("--watch takes one folder")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    journals = Settings.load().data_dir / "watched"
    with suppress(KeyboardInterrupt), Client(patience=math.inf) as client:
        watcher = Watcher(client, paths[0], journals, wait=wait, reference=reference)
        with closing(watcher.results()) as results:
            print_results(results, as_json, with_ids=True)
