"""Adds the lettering's evidence to the picture's, and decides what the kiosk should do."""

import math
from collections.abc import Sequence

from phonebrand.arithmetic import softmax
from phonebrand.bundle import Bundle, Step
from phonebrand.stage import Resources
from phonebrand.state import PhotoState
from phonebrand.verdict import Candidate, Decision, Reason, Text, Verdict

_CANDIDATES = 3
_LEAST_PROBABILITY = 1e-4  # the picture alone never rules a brand out
_SMALLEST_SIDE = 32


class Model:
    needs_pixels = False

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        self._parents = {key: brand.parent for key, brand in bundle.catalogue.items()}
        self._limits = bundle.thresholds
        self._version = bundle.version

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        return [state.having(verdict=self._verdict(state)) for state in states]

    def _verdict(self, state: PhotoState) -> Verdict:
        lettering = self._lettering(state)
        ranked = sorted(self._combine(state.brands, lettering).items(), key=lambda item: -item[1])
        brand, confidence = ranked[0]
        clear = {key for key, level in lettering.items() if level >= self._limits.clear_lettering}

        decision: Decision
        if reason := self._retake_reason(state, has_lettering=bool(clear)):
            decision, confidence = "retake", 1 - state.views["back"]
        else:
            reason = self._review_reason(state, brand, confidence, clear)
            decision = "review" if reason else "accept"
        return Verdict(
            brand=None if decision == "retake" else brand,
            confidence=round(confidence, 4),
            decision=decision,
            reason=reason,
            candidates=[
                Candidate(brand=key, probability=round(probability, 4))
                for key, probability in ranked[:_CANDIDATES]
            ],
            text=_shown_text(state, reason),
            model=self._version,
        )

    def _lettering(self, state: PhotoState) -> dict[str, float]:
        """The strength of each brand that was read. A brand's word silences its parent's."""
        read: dict[str, float] = {}
        for reading in state.readings or ():
            if reading.brand:
                read[reading.brand] = max(reading.strength, read.get(reading.brand, 0))
        clear = [key for key, level in read.items() if level >= self._limits.clear_lettering]
        silenced = {self._parents[key] for key in clear}
        return {key: level for key, level in read.items() if key not in silenced}

    def _combine(self, picture: dict[str, float], lettering: dict[str, float]) -> dict[str, float]:
        def logit(brand: str) -> float:
            # An Honor whose own word is worn off may still say HUAWEI.
            inherited = self._limits.parent_share * lettering.get(self._parents[brand] or "", 0)
            evidence = self._limits.lettering_weight * max(lettering.get(brand, 0), inherited)
            return math.log(max(picture[brand], _LEAST_PROBABILITY)) + evidence

        return softmax({brand: logit(brand) for brand in picture})

    def _retake_reason(self, state: PhotoState, has_lettering: bool) -> Reason | None:
        if min(state.original_size) < _SMALLEST_SIDE:
            return "no_phone"
        least = self._limits.retake_lettered if has_lettering else self._limits.retake
        if state.views["back"] >= least:
            return None
        return "screen_side" if state.views["screen_side"] > state.views["no_phone"] else "no_phone"

    def _review_reason(
        self, state: PhotoState, brand: str, confidence: float, clear: set[str]
    ) -> Reason | None:
        if len(clear) > 1:
            return "several_brands"
        seen = max(state.brands, key=state.brands.__getitem__)
        if clear and seen not in clear and state.brands[seen] >= self._limits.contradicts:
            return "lettering_disagrees"
        if confidence < self._limits.accept:
            return "low_confidence"
        if brand != seen and brand not in clear:  # a doubtful word has overturned the picture
            return "lettering_disagrees"
        return "unclear_view" if state.views["back"] < self._limits.back else None


def _shown_text(state: PhotoState, reason: Reason | None) -> list[Text] | None:
    if state.readings is None:
        return None
    return [
        Text(**reading.model_dump(exclude={"strength"}))
        for reading in state.readings
        if reason != "screen_side"  # a screen may show its owner's messages
    ]
