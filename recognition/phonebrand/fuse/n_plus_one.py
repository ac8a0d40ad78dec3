"""The paper's rule: a softmax over the OCR score and the forests' n probabilities."""

import math
from collections import Counter

import numpy as np

from phonebrand.arithmetic import softmax
from phonebrand.bundle import Bundle, Step
from phonebrand.fuse.decision import Fusion
from phonebrand.stage import Resources

_OCR = ""  # the entry that is no brand's
_LEAST_PROBABILITY = 0.01


class Model(Fusion):
    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        super().__init__(step, bundle, resources)
        self._calibration = resources.learned(step)["calibration"]

    def combine(self, picture: dict[str, float], lettering: dict[str, float]) -> dict[str, float]:
        """The rule's winner, at its calibrated probability. The others share what is left."""
        brand = winner(picture, lettering, self.limits.lettering_weight)
        odds = math.exp(np.dot(self._calibration, grounds(brand, picture, lettering)))
        confidence = odds / (1 + odds)
        others = Counter(picture) + Counter(lettering)
        del others[brand]
        return {brand: confidence} | {
            key: min(confidence, (1 - confidence) * score / others.total())
            for key, score in others.items()
        }


def winner(picture: dict[str, float], lettering: dict[str, float], ocr_weight: float) -> str:
    read = max(lettering, key=lettering.__getitem__, default=_OCR)
    weights = softmax(picture | {_OCR: ocr_weight * lettering.get(read, 0)})
    return max(weights, key=weights.__getitem__) or read


def grounds(brand: str, picture: dict[str, float], lettering: dict[str, float]) -> list[float]:
    """What the winner's probability is a logistic function of."""
    seen = np.clip(picture.get(brand, 0), _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    against = max((level for key, level in lettering.items() if key != brand), default=0)
    support = lettering.get(brand, 0)
    # The picture counts for less as the word gets clearer, since a clear word needs no help.
    return [1, (1 - support) * math.log(seen / (1 - seen)), support, against]
