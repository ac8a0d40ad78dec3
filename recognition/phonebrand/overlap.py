"""Runs work on threads, ahead of the code that waits for it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def cores() -> int:
    """Those that this process may use."""
    return os.process_cpu_count() or 1


def overlapped[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """As `map`, with that many items in hand at a time."""
    with ThreadPoolExecutor(threads) as pool:
        started = (pool.submit(work, item) for item in items)
        yield from map(Future.result, ahead(started, threads))


def ahead[Item](items: Iterable[Item], count: int) -> Iterator[Item]:
    """Draws `count` items before it gives the first, so that lazy work starts early."""
    drawn: deque[Item] = deque()
    for item in items:
        drawn.append(item)
        if len(drawn) >= count:
            yield drawn.popleft()
    while drawn:
        yield drawn.popleft()
