"""Starts processes, restarts those that die, and leaves none behind."""

import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from celery.platforms import set_pdeathsig

from phonebrand.errors import PhonebrandError

_STOP_SECONDS = 8
_STEADY_SECONDS = 10  # a part that dies sooner than this waits longer each time
_LONGEST_DELAY = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    name: str
    command: list[str]
    environment: dict[str, str]
    folder: Path | None = None
    log_file: Path | None = None  # standard error otherwise


class _Process:
    def __init__(self, part: Part) -> None:
        self.part = part
        self._delay = 0.0
        self._restart_at: float | None = None
        self._spawn()

    def revive(self) -> None:
        if self.popen.poll() is None:
            return
        now = time.monotonic()
        if self._restart_at is None:
            self.kill()  # its children
            was_steady = now - self._started > _STEADY_SECONDS
            self._delay = 0 if was_steady else min(2 * self._delay + 0.25, _LONGEST_DELAY)
            self._restart_at = now + self._delay
            log.warning("%s ended with status %s; restarting", self.part.name, self.popen.poll())
        if now >= self._restart_at:
            self._restart_at = None
            self._spawn()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()

    def _spawn(self) -> None:
        part, self._started = self.part, time.monotonic()
        with part.log_file.open("ab") if part.log_file else nullcontext() as log_file:
            self.popen = subprocess.Popen(
                part.command,
                env=part.environment,
                cwd=part.folder,
                stdin=subprocess.DEVNULL,
                stdout=log_file or subprocess.DEVNULL,
                stderr=log_file,
                start_new_session=True,  # Ctrl-C reaches us alone, and we stop the parts in order
                preexec_fn=lambda: set_pdeathsig("SIGKILL"),  # for when we are killed ourselves
            )


class Supervisor:
    """Parts start in groups, and the groups stop in the reverse order."""

    def __init__(self) -> None:
        self._groups: list[list[_Process]] = []
        self._lock = threading.Lock()
        self._is_watching = False
        self._is_spawning = False
        self._is_interrupted = False

    def __enter__(self) -> Self:
        return self

    def start(self, parts: Iterable[Part], is_ready: Callable[[], bool]) -> None:
        """Return once `is_ready`. A part that gives up before then is an error."""
        with self._uninterrupted():
            group: list[_Process] = []
            self._groups.append(group)
            group.extend(map(_Process, parts))
        while not is_ready():
            for process in self._processes():
                if (process.popen.poll() or 0) > 0:
                    where = process.part.log_file or "the lines above"
                    raise PhonebrandError(f"{process.part.name} could not start; see {where}.")
                if process.popen.returncode is not None:
                    with self._uninterrupted():
                        process.revive()
            time.sleep(0.1)

    def interrupt(self, *_: object) -> None:
        """A signal handler that raises KeyboardInterrupt, but never in the middle of a fork."""
        self._is_interrupted = True
        if not self._is_spawning:
            raise KeyboardInterrupt

    def keep_alive(self) -> None:
        def watch() -> None:
            # This thread never ends: Linux would signal its parts as if we had died.
            while True:
                with self._lock:
                    for process in self._processes():
                        try:
                            process.revive()
                        except OSError as error:
                            log.warning("%s cannot restart: %s", process.part.name, error)
                time.sleep(0.1)

        self._is_watching = True
        threading.Thread(target=watch, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            groups, self._groups = self._groups, []
        for group in reversed(groups):
            for process in group:
                process.popen.terminate()
            # Before the fleet was ready there is no work in hand, only a download to break off.
            deadline = time.monotonic() + (_STOP_SECONDS if self._is_watching else 1)
            for process in group:
                with suppress(subprocess.TimeoutExpired):
                    process.popen.wait(max(0, deadline - time.monotonic()))
                process.kill()

    @contextmanager
    def _uninterrupted(self) -> Iterator[None]:
        """An exception there would be dropped by Python, or lose track of the new process."""
        self._is_spawning = True
        try:
            yield
        finally:
            self._is_spawning = False
        if self._is_interrupted:
            raise KeyboardInterrupt

    def _processes(self) -> list[_Process]:
        return [process for group in self._groups for process in group]
