"""One version of the recogniser, as plain data: its route, weights, catalogue and thresholds."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field

from phonebrand.brands import Catalogue
from phonebrand.state import PhotoState, View
from phonebrand.verdict import Record

StageName = Literal["locate", "detect", "embed", "read", "classify", "fuse"]
STAGES: tuple[StageName, ...] = get_args(StageName)
Condition = Literal[
    "always", "unclassified", "unsure_glance", "unsure_or_thorough", "unsure_and_unlettered"
]
Checksum = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Weights(Record):
    name: str
    revision: str  # a commit or a checksum, so that the name cannot come to mean other weights


class Step(Record):
    stage: StageName
    model: str = Field(pattern=r"^[a-z0-9_]+$")  # a module in the stage's folder
    weights: Weights | None = None  # pretrained
    learned: Checksum | None = None  # of the model's file that training made for this step
    when: Condition = "always"


class Prompts(Record):
    brand_template: str  # filled in with every product line
    views: dict[View, tuple[str, ...]]
    similarity_scale: float  # from a prompt's cosine similarity to its logit
    sharpness: float  # the power that calibrates the picture's probabilities of the brands


class Thresholds(Record):
    glance: float  # from this probability of a brand, a glance settles the photo
    sure: float  # from this one, the picture at full size needs no lettering
    second_look: float  # under this, and with no clear word, it is looked at again
    accept: float  # the confidence that `accept` needs
    back: float  # the probability of a phone's back that `accept` needs
    retake: float  # under this probability of a phone's back, the decision is `retake`
    retake_lettered: float  # the same, where a brand's word is clearly read and no screen is seen
    dark: float  # under this brightness, the decision is `retake`
    blurred: float  # under this sharpness, the same, unless a brand's word is clearly read
    lettering_weight: float  # what a perfectly read word counts for, in the `fuse` model's terms
    parent_share: float  # the part of that which goes to the brand's own sub-brands
    clear_lettering: float  # the strength from which a word counts as clearly read
    contradicts: float  # from this probability, the picture's brand can dispute a clear word


class Bundle(Record):
    format: Literal[1] = 1
    preset: str = Field(pattern=r"^[a-z]+$")
    route: tuple[Step, ...]
    catalogue: Catalogue
    taught: tuple[str, ...] = ()  # the brands trained on, in the order of the learned arrays
    prompts: Prompts | None = None
    thresholds: Thresholds

    @cached_property
    def version(self) -> str:
        # Without defaults, so that a field added in a later release leaves every version as it is.
        digest = hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()
        return f"{self.preset}-{digest[:8]}"

    @property
    def stages(self) -> list[StageName]:
        return list(dict.fromkeys(step.stage for step in self.route))

    def step(self, stage: StageName) -> Step:
        """The route's first step of that stage."""
        return next(step for step in self.route if step.stage == stage)

    def having(self, **fields: Any) -> Self:
        return self.model_validate(self.model_dump() | fields)  # a copy would keep `version`

    def with_thresholds(self, **thresholds: float) -> Self:
        return self.having(thresholds=self.thresholds.model_dump() | thresholds)

    def with_learned(self, checksums: Mapping[str, str | None]) -> Self:
        """Gives each step the file that `checksums` has for its model."""
        return self.having(
            route=[
                step.model_copy(update={"learned": checksums.get(step.model, step.learned)})
                for step in self.route
            ]
        )

    def applies(self, step: Step, state: PhotoState) -> bool:
        match step.when:
            case "always":
                return True
            case "unclassified":
                return not state.brands
            case "unsure_glance":
                return state.is_glance and not self._is_sure(state, self.thresholds.glance)
            case "unsure_or_thorough":
                return state.thorough or not self._is_sure(state, self.thresholds.sure)
            case "unsure_and_unlettered":
                strengths = (reading.strength for reading in state.readings or ())
                is_lettered = max(strengths, default=0) >= self.thresholds.clear_lettering
                return not (is_lettered or self._is_sure(state, self.thresholds.second_look))

    def next_cursor(self, cursor: int, state: PhotoState) -> int | None:
        """The place of the next step that applies to the photo, or None at the route's end."""
        later = range(cursor + 1, len(self.route))
        return next((place for place in later if self.applies(self.route[place], state)), None)

    def _is_sure(self, state: PhotoState, least: float) -> bool:
        return max(state.brands.values()) >= least and state.back >= self.thresholds.back
