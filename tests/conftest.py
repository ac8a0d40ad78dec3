import os
import uuid
from contextlib import suppress
from importlib.resources import files

import pytest

from phonebrand import Model, Recognizer
from phonebrand.samples import write_samples
from phonebrand_cli.local.fleet import start_servers
from phonebrand_cli.local.supervisor import Supervisor
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.settings import Settings
from phonebrand_shared.store import Store, StoreUnavailable
from tests.support import toy
from tests.support.console import chromium
from tests.support.pictures import few_views, write_labelled
from tests.support.processes import run_here
from tests.support.seaweed import seaweed
from tests.support.stepping import Hands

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
def paper_env(tmp_path_factory):
    """VGG16 and English, the weights that every test machine can get."""
    return {
        "PHONEBRAND_PAPER_BACKBONE": "vgg16",
        "PHONEBRAND_EASYOCR_DIR": str(files("easyocr_en_models") / "models"),
        "PHONEBRAND_FEATURES_DIR": str(tmp_path_factory.mktemp("features")),
    }


@pytest.fixture(scope="session")
def paper_model(paper_env, tmp_path_factory):
    """The folder of a paper model, trained on `photos` beside it."""
    folder = tmp_path_factory.mktemp("paper")
    photos = write_labelled(folder / "photos", [1, 2])
    with few_views():
        run_here("train", photos, "--preset", "paper", "--out", folder / "model", env=paper_env)
    return folder / "model"


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Settings that name a real Redis and MinIO."""
    with Supervisor() as supervisor:
        folder = tmp_path_factory.mktemp("servers")
        settings = Settings(data_dir=folder, lease_seconds=1, audit_share=0)
        yield start_servers(supervisor, settings).settings


@pytest.fixture(scope="session")
def seaweed_servers(servers, tmp_path_factory):
    part, access = seaweed(tmp_path_factory.mktemp("seaweed"))
    settings = Settings.load(**dict(servers) | access)

    def takes_writes():
        with suppress(StoreUnavailable):
            store = Store(settings)
            store.ensure_bucket()
            store.put("ready", b"yes")
            return True

    with Supervisor() as supervisor:
        supervisor.start([part], takes_writes)
        yield settings


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A group stays in one process, so that no slow fixture is made twice."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group_of(item)))


def _group_of(item):
    if "paper_env" in item.fixturenames or "trays" in item.fixturenames:
        return "paper-and-detector"
    if item.path.name == "test_training.py":
        return "training"  # for whichever process is free first
    is_on_toys = any(hasattr(item.module, name) for name in ("toy", "painted", "faults"))
    is_light = item.path.parent.name == "unit" or item.path.name == "test_store.py"
    return "plumbing" if is_on_toys or is_light else "default-preset"


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("storage"):
        stores = {"minio": "servers", "seaweedfs": "seaweed_servers"}
        metafunc.parametrize("fleet", stores.values(), indirect=True, ids=stores)


@pytest.fixture
def hands(fleet):
    return Hands(fleet)


@pytest.fixture
def fleet(request):
    """An empty Redis, and a bucket that holds only the toy model."""
    servers = request.getfixturevalue(getattr(request, "param", "servers"))
    fleet = Fleet(servers.model_copy(update={"s3_bucket": f"test-{uuid.uuid4().hex}"}))
    fleet.redis.flushall()
    fleet.prepare()
    fleet.registry.push(Model(toy.BUNDLE))
    return fleet
