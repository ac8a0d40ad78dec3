"""The stages that a worker has loaded, for each model version that its jobs are pinned to."""

import logging
import threading
from collections import Counter
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor

from cachetools import LRUCache

from phonebrand.bundle import Bundle
from phonebrand.errors import ModelError
from phonebrand.stage import Resources, Stage, load_stage
from phonebrand_shared.connection import OUTAGES
from phonebrand_shared.fleet import unavailable_model

_PATIENCE_SECONDS = 2
_MOST_FAILURES = 3
_MOST_VERSIONS = 4

log = logging.getLogger(__name__)


class _StillLoading(ModelError):
    pass


class Models:
    def __init__(self, stages: Collection[str], resources: Resources) -> None:
        self.served = stages
        self._resources = resources
        self._loader = ThreadPoolExecutor(max_workers=1)
        self._versions: LRUCache[str, Future[dict[int, Stage]]] = LRUCache(_MOST_VERSIONS)
        self._lock = threading.Lock()
        self._failures: Counter[str] = Counter()

    def load(self, bundle: Bundle, patience: float | None = None) -> dict[int, Stage]:
        """The served stages by their place on the route."""
        with self._lock:
            if bundle.version not in self._versions:
                self._versions[bundle.version] = self._loader.submit(self._load, bundle)
            loading = self._versions[bundle.version]
        try:
            failure = loading.exception(patience)
        except TimeoutError:
            raise _StillLoading(f"Model {bundle.version} is still loading.") from None
        if failure:
            with self._lock:
                self._versions.pop(bundle.version, None)
            if isinstance(failure, OUTAGES):  # the model's files come from the store
                raise failure
            self._failures[bundle.version] += 1
            raise ModelError(str(failure)) from failure
        del self._failures[bundle.version]
        return loading.result()

    def stage(self, bundle: Bundle, cursor: int) -> Stage:
        """A new version loads in the background, where its time cannot count against a photo.

        `ModelError` means later. `PhotoError` means that it keeps failing, and jobs must not wait.
        """
        try:
            return self.load(bundle, _PATIENCE_SECONDS)[cursor]
        except ModelError as error:
            if isinstance(error, _StillLoading) or self._failures[bundle.version] < _MOST_FAILURES:
                raise
            log.error("Model %s does not load: %s", bundle.version, error)
            raise unavailable_model(bundle.version) from error

    def _load(self, bundle: Bundle) -> dict[int, Stage]:
        return {
            cursor: load_stage(step, bundle, self._resources)
            for cursor, step in enumerate(bundle.route)
            if step.stage in self.served
        }
