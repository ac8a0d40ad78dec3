"""Brings up the servers, the gateway and the workers."""

import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from phonebrand.bundle import STAGES, Bundle
from phonebrand.errors import PhonebrandError
from phonebrand.extras import require_paper
from phonebrand.model import Model
from phonebrand_cli.disk import require_room, scratch_folder
from phonebrand_cli.local.servers import SCRATCH, missing_servers, write_secret
from phonebrand_cli.local.supervisor import Part, Supervisor
from phonebrand_cli.logs import LogFormat
from phonebrand_cli.ports import free_port
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.keys import Keys
from phonebrand_shared.settings import Settings
from phonebrand_shared.store import Store

_KEY_FILE = "api-key"
_SERVER_START_SECONDS = 20
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_DIALLED_AS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class RunningFleet:
    url: str
    key_file: Path
    model: str


@contextmanager
def running_fleet(
    settings: Settings,
    *,
    single_worker: bool,
    model_dir: Path | None = None,
    log: LogFormat = "text",
) -> Iterator[RunningFleet]:
    """Ready on entry, and gone on exit. SIGTERM raises KeyboardInterrupt, as Ctrl-C does."""
    model = Model.named(model_dir, settings.brands_file)
    if model.bundle.preset == "paper":
        require_paper()
    with _sole_use(settings.data_dir), Supervisor() as supervisor, _interruptible(supervisor):
        port = free_port(settings.host, settings.port)
        settings = settings.model_copy(update={"port": port})
        fleet = start_servers(supervisor, settings)
        keys, key_file = Keys(fleet.store), settings.data_dir / _KEY_FILE
        _ensure_admin_key(keys, key_file)

        workers = [STAGES] if single_worker else _per_stage(model.bundle)
        commands = [["gateway"], *(["worker", *served] for served in workers)]
        host = _DIALLED_AS.get(settings.host, settings.host)
        url = str(httpx.URL(scheme="http", host=host, port=port))
        with (
            _promoting(model, fleet) if model_dir else nullcontext(),
            httpx.Client(base_url=url, trust_env=False) as gateway,
        ):
            supervisor.start(_own_parts(commands, fleet.settings, log), lambda: _is_ready(gateway))
        supervisor.keep_alive()
        yield RunningFleet(url, key_file, fleet.serving(model.bundle).version)


@contextmanager
def temporary_fleet(
    settings: Settings, *, single_worker: bool, model_dir: Path | None = None
) -> Iterator[RunningFleet]:
    """A fleet on any free port, which leaves no data folder, and no key in a named store."""
    if model_dir and settings.s3_url:
        raise PhonebrandError(
            "That would promote the model in the store that PHONEBRAND_S3_URL names. Unset it."
        )
    with scratch_folder() as folder:
        settings = settings.model_copy(update={"data_dir": Path(folder), "port": 0})
        try:
            with running_fleet(settings, single_worker=single_worker, model_dir=model_dir) as fleet:
                yield fleet
        finally:
            if settings.s3_url and (key_file := Path(folder, _KEY_FILE)).exists():
                keys = Keys(Store(settings))
                if key := keys.verify(key_file.read_text()):
                    keys.revoke(key.id)


def _per_stage(bundle: Bundle) -> list[tuple[str, ...]]:
    """`locate` gets a process only if this model needs it. For later ones, `detect`'s serves it."""
    if "locate" in bundle.stages:
        return [(stage,) for stage in STAGES]
    others = (stage for stage in STAGES if stage != "locate")
    return [(stage, "locate") if stage == "detect" else (stage,) for stage in others]


def start_servers(supervisor: Supervisor, settings: Settings) -> Fleet:
    """Start whichever of Redis and MinIO the settings do not name, and connect to both."""
    if settings.s3_url:
        Store(settings).ensure_bucket()  # it is not starting, so there is nothing to wait for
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


@contextmanager
def _promoting(model: Model, fleet: Fleet) -> Iterator[None]:
    """Undone if the fleet does not start with it, or else the next start would fail too."""
    registry, before = fleet.registry, fleet.registry.stack()
    registry.push(model)
    fleet.trials.hold(model.bundle)  # a named store may have workers elsewhere
    registry.promote(model.bundle.version)
    try:
        yield
    except BaseException:
        registry.restack((*before, model.bundle.version), before)
        raise


def _own_parts(commands: list[list[str]], settings: Settings, log: LogFormat) -> list[Part]:
    # One metrics folder for all, so that the gateway shows every part's.
    scratch = dict.fromkeys(
        ("PROMETHEUS_MULTIPROC_DIR", "TMPDIR"), str(settings.data_dir / SCRATCH)
    )
    environment = os.environ | settings.environment() | scratch
    python = [sys.executable, "-P", "-m", "phonebrand_cli"]
    return [
        Part(" ".join(command), [*python, *command, "--log", log], environment)
        for command in commands
    ]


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
        require_room(data_dir)
        lock = FileLock(data_dir / "lock").acquire(blocking=False)
    except Timeout:
        raise PhonebrandError(f"Another fleet is running from {data_dir}.") from None
    except OSError as error:
        raise PhonebrandError(f"Cannot use {data_dir}: {error.strerror}.") from None
    with lock:
        scratch = data_dir / SCRATCH
        shutil.rmtree(scratch, ignore_errors=True)  # a killed fleet's
        scratch.mkdir(mode=0o700)
        try:
            yield
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _interruptible(supervisor: Supervisor) -> Iterator[None]:
    """A signal interrupts the block, but not the stopping that follows it."""
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, supervisor.interrupt)
    try:
        yield
    finally:
        for number in _STOP_SIGNALS:
            signal.signal(number, lambda *_: None)
