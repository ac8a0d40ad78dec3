"""The objects that several commands make from the settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from phonebrand.errors import PhonebrandError
from phonebrand_shared.settings import Settings

if TYPE_CHECKING:
    from phonebrand import Model, Recognizer
    from phonebrand.stage import Resources
    from phonebrand_shared.client import Client
    from phonebrand_shared.fleet import Fleet
    from phonebrand_shared.store import Store


def recognizer(model: Model | Path | None) -> Recognizer:
    from phonebrand import Recognizer

    settings = Settings.load()
    return Recognizer(model, brands_file=settings.brands_file, resources=resources(settings))


@contextmanager
def client(patience: float = 60) -> Iterator[Client]:
    """Fails at once if there is no gateway, since that is more often a wrong address."""
    from phonebrand_shared.client import Client

    with Client(patience=patience) as connected:
        connected.ping()
        yield connected


def resources(settings: Settings) -> Resources:
    from phonebrand.stage import Resources

    return Resources(settings.weights_dir, settings.device, settings.easyocr_dir)


def store(data_dir: Path | None) -> Store:
    """The one that the settings name, or else that of the `up` which runs from `data_dir`."""
    from phonebrand_cli.local.servers import with_running_servers
    from phonebrand_shared.store import Store

    found = Store(with_running_servers(Settings.load(data_dir=data_dir)))
    found.ensure_bucket()
    return found


@contextmanager
def fleet(data_dir: Path | None) -> Iterator[Fleet]:
    """As `store`, with its Redis."""
    from redis import RedisError

    from phonebrand_cli.local.servers import with_running_servers
    from phonebrand_shared.fleet import Fleet

    found = Fleet(with_running_servers(Settings.load(data_dir=data_dir)))
    found.prepare()
    try:
        yield found
    except RedisError as error:
        raise PhonebrandError(f"Redis cannot be used: {error}") from None
