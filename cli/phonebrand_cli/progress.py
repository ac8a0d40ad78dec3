"""Progress and warnings of long work, on standard error."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from phonebrand.progress import Track
from phonebrand_cli.output import printable


class _Warnings(logging.Handler):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console

    def emit(self, record: logging.LogRecord) -> None:
        self._console.print(Text(f"warning: {printable(record.getMessage())}", "yellow"))


@contextmanager
def progress() -> Iterator[Track]:
    """Bars on a terminal. In a log, a line as each part of the work starts."""
    console = Console(stderr=True, soft_wrap=True)
    logging.basicConfig(handlers=[_Warnings(console)], force=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, redirect_stdout=False, disable=not console.is_terminal
    ) as bars:

        def track[T](items: Sequence[T], description: str) -> Iterable[T]:
            if not console.is_terminal:
                console.print(f"{description} ({len(items)})", highlight=False)
            return bars.track(items, description=description)

        yield track
