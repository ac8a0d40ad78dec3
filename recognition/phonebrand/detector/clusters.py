"""K-means on aspect ratios, with k chosen by the mean between-within proportion (BWP)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

Values = NDArray[np.float64]

MOST_CLUSTERS = 6  # left to run on, the score favours ever smaller clusters
_BINS = 2048
_STRAY_SHARE = 0.01
_ROUNDS = 3


@dataclass(frozen=True)
class Clusters:
    centres: list[float]
    bwp: dict[int, float]  # by k


def cluster(ratios: Values) -> Clusters:
    """A cluster of a few stray boxes would win, being far from the rest, so those are set aside."""
    ratios = np.sort(ratios)
    for _ in range(_ROUNDS):
        distinct = len(np.unique(ratios.round(3)))
        ks = range(2, min(MOST_CLUSTERS, distinct, len(ratios) - 1) + 1)
        if not ks:
            return Clusters([float(ratios.mean())], {})
        partitions = {k: _k_means(ratios, k) for k in ks}
        bwp = {k: mean_bwp(ratios, labels) for k, labels in partitions.items()}
        labels = partitions[max(bwp, key=bwp.__getitem__)]
        counts = np.bincount(labels)
        centres = np.bincount(labels, ratios) / counts
        is_stray = counts[labels] < _STRAY_SHARE * len(ratios)
        if not is_stray.any():
            break
        ratios = ratios[~is_stray]
    return Clusters(sorted(centres.tolist()), bwp)


def mean_bwp(values: Values, labels: NDArray[np.intp]) -> float:
    """The mean of (b - w) / (b + w). A value alone in its cluster scores 0.

    `w` is a value's mean squared distance to the others of its cluster, and `b` the least such to
    another cluster. Either is the squared distance to a mean plus a variance, so no pair is formed.
    """
    counts = np.bincount(labels)
    means = np.bincount(labels, values) / counts
    variances = np.bincount(labels, (values - means[labels]) ** 2) / counts
    between = np.full_like(values, np.inf)
    for other, (mean, variance) in enumerate(zip(means, variances, strict=True)):
        np.minimum(between, (values - mean) ** 2 + variance, out=between, where=labels != other)
    peers = counts[labels] - 1
    within = ((values - means[labels]) ** 2 + variances[labels]) * (peers + 1) / peers.clip(1)
    return float(np.where(peers > 0, (between - within) / (between + within), 0).mean())


def _k_means(values: Values, k: int) -> NDArray[np.intp]:
    """Fitted to weighted bins, so that a million values cost no more than two thousand."""
    _, bins = np.unique(np.log(values) // (np.ptp(np.log(values)) / _BINS), return_inverse=True)
    weights = np.bincount(bins)
    means = (np.bincount(bins, values) / weights)[:, None]
    fitted = KMeans(min(k, len(means)), n_init=10, random_state=0).fit(means, sample_weight=weights)
    return np.asarray(fitted.labels_[bins], np.intp)
