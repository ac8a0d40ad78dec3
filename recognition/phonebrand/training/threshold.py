"""Finds the confidence from which `accept` is as precise as the user wants."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import beta

_DOUBT = 0.1  # the chance allowed that the true precision is under its lower bound


@dataclass(frozen=True)
class Threshold:
    accept: float
    is_supported: bool


def find_threshold(
    confidences: ArrayLike, are_right: ArrayLike, precision: float, least: float
) -> Threshold:
    """The lowest, from `least` up, whose held-out photos show the precision beyond fair doubt.

    Where none does, each accepted photo must itself be that likely, and must be surer than any
    held-out mistakes that would spoil the precision.
    """
    levels, right = np.asarray(confidences, float), np.asarray(are_right, bool)
    cuts = np.unique([least, precision, *(levels[~right] + 1e-4)])  # confidences have four places
    counts = {float(cut): (right[levels >= cut].sum(), (levels >= cut).sum()) for cut in cuts}
    for cut, (hits, total) in counts.items():
        if least <= cut <= 1 and hits and beta.ppf(_DOUBT, hits, total - hits + 1) >= precision:
            return Threshold(cut, is_supported=True)
    cautious = (
        cut
        for cut, (hits, total) in counts.items()
        if cut >= max(least, precision) and hits >= precision * total
    )
    # At 1, a wrong label or two cannot stop every photo from being accepted.
    return Threshold(min(next(cautious), 1), is_supported=False)


def photos_needed(precision: float) -> int:
    """The fewest accepted photos that can support a precision, if none of them is wrong."""
    return math.ceil(math.log(_DOUBT) / math.log(precision))
