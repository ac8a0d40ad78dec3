"""One version of the recogniser, as plain data: its route, weights, catalogue and thresholds."""

import hashlib
from functools import cached_property
from typing import Literal, get_args

from pydantic import Field

from phonebrand.brands import Catalogue
from phonebrand.state import PhotoState, View
from phonebrand.verdict import Record

StageName = Literal["detect", "embed", "read", "classify", "fuse"]
STAGES: tuple[StageName, ...] = get_args(StageName)


class Weights(Record):
    name: str
    revision: str  # a commit or a checksum, so that the name cannot come to mean other weights


class Step(Record):
    stage: StageName
    model: str = Field(pattern=r"^[a-z0-9_]+$")  # a module in the stage's folder
    weights: Weights | None = None
    when: Literal["always", "unsure_or_thorough", "unsure_and_unlettered"] = "always"


class Prompts(Record):
    brand_templates: tuple[str, ...]  # each is filled in with every product line
    views: dict[View, tuple[str, ...]]


class Thresholds(Record):
    similarity_scale: float  # from a prompt's cosine similarity to its logit
    sharpness: float  # the power that calibrates the picture's probabilities of the brands
    sure: float  # from this probability of a brand, the picture needs no lettering
    accept: float  # the confidence that `accept` needs
    back: float  # the probability of a phone's back that `accept` needs
    retake: float  # under this probability of a phone's back, the decision is `retake`
    retake_lettered: float  # the same, where a brand's word is clearly read
    lettering_weight: float  # the log-odds that a perfectly read word adds to its brand
    parent_share: float  # the part of that which goes to the brand's own sub-brands
    clear_lettering: float  # the strength from which a word counts as clearly read
    contradicts: float  # from this probability, the picture's brand can dispute a clear word


class Bundle(Record):
    format: Literal[1] = 1
    preset: str
    route: tuple[Step, ...]
    catalogue: Catalogue
    prompts: Prompts
    thresholds: Thresholds

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256(self.model_dump_json().encode()).hexdigest()
        return f"{self.preset}-{digest[:8]}"

    @property
    def stages(self) -> list[StageName]:
        return list(dict.fromkeys(step.stage for step in self.route))

    def applies(self, step: Step, state: PhotoState) -> bool:
        match step.when:
            case "always":
                return True
            case "unsure_or_thorough":
                return state.thorough or not self._is_sure(state)
            case "unsure_and_unlettered":
                strengths = (reading.strength for reading in state.readings or ())
                is_lettered = max(strengths, default=0) >= self.thresholds.clear_lettering
                return not (is_lettered or self._is_sure(state))

    def next_cursor(self, cursor: int, state: PhotoState) -> int | None:
        """The place of the next step that applies to the photo, or None at the route's end."""
        later = range(cursor + 1, len(self.route))
        return next((place for place in later if self.applies(self.route[place], state)), None)

    def _is_sure(self, state: PhotoState) -> bool:
        return (
            max(state.brands.values()) >= self.thresholds.sure
            and state.views["back"] >= self.thresholds.back
        )
