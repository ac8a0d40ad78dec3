import os
import uuid

import pytest

from phonebrand import Recognizer
from phonebrand.samples import write_samples
from phonebrand_cli.local.fleet import start_servers
from phonebrand_cli.local.supervisor import Supervisor
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.settings import Settings
from tests.support import toy

# A developer's own settings must not point the tests at a real fleet.
for name in [name for name in os.environ if name.startswith("PHONEBRAND_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """Drawn phones, each file named for its brand."""
    return write_samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Settings that name a real Redis and MinIO."""
    with Supervisor() as supervisor:
        settings = Settings(data_dir=tmp_path_factory.mktemp("servers"), lease_seconds=1)
        yield start_servers(supervisor, settings).settings


@pytest.fixture
def fleet(servers):
    """An empty Redis, and a bucket that holds only the toy model."""
    fleet = Fleet(servers.model_copy(update={"s3_bucket": f"test-{uuid.uuid4().hex}"}))
    fleet.redis.flushall()
    fleet.prepare()
    fleet.archive.put_bundle(toy.BUNDLE)
    return fleet
