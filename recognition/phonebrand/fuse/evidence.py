"""Adds the lettering's evidence to the picture's, as log-odds."""

import math

from phonebrand.arithmetic import softmax
from phonebrand.bundle import Bundle
from phonebrand.fuse.decision import Fusion

_LEAST_PROBABILITY = 1e-4  # the picture alone never rules a brand out


class Model(Fusion):
    def combine(self, picture: dict[str, float], lettering: dict[str, float]) -> dict[str, float]:
        weight = self.limits.lettering_weight
        return softmax(
            {
                brand: math.log(max(picture[brand], _LEAST_PROBABILITY)) + weight * level
                for brand, level in support(lettering, self.bundle).items()
            }
        )


def support(lettering: dict[str, float], bundle: Bundle) -> dict[str, float]:
    """For every brand. An Honor whose own word is worn off may still say HUAWEI."""
    share = bundle.thresholds.parent_share
    return {
        key: max(lettering.get(key, 0), share * lettering.get(brand.parent or "", 0))
        for key, brand in bundle.catalogue.items()
    }
