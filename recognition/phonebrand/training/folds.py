"""Splits for cross-validation that keep all rows of one photo on one side."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

Rows = NDArray[np.intp]
Fold = tuple[Rows, Rows]  # the rows to fit on, and the rows held out


def grouped_folds(labels: NDArray[Any], groups: NDArray[Any], most: int, seed: int) -> list[Fold]:
    """`most` folds, or as many as the rarest label has groups, but two at least."""
    rarest = min(len(set(groups[labels == label])) for label in set(labels))
    splitter = StratifiedGroupKFold(max(2, min(most, rarest)), shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a label with one row
        return [fold for fold in splitter.split(labels, labels, groups) if all(map(len, fold))]
