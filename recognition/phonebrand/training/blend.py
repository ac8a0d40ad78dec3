"""Learns, from held-out photos, how much the catalogue, the probe and the lettering count."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp

from phonebrand.classify.probe import Blend, Evidence, meanings_of
from phonebrand.evaluation.scores import as_labelled
from phonebrand.fuse.decision import brands_read
from phonebrand.fuse.evidence import support
from phonebrand.state import Floats, PhotoState
from phonebrand.training.lesson import Lesson

_UNTAUGHT_SHARE = 0.5  # of the phones to come, as the loss assumes it
_FAMILIAR_PERCENTILE = 5
_LEAST_FAMILIAR = 0.85  # unrelated phones in one setting are about this alike to SigLIP 2

# Where each weight starts, how firmly it is held there, and its bounds.
_WEIGHTS = {
    "catalogue": (1, 1, (0.3, 1)),
    "probe": (10, 0.01, (0, 40)),
    "forests": (0, 0.02, (0, 20)),
    "head_start": (3, 0.05, (0, 12)),
    "lettering": (12, 0.05, (9, 16)),
}


def fit_blend(
    lesson: Lesson,
    states: Sequence[PhotoState],
    taught: Evidence,
    untaught: Evidence,
    has_forests: bool,
) -> tuple[Blend, float]:
    """The blend, and the lettering's weight.

    Each photo counts twice: with its fold held out (`taught`), and with its whole brand held out
    (`untaught`). The second keeps the probe from shouting down brands that it has never seen.
    """
    bundle, labels = lesson.bundle, lesson.dataset.labels
    meanings = meanings_of(bundle)
    without = {label: meanings_of(bundle, left_out=label) for label in bundle.taught}
    meanings_untaught = np.array([without[label] for label in labels])
    # Nothing could name a new brand untaught, and `other` is untaught brands already.
    known = ~np.isin(labels, [*lesson.new_brands, "other"])
    right = labels[:, None] == [as_labelled(key, bundle.taught) for key in bundle.catalogue]
    read = np.array([list(support(brands_read(each, bundle), bundle).values()) for each in states])
    is_new = np.isin(bundle.taught, lesson.new_brands)
    nearest = np.percentile(taught.likeness.max(axis=1), _FAMILIAR_PERCENTILE)
    starts, firmness, bounds = zip(*_WEIGHTS.values(), strict=True)

    def blend_of(weights: NDArray[np.float64]) -> Blend:
        catalogue, probe, forests, head_start, _ = weights
        familiar = max(float(nearest), _LEAST_FAMILIAR)
        return Blend(familiar, catalogue, probe, forests * has_forests, head_start * is_new)

    def surprise(
        weights: NDArray[np.float64], evidence: Evidence, meanings: Floats
    ) -> NDArray[np.float64]:
        logits = blend_of(weights).logits(evidence, meanings) + weights[-1] * read
        each: NDArray[np.float64] = -logsumexp(log_softmax(logits, axis=1), axis=1, b=right)
        return each

    def loss(weights: NDArray[np.float64]) -> float:
        return float(
            (1 - _UNTAUGHT_SHARE) * surprise(weights, taught, meanings).sum()
            + _UNTAUGHT_SHARE * surprise(weights, untaught, meanings_untaught)[known].sum()
            + np.dot(firmness, np.square(weights - starts))
        )

    best = minimize(loss, starts, bounds=bounds).x.round(2)
    return blend_of(best), float(best[-1])
