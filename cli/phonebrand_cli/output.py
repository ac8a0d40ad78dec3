"""Results on standard output, and progress on standard error."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import typer
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from phonebrand.errors import PhonebrandError
from phonebrand.verdict import Result

_COLOURS = {"accept": "green", "review": "yellow", "retake": "magenta"}


def report(results: Iterable[Result], total: int, as_json: bool, with_ids: bool = False) -> None:
    """Print each result as it comes, then exit with status 1 if any is an error."""
    if sys.stderr.isatty() and not sys.stdout.isatty():  # on a terminal, the lines are the progress
        results = _with_progress(results, total)
    if print_results(results, as_json, with_ids):
        raise typer.Exit(1)


def print_results(results: Iterable[Result], as_json: bool, with_ids: bool) -> bool:
    """True if any is an error."""
    console, any_failed = Console(soft_wrap=True), False
    for result in results:
        any_failed |= result.error is not None
        if as_json:
            print(result.model_dump_json(), flush=True)
        else:
            console.print(_line(result, with_ids))
    return any_failed


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*headings, show_header=bool(headings), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=10_000).print(table)  # an id that is cut short is of no use


def write_out(pieces: Iterable[bytes], out: Path | None, otherwise: str) -> None:
    """To standard output, or to a file that appears only once it is whole."""
    if out is None:
        sys.stdout.buffer.writelines(pieces)
        return
    draft = out.with_name(f".{out.name}.part")
    try:
        with draft.open("wb") as file:
            file.writelines(pieces)
        draft.replace(out)
    except OSError as error:
        raise PhonebrandError(f"Cannot write {out}: {error.strerror}. {otherwise}") from None
    finally:
        draft.unlink(missing_ok=True)


def _with_progress(results: Iterable[Result], total: int) -> Iterable[Result]:
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(results, total, description="Photos")


def _line(result: Result, with_id: bool) -> Text:
    note: str | None = None
    if verdict := result.verdict:
        note = _review_note(result) or verdict.reason
        summary = Text.assemble(
            (f"{verdict.brand or '-':<9}", "bold"),
            f" {verdict.confidence:6.1%}  ",
            (verdict.decision, _COLOURS[verdict.decision]),
        )
    elif result.error:
        note = f"{result.error.code}: {result.error.message}"
        summary = Text(f"{'error':<24}", "red")
    else:
        summary = Text(f"{getattr(result, 'status', ''):<24}")
    job_id = f"{getattr(result, 'id', '-'):<32}" if with_id else None
    details = filter(None, (job_id, result.file, note and f"({note})"))
    return Text.assemble(summary, "  ", printable("  ".join(details)))


def _review_note(result: Result) -> str | None:
    if label := getattr(result, "label", None):
        return f"{label.reviewer} says {label.brand or 'retake'}"
    return (hold := getattr(result, "hold", None)) and f"hold on {hold}"


def printable(text: str) -> str:
    """File names come from other people, and must not steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
