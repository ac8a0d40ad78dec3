"""What the training of either preset is given, and what it hands back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phonebrand.bundle import Bundle
from phonebrand.learned import Arrays
from phonebrand.progress import Track
from phonebrand.state import Floats, PhotoState
from phonebrand.training.cascade import CascadeForestClassifier
from phonebrand.training.dataset import Dataset
from phonebrand.training.features import Features
from phonebrand.training.folds import Fold, grouped_folds
from phonebrand.training.views import VIEWS

_MOST_FOLDS = 10


@dataclass(frozen=True)
class Fitted:
    learned: dict[str, Arrays]  # by the model that a step names
    lettering_weight: float
    held_out: list[PhotoState]  # each photo as `fuse` would get it, had it not been trained on


@dataclass(frozen=True)
class Lesson:
    bundle: Bundle
    dataset: Dataset
    features: Features
    seed: int
    track: Track
    new_brands: list[str]  # those that the catalogue lacked

    @cached_property
    def folds(self) -> list[Fold]:
        """Of photos, not of views, so no view of a held-out photo can be fitted on."""
        return grouped_folds(self.dataset.labels, self.dataset.groups, _MOST_FOLDS, self.seed)

    def lettering(self) -> list[PhotoState]:
        samples = self.track(self.dataset.samples, "Reading lettering")
        return [self.features.lettering(sample) for sample in samples]

    def cascade(
        self, views: Floats, transformer: Any = None, most_folds: int = _MOST_FOLDS, **options: Any
    ) -> Any:
        """A cascade fitted to `views`, which has a row for each photo and view."""
        cascade = CascadeForestClassifier(
            transformer=transformer, n_folds=most_folds, random_state=self.seed, **options
        )
        return cascade.fit(
            np.concatenate(views),
            self.dataset.labels.repeat(VIEWS),
            self.dataset.groups.repeat(VIEWS),
            self.track,
        )

    @staticmethod
    def of_photos(rows: NDArray[Any]) -> NDArray[Any]:
        """From a row for each view to those of the photos as they are."""
        return rows[::VIEWS]
