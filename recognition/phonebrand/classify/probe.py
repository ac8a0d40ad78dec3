"""What training has taught, added to the catalogue's scores for photos like those it saw."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from phonebrand.arithmetic import softmax
from phonebrand.bundle import Bundle, Step
from phonebrand.classify import catalogue
from phonebrand.classify.forests import Cascade
from phonebrand.learned import Arrays, under
from phonebrand.stage import Resources
from phonebrand.state import Floats, PhotoState

_LEAST_PROBABILITY = 1e-4  # so that no score of the catalogue's is beyond correction
_GATE_WIDTH = 0.03  # in cosine similarity


@dataclass(frozen=True)
class Probe:
    """A linear probe, and the training vectors that tell how far it can be trusted."""

    kernel: Floats
    bias: Floats
    memory: Floats
    owners: NDArray[np.int_]  # the column of each vector's brand

    def scores(self, vectors: Floats) -> Floats:
        """Near 1 for the brand that a photo shows, and near 0 for the others."""
        return (vectors @ self.kernel + self.bias).clip(0, 1)

    def likeness(self, vectors: Floats) -> Floats:
        """Each photo's similarity to each brand's nearest training view."""
        similarities = vectors @ self.memory.T
        brands = range(len(self.bias))
        return np.stack(
            [similarities[:, self.owners == n].max(axis=1, initial=0) for n in brands], 1
        )


@dataclass(frozen=True)
class Evidence:
    """A row for each photo. `catalogue` has a column for every brand, the rest for those taught."""

    catalogue: Floats
    probe: Floats
    likeness: Floats
    forests: Floats


@dataclass(frozen=True)
class Blend:
    """How the evidence adds up to each brand's log-odds."""

    familiar: float  # the likeness at which training has half its say
    catalogue: float  # the weight that the catalogue keeps for a familiar photo
    probe: float
    forests: float
    head_starts: Floats  # for taught brands that the catalogue had not heard of

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        fields: dict[str, Any] = {name: array[()] for name, array in arrays.items()}
        return cls(**fields)

    def logits(self, evidence: Evidence, meanings: Floats) -> Floats:
        """`meanings` is one table from `meanings_of`, or one for each photo."""
        gates = 1 / (1 + np.exp((self.familiar - evidence.likeness) / _GATE_WIDTH))
        taught = self.probe * evidence.probe + self.forests * evidence.forests + self.head_starts
        kept = 1 - (1 - self.catalogue) * gates.max(axis=1, keepdims=True)
        known = np.log(evidence.catalogue.clip(_LEAST_PROBABILITY))
        logits: Floats = kept * known + ((gates * taught)[:, None] @ meanings)[:, 0]
        return logits


def meanings_of(bundle: Bundle, left_out: str | None = None) -> Floats:
    """The brands that each taught label speaks for.

    `other` stands for all that are not taught. A parent speaks for its untaught sub-brands too,
    since photos of OPPO alone cannot show what is not a realme.
    """

    def speaks_for(label: str, key: str) -> bool:
        if key in bundle.taught and key != left_out:
            return label == key
        return label in ("other", bundle.catalogue[key].parent)

    table = [[speaks_for(label, key) for key in bundle.catalogue] for label in bundle.taught]
    return np.array(table, np.float32)


class Model(catalogue.Model):
    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        super().__init__(step, bundle, resources)
        arrays = resources.learned(step)
        self._probe = Probe(**under("probe", arrays))
        self._blend = Blend.from_arrays(under("blend", arrays))
        forests = under("cascade", arrays)
        self._cascade = Cascade.from_arrays(forests) if forests else None
        self._meanings = meanings_of(bundle)

    def classify(self, state: PhotoState) -> PhotoState:
        state = super().classify(state)
        vectors = np.array([state.vector])
        scores = self._probe.scores(vectors)
        evidence = Evidence(
            catalogue=np.array([list(state.brands.values())]),
            probe=scores,
            likeness=self._probe.likeness(vectors),
            forests=np.asarray(
                self._cascade.predict(vectors) if self._cascade else 0 * scores, np.float32
            ),
        )
        return with_logits(state, self._blend.logits(evidence, self._meanings)[0])


def with_logits(state: PhotoState, logits: Floats) -> PhotoState:
    return state.having(brands=softmax(dict(zip(state.brands, logits.tolist(), strict=True))))
