"""The leases of one worker: renewed while it works, and handed back if it cannot finish."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from phonebrand.errors import ModelError
from phonebrand_shared.connection import OUTAGES
from phonebrand_shared.ledger.jobs import Claim, Ledger, Ticket

PASSING = (*OUTAGES, ModelError)


class Leases:
    def __init__(self, ledger: Ledger, seconds: float) -> None:
        self._ledger = ledger
        self._seconds = seconds
        self._held: list[str] = []
        self._abandoned: deque[tuple[list[str], int]] = deque()

    @contextmanager
    def hold(self, ids: Sequence[str], cursor: int, fill_to: int) -> Iterator[list[Claim]]:
        """Claim the jobs. If the block raises one of `PASSING`, that is not the photos' fault."""
        claims = self._ledger.claim(ids, cursor, self._seconds, fill_to)
        self._held = [claim.job.id for claim in claims]
        try:
            yield claims
        except PASSING:
            self._abandoned.append((self._held, cursor))  # Redis may be what is away
            raise
        finally:
            self._held = []

    def put_back(self, ids: Sequence[str], cursor: int) -> list[Ticket]:
        """From then on they may be another worker's, so we neither renew nor release them."""
        tickets = self._ledger.put_back(ids, cursor)
        self._held = [job_id for job_id in self._held if job_id not in ids]
        return tickets

    def tend(self) -> None:
        while self._abandoned:
            self._ledger.release(*self._abandoned[0])
            self._abandoned.popleft()
        if held := self._held:
            self._ledger.renew(held, self._seconds)
