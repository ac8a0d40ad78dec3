"""What recognition says about a photo."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from phonebrand.errors import PhotoError

Decision = Literal["accept", "review", "retake"]
Reason = Literal[
    "low_confidence", "lettering_disagrees", "unclear_view",  # review
    "several_brands", "several_phones", "held",  # review
    "screen_side", "no_phone", "too_dark", "too_blurred",  # retake
]  # fmt: skip


def may_be_screen(decision: Decision, reason: Reason | None) -> bool:
    """Then its text may be the owner's messages."""
    return decision == "retake" or reason in ("unclear_view", "several_phones")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Candidate(Record):
    brand: str
    probability: float


class Text(Record):
    """One line of lettering. Long digit strings are masked."""

    text: str
    confidence: float
    brand: str | None
    box: list[tuple[int, int]] = Field(description="Four corners, in the upright original's pixels")


class Verdict(Record):
    brand: str | None = Field(description="Null when the decision is `retake`")
    confidence: float
    decision: Decision
    reason: Reason | None = Field(description="Why the decision is not `accept`")
    candidates: list[Candidate]
    text: list[Text] | None = Field(description="Null when the lettering was not read")
    model: str
    region: tuple[int, int, int, int] | None = Field(
        default=None,
        exclude_if=lambda value: value is None,
        description="Left, top, right and bottom of the part that `locate` cropped, if it did",
    )


class Failure(Record):
    code: str
    message: str

    @classmethod
    def of(cls, error: PhotoError) -> Self:
        return cls(code=error.code, message=error.message)


class Result(Record):
    """A file with its verdict or its error. Whichever it lacks is left out of the JSON."""

    file: str | None = None
    verdict: Verdict | None = Field(default=None, exclude_if=lambda value: value is None)
    error: Failure | None = Field(default=None, exclude_if=lambda value: value is None)

    @staticmethod
    def of(file: str, outcome: Verdict | PhotoError) -> Result:
        if isinstance(outcome, PhotoError):
            return Result(file=file, error=Failure.of(outcome))
        return Result(file=file, verdict=outcome)
