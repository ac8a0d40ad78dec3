"""The kiosk's agent: submits each photo that appears in a folder, once it is whole, and once."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Generator
from concurrent import futures
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from phonebrand.errors import PhonebrandError, PhotoError
from phonebrand.files import display_name, read_photo, search_folder
from phonebrand.photo import decode
from phonebrand.verdict import Failure, Result
from phonebrand_cli.submission import UPLOADS_AT_ONCE, uploading
from phonebrand_shared.client import Client, GatewayError
from phonebrand_shared.job import id_from

STEADY_SECONDS = 1  # a file must stay unchanged for this long
STALLED_SECONDS = 30  # and for this long if it does not decode, since its writer may have paused
_SCAN_SECONDS = 0.25


@dataclass
class _Sighting:
    stamp: tuple[int, int]  # the time of modification, and the size
    due: float
    has_had_its_wait: bool = False


class Watcher:
    """The journal only saves uploads. What rules out a second job is the idempotency key."""

    def __init__(
        self, client: Client, folder: Path, journals: Path, *, wait: bool, reference: str | None
    ) -> None:
        self._client, self._folder, self._wait, self._reference = client, folder, wait, reference
        self._journal_file = journals / f"{id_from(str(folder.resolve()))}.sqlite"
        self._handled: dict[Path, tuple[int, int]] = {}
        self._sightings: dict[Path, _Sighting] = {}
        self._is_stopping = False

    def results(self) -> Generator[Result]:
        with closing(self._open_journal()) as journal, uploading(self._client) as threads:
            try:
                yield from self._watch(journal, threads)
            finally:
                self._is_stopping = True

    def _watch(self, journal: sqlite3.Connection, threads: futures.Executor) -> Generator[Result]:
        sending: dict[futures.Future[Result | None], tuple[Path, _Sighting]] = {}
        next_scan = 0.0
        while True:
            if (started := time.monotonic()) >= next_scan:
                self._scan(journal)
                next_scan = started + max(_SCAN_SECONDS, 5 * (time.monotonic() - started))
            busy = {path for path, _ in sending.values()}
            for path, sighting in self._due(busy)[: UPLOADS_AT_ONCE - len(sending)]:
                sending[threads.submit(self._send, path, sighting)] = (path, sighting)
            if not sending:
                time.sleep(_SCAN_SECONDS)
            for sent in futures.wait(sending, _SCAN_SECONDS, futures.FIRST_COMPLETED).done:
                path, sighting = sending.pop(sent)
                if result := sent.result():
                    yield result.model_copy(update={"file": display_name(path)})
                    self._note(journal, path, sighting.stamp)

    def _open_journal(self) -> sqlite3.Connection:
        try:
            self._journal_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            journal = sqlite3.connect(self._journal_file, isolation_level=None)
            journal.execute("CREATE TABLE IF NOT EXISTS sent (name PRIMARY KEY, modified, size)")
            for name, modified, size in journal.execute("SELECT * FROM sent"):
                self._handled[self._folder / os.fsdecode(name)] = (modified, size)
        except (OSError, sqlite3.Error) as error:
            raise PhonebrandError(f"Cannot use {self._journal_file}: {error}") from None
        return journal

    def _scan(self, journal: sqlite3.Connection) -> None:
        stamps = {path: stamp for path in search_folder(self._folder) if (stamp := _stamp(path))}
        if stamps:  # an empty folder may be a mount that is away
            for gone in self._handled.keys() - stamps.keys():
                journal.execute("DELETE FROM sent WHERE name = ?", [self._name(gone)])
                del self._handled[gone]
        earlier, due = self._sightings, time.monotonic() + STEADY_SECONDS
        self._sightings = {
            path: known
            if (known := earlier.get(path)) and known.stamp == stamp
            else _Sighting(stamp, due)
            for path, stamp in stamps.items()
            if self._handled.get(path) != stamp
        }

    def _due(self, busy: set[Path]) -> list[tuple[Path, _Sighting]]:
        """Newest first: after an outage, that is the one whose owner is at the kiosk."""
        now = time.monotonic()
        due = (item for item in self._sightings.items() if item[1].due <= now)
        return sorted(
            (item for item in due if item[0] not in busy), key=lambda i: i[1].stamp, reverse=True
        )

    def _send(self, path: Path, sighting: _Sighting) -> Result | None:
        """None if the file is not ready after all."""
        try:
            content = read_photo(path)
            if _stamp(path) != sighting.stamp:
                sighting.due = time.monotonic() + STEADY_SECONDS
                return None
            if not sighting.has_had_its_wait:
                decode(content)
            key = id_from(self._name(path).hex(), hashlib.sha256(content).hexdigest())
            job = self._client.submit(
                content, file=path.name, reference=self._reference, idempotency_key=key
            )
            while self._wait and not job.is_finished and not self._is_stopping:
                job = self._client.get(job.id, wait=2)
            return job
        except PhotoError as error:
            if sighting.has_had_its_wait:
                return Result(error=Failure.of(error))
        except GatewayError as error:
            if error.code == "job_erased":
                return Result(error=Failure(code=error.code, message=str(error)))
            if error.status != 500:
                raise
        sighting.due, sighting.has_had_its_wait = time.monotonic() + STALLED_SECONDS, True
        return None

    def _note(self, journal: sqlite3.Connection, path: Path, stamp: tuple[int, int]) -> None:
        journal.execute("REPLACE INTO sent VALUES (?, ?, ?)", [self._name(path), *stamp])
        self._handled[path] = stamp
        self._sightings.pop(path, None)

    def _name(self, path: Path) -> bytes:
        return os.fsencode(path.relative_to(self._folder))


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None
