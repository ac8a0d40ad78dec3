"""A preset with no networks, which misbehaves on cue. Run as a module, it is a worker."""

import hashlib
import io
import logging
import os
import random
import signal
import sys
import time
import types
import uuid
from datetime import UTC, datetime

from PIL import Image

from phonebrand.bundle import Step
from phonebrand.presets import default_bundle
from phonebrand.verdict import Verdict
from phonebrand_shared.job import Job
from phonebrand_shared.settings import Settings
from phonebrand_workers.worker import Worker

PLAIN, CRASHES, HANGS, RAISES, SLOW, DAWDLES = range(6)  # a photo's grey level

BUNDLE = default_bundle().having(
    preset="toy", route=(Step(stage="embed", model="toy"), Step(stage="fuse", model="toy"))
)


def verdict(brand="apple", decision="accept"):
    return Verdict(
        brand=brand,
        confidence=random.uniform(0.9, 1),  # so that a second result differs from the first
        decision=decision,
        reason=None,
        candidates=[],
        text=None,
        model=BUNDLE.version,
    )


def photo(cue=PLAIN, kind="PNG"):
    file = io.BytesIO()
    Image.new("L", (8, 8), cue).save(file, kind)
    return file.getvalue()


def job(content=None, **fields):
    defaults = {
        "id": uuid.uuid4().hex,
        "kiosk": "k1",
        "lane": "live",
        "thorough": False,
        "model": BUNDLE.version,
        "sha256": hashlib.sha256(content or photo()).hexdigest(),
        "created_at": datetime.now(UTC),
    }
    return Job(**defaults | fields)


def accept(fleet, content=None, **fields):
    content = content or photo()
    return fleet.accept(job(content, **fields), io.BytesIO(content), may_repeat="id" in fields)


class Embed:
    needs_pixels = True

    def __init__(self, *_):
        pass

    def __call__(self, states):
        cues = {int(state.pixels[0, 0, 0]) for state in states}
        if CRASHES in cues:
            os.kill(os.getpid(), signal.SIGKILL)
        if RAISES in cues:
            raise ValueError("on cue")
        time.sleep(max({HANGS: 600, SLOW: 3, DAWDLES: 0.05}.get(cue, 0) for cue in cues or [PLAIN]))
        return list(states)


class Fuse(Embed):
    needs_pixels = False

    def __call__(self, states):
        return [state.having(verdict=verdict()) for state in states]


sys.modules["phonebrand.embed.toy"] = types.SimpleNamespace(Model=Embed)
sys.modules["phonebrand.fuse.toy"] = types.SimpleNamespace(Model=Fuse)

if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s")
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    sys.exit(Worker(Settings(), BUNDLE, BUNDLE.stages).serve())
