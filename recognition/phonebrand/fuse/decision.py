"""Decides what the kiosk should do, whichever way picture and lettering are combined."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from phonebrand.bundle import Bundle, Step
from phonebrand.stage import Resources
from phonebrand.state import PhotoState
from phonebrand.verdict import Candidate, Decision, Reason, Text, Verdict, may_be_screen

_CANDIDATES = 3
_SMALLEST_SIDE = 32
_BLANK = 0.015  # in contrast


class Fusion(ABC):
    needs_pixels = False

    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        self.limits = bundle.thresholds
        self.bundle = bundle

    @abstractmethod
    def combine(self, picture: dict[str, float], lettering: dict[str, float]) -> dict[str, float]:
        """The probability of each brand. Of equals, the first wins."""

    def __call__(self, states: Sequence[PhotoState]) -> list[PhotoState]:
        return [state.having(verdict=self._verdict(state)) for state in states]

    def _verdict(self, state: PhotoState) -> Verdict:
        lettering = brands_read(state, self.bundle)
        ranked = sorted(self.combine(state.brands, lettering).items(), key=lambda item: -item[1])
        brand, confidence = ranked[0]
        clear = {key for key, level in lettering.items() if level >= self.limits.clear_lettering}

        decision: Decision
        retake = reason = self._retake_reason(state, has_lettering=bool(clear))
        if state.phones > 1:
            decision, reason = "review", "several_phones"
        elif retake:
            decision, confidence = (
                "retake",
                1 - state.back if state.back < self.limits.retake else 1,
            )
        else:
            reason = self._review_reason(state, brand, confidence, clear)
            decision = "review" if reason else "accept"
        is_screen = bool(retake) and state.is_screen_likelier
        return Verdict(
            brand=None if decision == "retake" else brand,
            confidence=round(confidence, 4),
            decision=decision,
            reason=reason,
            candidates=[
                Candidate(brand=key, probability=round(probability, 4))
                for key, probability in ranked[:_CANDIDATES]
            ],
            text=_shown_text(state, is_screen, may_be_screen(decision, reason)),
            model=self.bundle.version,
            region=state.region,
        )

    def _retake_reason(self, state: PhotoState, has_lettering: bool) -> Reason | None:
        if min(state.original_size) < _SMALLEST_SIDE:
            return "no_phone"
        if not has_lettering and state.quality.brightness < self.limits.dark:
            return "too_dark"
        if not has_lettering and state.quality.contrast < _BLANK:
            return "no_phone"
        if not has_lettering and state.quality.sharpness < self.limits.blurred:
            return "too_blurred"
        if state.is_screen_likelier:  # screens show brands' words too
            return "screen_side" if state.back < self.limits.retake else None
        least = self.limits.retake_lettered if has_lettering else self.limits.retake
        return "no_phone" if state.back < least else None

    def _review_reason(
        self, state: PhotoState, brand: str, confidence: float, clear: set[str]
    ) -> Reason | None:
        if len(clear) > 1:
            return "several_brands"
        seen = max(state.brands, key=state.brands.__getitem__)
        if clear and seen not in clear and state.brands[seen] >= self.limits.contradicts:
            return "lettering_disagrees"
        if confidence < self.limits.accept:
            return "low_confidence"
        if brand != seen and brand not in clear:  # a doubtful word has overturned the picture
            return "lettering_disagrees"
        return "unclear_view" if state.back < self.limits.back else None


def brands_read(state: PhotoState, bundle: Bundle) -> dict[str, float]:
    """The strength of each brand that was read. A brand's clear word silences its parent's."""
    read: dict[str, float] = {}
    for reading in state.readings or ():
        if reading.brand:
            read[reading.brand] = max(reading.strength, read.get(reading.brand, 0))
    clear = [key for key, level in read.items() if level >= bundle.thresholds.clear_lettering]
    silenced = {bundle.catalogue[key].parent for key in clear}
    return {key: level for key, level in read.items() if key not in silenced}


def _shown_text(state: PhotoState, is_screen: bool, is_doubtful: bool) -> list[Text] | None:
    """Nothing of a screen, and only brands' words of what may be one."""
    if state.readings is None:
        return None
    return [
        Text(**reading.model_dump(exclude={"strength"}))
        for reading in state.readings
        if not is_screen and (reading.brand or not is_doubtful)
    ]
