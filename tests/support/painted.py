"""A toy preset that reads its verdict from a photo's colour. Run as a module, it is a worker."""

import itertools
import sys
import types

from PIL import Image

from phonebrand.bundle import Step
from phonebrand.verdict import Candidate, Text
from phonebrand_shared.settings import Settings
from phonebrand_workers.previews import Previewer
from phonebrand_workers.worker import Worker
from tests.support import toy
from tests.support.pictures import encoded

BRANDS = ("nokia", "oppo", "sony")
DECISIONS = ("accept", "review", "retake")
MARKUP = "<img src=x onerror=alert(1)><b>bold"  # which it reads on every phone

BUNDLE = toy.BUNDLE.having(
    route=(Step(stage="embed", model="toy"), Step(stage="fuse", model="paint"))
)
BIASED = BUNDLE.having(taught=("oppo",))  # takes every nokia for an oppo

_serials = itertools.count()


def photo(brand="nokia", decision="accept"):
    """Another file each time."""
    picture = Image.new("RGB", (60, 80), (100, BRANDS.index(brand), DECISIONS.index(decision)))
    picture.putpixel((1, 0), (0, *divmod(next(_serials), 256)))
    return encoded(picture, "PNG")


class Fuse:
    needs_pixels = True

    def __init__(self, step, bundle, resources):
        self._bundle = bundle

    def __call__(self, states):
        return [state.having(verdict=self._verdict(*state.pixels[0, 0, 1:])) for state in states]

    def _verdict(self, brand, decision):
        brand, decision = BRANDS[brand % 3], DECISIONS[decision % 3]
        if brand == "nokia" and self._bundle.taught:
            brand = "oppo"
        ranked = zip(sorted(BRANDS, key=brand.__ne__), (0.7, 0.2, 0.1), strict=True)
        box = [(10, 50), (50, 50), (50, 60), (10, 60)]
        return toy.verdict(None if decision == "retake" else brand, decision).model_copy(
            update={
                "reason": {"review": "low_confidence", "retake": "too_blurred"}.get(decision),
                "candidates": [Candidate(brand=key, probability=share) for key, share in ranked],
                "text": [Text(text=MARKUP, confidence=1, brand=None, box=box)],
                "model": self._bundle.version,
            }
        )


sys.modules["phonebrand.fuse.paint"] = types.SimpleNamespace(Model=Fuse)

if __name__ == "__main__":
    Previewer._censor = staticmethod(lambda pixels, _: pixels)
    sys.exit(Worker(Settings(), BUNDLE, [*BUNDLE.stages, "read"]).serve())
