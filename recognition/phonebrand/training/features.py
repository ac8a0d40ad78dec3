"""Runs the networks on training photos, and keeps what they find for the next training."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import platformdirs

from phonebrand.bundle import Bundle, Step
from phonebrand.learned import Arrays, pack, unpack
from phonebrand.stage import Resources, load_stage
from phonebrand.state import Floats, PhotoState
from phonebrand.training.dataset import Sample
from phonebrand.training.views import View, views_of
from phonebrand.weights import make_once

_LETTERING = {"boxes", "characters", "readings"}
_FORMAT = 2  # raise it with any change to what a network is shown, or to the views


class Features:
    """A network is loaded only when a photo is not in the cache."""

    def __init__(
        self, bundle: Bundle, resources: Resources, folder: str | os.PathLike[str] | None, seed: int
    ) -> None:
        default = platformdirs.user_cache_path("phonebrand") / "features"
        self.resources = resources
        self.stage = cache(lambda step: load_stage(step, bundle, resources))
        self._bundle = bundle
        self._folder = Path(folder).expanduser() if folder else default
        self._seed = seed

    def lettering(self, sample: Sample) -> PhotoState:
        """The photo's state after `detect` and `read`, without its pixels."""
        detect, read = self._bundle.step("detect"), self._bundle.step("read")

        def run() -> Arrays:
            [state] = self.stage(read)(self.stage(detect)([sample.start()]))
            fields = state.model_dump_json(include=_LETTERING)
            return {"state": np.frombuffer(fields.encode(), np.uint8)}

        words = [[key, brand.words, brand.parent] for key, brand in self._bundle.catalogue.items()]
        found = json.loads(self.cached(sample, [detect, read, words], run)["state"].tobytes())
        lettering = {field: found[field] for field in _LETTERING}
        return PhotoState.model_validate(sample.start().model_dump() | lettering)

    def of_views(
        self, sample: Sample, key: object, embed: Callable[[list[View]], list[Floats]]
    ) -> Floats:
        """A row for each of the twelve views. `key` is all that `embed` depends on."""

        def run() -> Arrays:
            return {"rows": np.stack(embed(list(self.views(sample))))}

        return self.cached(sample, [key, self._seed], run)["rows"]

    def views(self, sample: Sample) -> Iterator[View]:
        random = np.random.default_rng([self._seed, int(sample.digest, 16)])
        return views_of(sample.start().pixels, random)

    def cached(self, sample: Sample, key: object, run: Callable[[], Arrays]) -> Arrays:
        described = json.dumps([_FORMAT, version("phonebrand"), key], default=Step.model_dump)
        folder = self._folder / hashlib.sha256(described.encode()).hexdigest()[:16]
        file = make_once(folder / sample.digest, lambda draft: draft.write_bytes(pack(run())))
        return unpack(file.read_bytes())
