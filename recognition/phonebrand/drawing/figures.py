"""Saves plots."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from phonebrand.drawing.places import writing


def save_figures(figures: Iterable[tuple[str, Figure]], folder: Path) -> None:
    """`figures` is lazy, since a figure's text is set up as it is made."""
    with _literal_text():
        for name, figure in figures:
            with writing(folder / f"{name}.png") as target:
                figure.savefig(target, dpi=110)


@contextmanager
def _literal_text() -> Iterator[None]:
    """Names stay text, even with a `$` in them, and the font need not have all their characters."""
    with (
        matplotlib.rc_context({"text.parse_math": False}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        yield
