"""Draws a photo with the boxes that a detector found."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phonebrand.detector.found import Found
from phonebrand.drawing.captions import caption
from phonebrand.drawing.privacy import Censor
from phonebrand.photo import Photo

_COLOURS = ("#d1242f", "#0969da", "#1a7f37", "#8250df", "#b26a00", "#0a7c86")


def draw_objects(
    photo: Photo, objects: Sequence[Found], classes: Sequence[str], censor: Censor
) -> Image.Image:
    picture = Image.fromarray(censor.numbers(photo.pixels))
    draw = ImageDraw.Draw(picture)
    draw.font = ImageFont.load_default(13)
    for found in reversed(objects):  # the surest on top
        box = np.multiply(found.box, max(picture.size) / max(photo.original_size)).tolist()
        colour = _COLOURS[classes.index(found.label) % len(_COLOURS)]
        draw.rectangle(box, outline=colour, width=2)
        name = f"{found.label} " if len(classes) > 1 else ""
        caption(draw, f"{name}{found.score:.0%}", box[:2], colour, picture.width)
    return picture
