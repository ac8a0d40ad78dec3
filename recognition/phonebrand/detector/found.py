"""What a detector says about a photo."""

from collections import Counter
from typing import Self

from pydantic import Field

from phonebrand.verdict import Record


class Found(Record):
    label: str
    score: float
    box: tuple[float, float, float, float] = Field(
        description="Left, top, right and bottom, in the upright original's pixels"
    )


class Findings(Record):
    file: str
    count: int
    counts: dict[str, int]  # by class
    boxes: list[Found]

    @classmethod
    def of(cls, file: str, boxes: list[Found]) -> Self:
        counts = Counter(found.label for found in boxes)
        return cls(file=file, count=len(boxes), counts=counts, boxes=boxes)
