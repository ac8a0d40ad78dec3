"""Arithmetic on named probabilities."""

import math


def softmax(logits: dict[str, float]) -> dict[str, float]:
    top = max(logits.values())
    odds = {name: math.exp(logit - top) for name, logit in logits.items()}
    total = sum(odds.values())
    return {name: value / total for name, value in odds.items()}
