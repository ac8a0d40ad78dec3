"""The models in the object store, and which of them new jobs are pinned to."""

import re
import time
from datetime import UTC, datetime
from typing import Literal

from phonebrand.bundle import Bundle
from phonebrand.errors import ModelError
from phonebrand.learned import checksum
from phonebrand.model import Manifest, Model, parse_manifest
from phonebrand.verdict import Record
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store

FOLLOW_SECONDS = 0.5  # how often a gateway looks for a promotion


def wait_for_gateways() -> None:
    """After this, a new photo gets the model that has just been promoted."""
    time.sleep(3 * FOLLOW_SECONDS)


class Promotion(Record):
    """One entry of a log. It holds all that rolling back needs, so only the last is ever read."""

    format: Literal[1] = 1
    stack: tuple[str, ...]  # the last is served; with none, the gateway's built-in model is
    at: datetime


class Registry:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_known: tuple[str, tuple[str, ...]] = ("", ())  # an entry's name and stack

    def push(self, model: Model) -> None:
        """The manifest goes last, so a listed model is whole. Pushing again repairs one."""
        manifest = model.manifest
        for wanted in manifest.checksums.values():
            self._store.put(Place.MODEL_FILES + wanted, model.files[wanted])
        self._store.put(Place.MODELS + manifest.version, manifest.model_dump_json().encode())

    def push_built_in(self, bundle: Bundle) -> None:
        self.push(Model(bundle))
        self._store.put(Place.BUILT_IN_MODEL, bundle.version.encode())

    def pushed(self) -> dict[str, datetime]:
        """Each version and when it was last pushed, oldest first."""
        return dict(sorted(self._store.dates(Place.MODELS), key=lambda item: item[1]))

    def manifest(self, version: str) -> Manifest:
        return parse_manifest(self._stored_manifest(version), f"Model {version}")

    def model(self, version: str) -> Model:
        """With all of its files, checked."""
        return Model.read(
            self._stored_manifest(version),
            lambda _, wanted: self._store.get(Place.MODEL_FILES + wanted),
            f"Model {version}",
        )

    def file(self, wanted: str) -> bytes:
        content = self._store.get(Place.MODEL_FILES + wanted) or b""
        if checksum(content) != wanted:
            raise ModelError(f"The model file {wanted} is missing or damaged. Push it again.")
        return content

    def built_in(self) -> str | None:
        return (self._store.get(Place.BUILT_IN_MODEL) or b"").decode() or None

    def stack(self) -> tuple[str, ...]:
        """The promoted versions that have not been rolled back, oldest first."""
        return self._last()[1]

    def promoted(self) -> str | None:
        return next(reversed(self.stack()), None)

    def serving(self) -> str | None:
        return self.promoted() or self.built_in()

    def was_ever_promoted(self, version: str) -> bool:
        return any(version in self._entry(name) for name in self._store.names(Place.PROMOTIONS))

    def promote(self, version: str) -> None:
        while version != next(reversed(stack := self.stack()), None):
            self.restack(stack, (*stack, version))

    def restack(self, old: tuple[str, ...], new: tuple[str, ...]) -> bool:
        """Compare and set. False if someone else has changed the stack since it was `old`."""
        name, stack = self._last()
        entry = Promotion(stack=new, at=datetime.now(UTC)).model_dump_json().encode()
        return stack == old and self._store.create(
            f"{Place.PROMOTIONS}{int(name or 0) + 1:08}", entry
        )

    def _last(self) -> tuple[str, tuple[str, ...]]:
        if newer := list(self._store.names(Place.PROMOTIONS, after=self._last_known[0])):
            self._last_known = (newer[-1], self._entry(newer[-1]))
        return self._last_known

    def _entry(self, name: str) -> tuple[str, ...]:
        return Promotion.model_validate_json(self._store.get(Place.PROMOTIONS + name) or b"").stack

    def _stored_manifest(self, version: str) -> bytes:
        is_a_name = re.fullmatch(r"[a-z]{1,40}-[0-9a-f]{8}", version)
        if manifest := is_a_name and self._store.get(Place.MODELS + version):
            return manifest
        raise ModelError(f"The registry has no model {version}. `models list` shows its versions.")
