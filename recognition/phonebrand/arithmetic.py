"""Arithmetic that several stages share."""

import math

import numpy as np

from phonebrand.state import Floats


def unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return scaled


def softmax(logits: dict[str, float]) -> dict[str, float]:
    top = max(logits.values())
    odds = {name: math.exp(logit - top) for name, logit in logits.items()}
    total = sum(odds.values())
    return {name: value / total for name, value in odds.items()}
