"""What a set of boxes calls for: a scale, and anchors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from phonebrand.detector.anchors import Anchors, Coverage
from phonebrand.detector.clusters import cluster
from phonebrand.detector.framing import Framing
from phonebrand.detector.geometry import Boxes
from phonebrand.detector.labels import Scene
from phonebrand.errors import DataError
from phonebrand.verdict import Record


class Summary(Record):
    k: int
    ratios: tuple[float, ...]
    sizes: list[int]
    bwp: dict[int, float]
    boxes: int
    side: int
    coverage: dict[str, Coverage]


@dataclass(frozen=True)
class Survey:
    framing: Framing
    shapes: Boxes  # as the network sees them
    anchors: dict[str, Anchors]  # clustered and standard
    bwp: dict[int, float]

    @classmethod
    def of(cls, scenes: Sequence[Scene]) -> Self:
        if all(scene.ignored.all() for scene in scenes):
            raise DataError("There are no boxes to learn from.")
        framing = Framing.suiting(scenes)
        shapes = framing.seen_shapes(scenes)
        ratios = cluster((shapes[:, 1] / shapes[:, 0]).astype(float))
        fitted = Anchors.fitted(ratios.centres, shapes)
        return cls(
            framing, shapes, {"clustered": fitted, "standard": Anchors.standard()}, ratios.bwp
        )

    @property
    def summary(self) -> Summary:
        clustered = self.anchors["clustered"]
        return Summary(
            k=len(clustered.ratios),
            ratios=clustered.ratios,
            sizes=clustered.sizes,
            bwp={k: round(score, 4) for k, score in self.bwp.items()},
            boxes=len(self.shapes),
            side=self.framing.side,
            coverage={name: each.coverage(self.shapes) for name, each in self.anchors.items()},
        )
