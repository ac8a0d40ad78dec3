"""A detector's network as plain data, and the one file that holds it with its weights."""

from typing import Self

import numpy as np

from phonebrand.detector.anchors import Anchors
from phonebrand.detector.framing import Framing
from phonebrand.learned import Arrays, prefixed, under
from phonebrand.verdict import Record


class Design(Record):
    classes: tuple[str, ...]
    framing: Framing
    anchors: Anchors

    def beside(self, weights: Arrays) -> Arrays:
        described = np.frombuffer(self.model_dump_json().encode(), np.uint8)
        return {"design": described} | prefixed("weights", weights)

    @classmethod
    def and_weights(cls, arrays: Arrays) -> tuple[Self, Arrays]:
        return cls.model_validate_json(arrays["design"].tobytes()), under("weights", arrays)
