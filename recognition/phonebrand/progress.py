"""How long work tells its caller where it has got to."""

from collections.abc import Iterable, Sequence
from typing import Protocol


class Track(Protocol):
    def __call__[T](self, items: Sequence[T], description: str) -> Iterable[T]: ...


def silently[T](items: Sequence[T], description: str) -> Iterable[T]:
    return items
