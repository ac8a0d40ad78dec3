"""Brings up the servers, the gateway and the workers."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from phonebrand.errors import PhonebrandError
from phonebrand.presets import default_bundle
from phonebrand_cli.local.servers import missing_servers, write_secret
from phonebrand_cli.local.supervisor import Part, Supervisor
from phonebrand_cli.ports import free_port
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.keys import Keys
from phonebrand_shared.settings import Settings

_SERVER_START_SECONDS = 20
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_DIALLED_AS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class RunningFleet:
    url: str
    key_file: Path


@contextmanager
def running_fleet(settings: Settings, *, single_worker: bool) -> Iterator[RunningFleet]:
    """Ready on entry, and gone on exit. SIGTERM raises KeyboardInterrupt, as Ctrl-C does."""
    stages = default_bundle(settings.brands_file).stages
    data_dir = settings.data_dir.expanduser().resolve()
    with _sole_use(data_dir), Supervisor() as supervisor, _interruptible():
        port = free_port(settings.host, settings.port)
        settings = settings.model_copy(update={"port": port, "data_dir": data_dir})
        fleet = start_servers(supervisor, settings)
        key_file = data_dir / "api-key"
        _ensure_admin_key(Keys(fleet.store), key_file)

        workers = [stages] if single_worker else [[stage] for stage in stages]
        commands = [["gateway"], *(["worker", *served] for served in workers)]
        host = _DIALLED_AS.get(settings.host, settings.host)
        url = str(httpx.URL(scheme="http", host=host, port=port))
        with httpx.Client(base_url=url, trust_env=False) as gateway:
            supervisor.start(_own_parts(commands, fleet.settings), lambda: _is_ready(gateway))
        supervisor.keep_alive()
        yield RunningFleet(url, key_file)


def start_servers(supervisor: Supervisor, settings: Settings) -> Fleet:
    """Start whichever of Redis and MinIO the settings do not name, and connect to both."""
    servers, settings = missing_servers(settings)
    fleet = Fleet(settings)
    deadline = time.monotonic() + _SERVER_START_SECONDS * len(servers)

    def both_answer() -> bool:
        try:
            fleet.prepare()
        except PhonebrandError:
            if time.monotonic() > deadline:
                raise
            return False
        return True

    supervisor.start(servers, both_answer)
    return fleet


def _own_parts(commands: list[list[str]], settings: Settings) -> list[Part]:
    metrics = settings.data_dir / "metrics"  # shared, so that the gateway shows every part's
    shutil.rmtree(metrics, ignore_errors=True)
    metrics.mkdir()
    environment = os.environ | settings.environment() | {"PROMETHEUS_MULTIPROC_DIR": str(metrics)}
    python = [sys.executable, "-P", "-m", "phonebrand_cli"]
    return [Part(" ".join(command), python + command, environment) for command in commands]


def _ensure_admin_key(keys: Keys, file: Path) -> None:
    if not (file.exists() and keys.verify(file.read_text().strip())):
        write_secret(file, keys.create("admin", "admin"))


def _is_ready(gateway: httpx.Client) -> bool:
    try:
        return gateway.get("/readyz").is_success
    except httpx.TransportError:
        return False


@contextmanager
def _sole_use(data_dir: Path) -> Iterator[None]:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(data_dir / "lock").acquire(blocking=False)
    except Timeout:
        raise PhonebrandError(f"Another fleet is running from {data_dir}.") from None
    except OSError as error:
        raise PhonebrandError(f"Cannot use {data_dir}: {error.strerror}.") from None
    with lock:
        yield


@contextmanager
def _interruptible() -> Iterator[None]:
    """The first signal interrupts the block. None interrupts the stopping that follows it."""

    def ignore_signals() -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: None)

    def interrupt(*_: object) -> None:
        ignore_signals()
        raise KeyboardInterrupt

    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        ignore_signals()
