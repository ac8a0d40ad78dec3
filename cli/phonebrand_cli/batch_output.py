"""A batch's progress and results, for people and for programs."""

import sys
import time
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Literal

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from phonebrand_cli.output import print_table, printable, write_out
from phonebrand_shared.batches.record import BatchProgress
from phonebrand_shared.client import Client

_LOG_SECONDS = 30


def summary(batch: BatchProgress) -> str:
    counts = (f"{count} {name}" for name, count in batch.counts if count)
    is_growing = not (batch.is_listed or batch.finished_at)
    parts = [f"{batch.status}: {batch.finished} of {batch.total}{'+' * is_growing}", *counts]
    if batch.skipped:
        parts.append(f"{batch.skipped} skipped as not photos")
    if batch.photos_per_second:
        parts.append(f"{batch.photos_per_second:.1f} a second")
    if batch.seconds_left:
        parts.append(f"{timedelta(seconds=batch.seconds_left)} left")
    if batch.error:
        parts.append(printable(batch.error.message))
    return ", ".join(parts)


def print_batch(batch: BatchProgress, as_json: bool) -> None:
    print(batch.model_dump_json() if as_json else f"{batch.id}  {summary(batch)}", flush=True)


def print_batches(batches: Sequence[BatchProgress]) -> None:
    print_table(
        ["id", "created", "status", "finished", "failed", "source"],
        [
            [
                batch.id,
                f"{batch.created_at.astimezone():%Y-%m-%d %H:%M}",
                batch.status,
                f"{batch.finished}/{batch.total}",
                batch.counts.failed,
                f"{batch.bucket}/{batch.prefix}",
            ]
            for batch in batches
        ],
    )


def show_progress(updates: Iterable[BatchProgress]) -> BatchProgress:
    """A bar on a terminal, and a line now and then in a log. Gives the last update."""
    console, next_line = Console(stderr=True, soft_wrap=True), 0.0
    columns = (BarColumn(20), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("")
        for batch in updates:
            bar.update(
                task, completed=batch.finished, total=batch.total, description=summary(batch)
            )
            if not console.is_terminal and time.monotonic() >= next_line:
                print(f"{batch.id}  {summary(batch)}", file=sys.stderr, flush=True)
                next_line = time.monotonic() + _LOG_SECONDS
    return batch


def save_results(
    client: Client, batch_id: str, out: Path | None, form: Literal["jsonl", "csv"] | None = None
) -> None:
    form = form or ("csv" if out and out.suffix.lower() == ".csv" else "jsonl")
    pieces = client.batches.results(batch_id, form)
    write_out(pieces, out, otherwise=f"The results stay in batch {batch_id}.")
