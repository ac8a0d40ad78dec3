"""Verdicts beside their labels, and the figures that follow from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from phonebrand.state import PhotoState
from phonebrand.verdict import Record, Verdict

NO_BRAND = "(none)"
BRANCHES = ("fused", "picture", "lettering")
_BIN_EDGES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def as_labelled(brand: str | None, labels: Collection[str]) -> str:
    """Where the labels include `other`, it stands for every brand outside them."""
    if brand is None:
        return NO_BRAND
    return "other" if "other" in labels and brand not in labels else brand


@dataclass(frozen=True)
class Outcome:
    path: Path
    label: str
    verdict: Verdict
    answers: dict[str, str]  # the brand that each branch names, in the labels' terms

    @classmethod
    def of(cls, path: Path, label: str, state: PhotoState, labels: Collection[str]) -> Self:
        assert state.verdict
        firmest = max(state.readings or (), key=lambda reading: reading.strength, default=None)
        seen = max(state.brands, key=state.brands.__getitem__)
        named = (state.verdict.brand, seen, firmest.brand if firmest else None)
        answers = (as_labelled(brand, labels) for brand in named)
        return cls(path, label, state.verdict, dict(zip(BRANCHES, answers, strict=True)))

    @property
    def is_right(self) -> bool:
        return self.answers["fused"] == self.label


class BrandScores(Record):
    photos: int
    precision: float | None  # None where no photo was given the brand
    recall: float
    wrong_accepts: int  # photos of other brands that were accepted as this one


class Confusion(Record):
    brands: list[str]
    counts: list[list[int]]  # a row for each label, and a column for each answer


class Bin(Record):
    photos: int
    confidence: float
    accuracy: float


class Scores(Record):
    """Shares from 0 to 1. A `retake` counts as a wrong brand."""

    photos: int
    accuracy: float
    interval: tuple[float, float]  # Wilson's, at 95%
    branches: dict[str, float]
    decisions: dict[str, float]
    accept_precision: float | None
    calibration_error: float  # the mean gap between confidence and accuracy, over the bins
    reliability: list[Bin]
    brands: dict[str, BrandScores]
    confusion: dict[str, Confusion]


def score(outcomes: Sequence[Outcome]) -> Scores:
    right = sum(outcome.is_right for outcome in outcomes)
    decisions = [outcome.verdict.decision for outcome in outcomes]
    accepted = [outcome.is_right for outcome in outcomes if outcome.verdict.decision == "accept"]
    bins = _reliability(outcomes)
    gaps = sum(bin.photos * abs(bin.confidence - bin.accuracy) for bin in bins)
    return Scores(
        photos=len(outcomes),
        accuracy=right / len(outcomes),
        interval=binomtest(right, len(outcomes)).proportion_ci(method="wilson"),
        branches=branch_accuracies(outcomes),
        decisions={
            name: decisions.count(name) / len(outcomes) for name in ("accept", "review", "retake")
        },
        accept_precision=sum(accepted) / len(accepted) if accepted else None,
        calibration_error=gaps / max(1, sum(bin.photos for bin in bins)),
        reliability=bins,
        brands=_by_brand(outcomes),
        confusion={branch: _confusion(outcomes, branch) for branch in BRANCHES},
    )


def branch_accuracies(outcomes: Sequence[Outcome]) -> dict[str, float]:
    return {
        branch: sum(each.answers[branch] == each.label for each in outcomes) / len(outcomes)
        for branch in BRANCHES
    }


def _columns(outcomes: Sequence[Outcome], branch: str) -> tuple[list[str], list[str]]:
    return [each.label for each in outcomes], [each.answers[branch] for each in outcomes]


def _by_brand(outcomes: Sequence[Outcome]) -> dict[str, BrandScores]:
    labels, answers = _columns(outcomes, "fused")
    brands = sorted(set(labels))
    figures = precision_recall_fscore_support(
        labels, answers, labels=brands, average=None, zero_division=np.nan
    )
    wrong_accepts = [
        each.answers["fused"]
        for each in outcomes
        if each.verdict.decision == "accept" and not each.is_right
    ]
    return {
        brand: BrandScores(
            photos=int(photos),
            precision=None if np.isnan(precision) else precision,
            recall=recall,
            wrong_accepts=wrong_accepts.count(brand),
        )
        for brand, precision, recall, _, photos in zip(brands, *figures, strict=True)
    }


def _confusion(outcomes: Sequence[Outcome], branch: str) -> Confusion:
    labels, answers = _columns(outcomes, branch)
    brands = sorted(set(labels)) + sorted(set(answers) - set(labels) - {NO_BRAND}) + [NO_BRAND]
    counts = confusion_matrix(labels, answers, labels=brands)[: len(set(labels))]
    return Confusion(brands=brands, counts=counts.tolist())


def _reliability(outcomes: Sequence[Outcome]) -> list[Bin]:
    named = [outcome for outcome in outcomes if outcome.verdict.brand]
    levels = np.array([outcome.verdict.confidence for outcome in named])
    right = np.array([outcome.is_right for outcome in named])
    places = np.digitize(levels, _BIN_EDGES)
    members = (places == place for place in np.unique(places))
    return [
        Bin(photos=int(at.sum()), confidence=levels[at].mean(), accuracy=right[at].mean())
        for at in members
    ]
