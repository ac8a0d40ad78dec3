"""What is known about a photo on its way along the route."""

import base64
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator

from phonebrand.learned import pack, unpack
from phonebrand.photo import Photo, Pixels
from phonebrand.quality import Quality
from phonebrand.verdict import Text, Verdict

Floats = NDArray[np.float32]
Region = tuple[int, int, int, int]  # left, top, right and bottom, in the upright original
View = Literal["back", "screen_side", "no_phone"]


def _pack(array: Floats) -> str:
    return base64.b64encode(pack({"array": array})).decode()


def _unpack(value: Any) -> Any:
    return unpack(base64.b64decode(value))["array"] if isinstance(value, str) else value


# Exact in JSON, so that workers reach the same verdict as one process.
Array = Annotated[Floats, PlainValidator(_unpack), PlainSerializer(_pack, when_used="json")]


class Reading(Text):
    strength: float = 0  # how firmly the text names its brand, from 0 to 1


class PhotoState(BaseModel):
    """Each stage fills in its own fields. All but the pixels travel between workers as JSON."""

    original_size: tuple[int, int]
    thorough: bool
    quality: Quality
    working_copy: Array | None = Field(default=None, exclude=True)
    original: Any = Field(default=None, exclude=True)  # the photo's source, until `locate` has run

    region: Region | None = None  # locate: the part that the working copy shows from then on
    phones: int = 0  # locate
    embedding: Array | None = None  # embed
    is_glance: bool = False  # embed: the vector is that of a smaller picture
    brands: dict[str, float] = {}  # classify: the picture's probability of each brand
    views: dict[View, float] = {}  # classify: the probability of each thing it may show
    boxes: Array | None = None  # detect: (n, 4, 2) corners in the working copy
    characters: Array | None = None  # detect: the same for single characters, in reading order
    readings: list[Reading] | None = None  # read
    verdict: Verdict | None = None  # fuse

    @classmethod
    def of(cls, photo: Photo, thorough: bool) -> PhotoState:
        return cls(
            original_size=photo.original_size,
            thorough=thorough,
            quality=Quality.of(photo.pixels),
            working_copy=photo.pixels,
        )

    @property
    def back(self) -> float:
        """The probability that it shows a phone's back. The paper preset takes that for granted."""
        return self.views.get("back", 1)

    @property
    def is_screen_likelier(self) -> bool:
        """Than no phone at all."""
        return self.views.get("screen_side", 0) > self.views.get("no_phone", 0)

    @property
    def frame(self) -> Floats:
        """The corner and the size of what the working copy shows, in the upright original."""
        left, top, right, bottom = self.region or (0, 0, *self.original_size)
        return np.array([(left, top), (right - left, bottom - top)], np.float32)

    @property
    def pixels(self) -> Pixels:
        assert self.working_copy is not None, "a stage that needs pixels must say so"
        return self.working_copy  # type: ignore[return-value]

    @property
    def vector(self) -> Floats:
        assert self.embedding is not None, "`embed` comes earlier on the route"
        return self.embedding

    def having(self, **fields: Any) -> PhotoState:
        return self.model_copy(update=fields)
