"""How long work tells its caller where it has got to."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Track(Protocol):
    def __call__(self, items: Sequence[T], description: str) -> Iterable[T]: ...


def silently(items: Sequence[T], description: str) -> Iterable[T]:
    return items
