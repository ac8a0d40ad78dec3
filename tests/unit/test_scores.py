from pathlib import Path

import numpy as np
import pytest

from phonebrand.evaluation.scores import Outcome, as_labelled, score
from phonebrand.training.threshold import Threshold, find_threshold, photos_needed
from tests.support import toy


def outcome(label, brand, decision="accept", confidence=1.0):
    verdict = toy.verdict(brand, decision).model_copy(update={"confidence": confidence})
    fused = as_labelled(brand, ["apple", "zte", "other"])
    return Outcome(Path(), label, verdict, {"fused": fused, "picture": label, "lettering": "zte"})


def test_the_figures_of_a_worked_example():
    scores = score(
        [
            outcome("apple", "apple"),
            outcome("apple", None, "retake"),
            outcome("zte", "apple"),
            outcome("other", "sony", "review", 0.6),
        ]
    )
    assert scores.accuracy == 0.5
    assert scores.interval == pytest.approx((0.15, 0.85), abs=0.001)
    assert scores.branches == {"fused": 0.5, "picture": 1, "lettering": 0.25}
    assert scores.accept_precision == 0.5
    assert scores.calibration_error == pytest.approx((2 * 0.5 + 0.4) / 3)
    apple, zte = scores.brands["apple"], scores.brands["zte"]
    assert (apple.precision, apple.recall, apple.wrong_accepts) == (0.5, 0.5, 1)
    assert (zte.precision, zte.recall) == (None, 0)
    assert scores.confusion["fused"].counts == [[1, 0, 0, 1], [0, 1, 0, 0], [1, 0, 0, 0]]


def test_without_an_other_label_a_brand_stays_itself():
    assert as_labelled("sony", ["apple"]) == "sony"


def test_few_photos_give_a_cautious_threshold():
    enough = photos_needed(0.99)
    assert find_threshold([0.95] * enough, [True] * enough, 0.99, 0.9) == Threshold(0.9, True)
    few = enough - 1
    assert find_threshold([0.95] * few, [True] * few, 0.99, 0.9) == Threshold(0.99, False)
    assert find_threshold([], [], 0.99, 0.9) == Threshold(0.99, False)


def test_a_sure_mistake_raises_the_cautious_threshold():
    assert find_threshold([0.999, 0.995], [True, False], 0.99, 0.9).accept > 0.995
    assert find_threshold([1, 1], [True, False], 0.99, 0.9) == Threshold(1, False)


@pytest.mark.parametrize("precision", [0.95, 0.99])
def test_the_threshold_holds_on_new_photos_of_an_overconfident_model(precision):
    random = np.random.default_rng(0)
    levels = (1 - random.random((2, 5000)) ** 4 / 2).round(4)
    right = random.random(levels.shape) < levels**3
    threshold = find_threshold(levels[0], right[0], precision, least=0.5)
    accepted = levels[1] >= threshold.accept
    assert threshold.is_supported
    assert precision - 0.003 < right[1][accepted].mean() < precision + 0.02
