"""Draws phone backs, for the demo and the tests."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

Colour = tuple[int, int, int]

_FRAME = (960, 1280)  # drawn at twice the size and halved, for smooth edges
_BODY = (250, 130, 710, 1130)

# The lettering, the body's colour, and how the phone lies.
_SAMPLES: dict[str, tuple[str, Colour, Image.Transpose | None]] = {
    "samsung": ("SAMSUNG", (52, 66, 104), None),
    "huawei": ("HUAWEI", (28, 96, 92), None),
    "xiaomi-sideways": ("Redmi", (150, 186, 220), Image.Transpose.ROTATE_90),
    "oppo-upside-down": ("OPPO", (206, 196, 226), Image.Transpose.ROTATE_180),
    "nokia-mirrored": ("NOKIA", (48, 50, 56), Image.Transpose.FLIP_LEFT_RIGHT),
}


def write_samples(folder: Path) -> list[Path]:
    paths = [folder / f"{name}.jpg" for name in _SAMPLES]
    for path, (lettering, colour, turn) in zip(paths, _SAMPLES.values(), strict=True):
        phone = draw_phone(lettering, colour)
        (phone if turn is None else phone.transpose(turn)).save(path, quality=92)
    return paths


def draw_phone(
    lettering: str, colour: Colour = (52, 66, 104), small_print: str = "", font: str | None = None
) -> Image.Image:
    """The back of a phone on a kiosk's tray. `font` is a file, for letters that are not Latin."""
    picture = _shaded((214, 208, 198), spread=0.12)
    outline = Image.new("L", _FRAME)
    ImageDraw.Draw(outline).rounded_rectangle(_BODY, radius=64, fill=255)
    picture.paste((70, 66, 62), (12, 18), outline.filter(ImageFilter.GaussianBlur(18)))
    picture.paste(_shaded(colour, spread=0.3), mask=outline)

    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle(_BODY, radius=64, outline=(128, 130, 136), width=5)
    for top, bottom in ((330, 470), (510, 590)):
        draw.rounded_rectangle((_BODY[0] - 6, top, _BODY[0], bottom), 3, fill=(110, 112, 118))
    _draw_cameras(draw)
    ink = (40, 42, 48) if sum(colour) > 384 else (226, 228, 232)
    for text, y, size in ((lettering, 880, 56), (small_print, 1030, 30)):
        face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
        draw.text((480, y), text, ink, face, anchor="mm", align="center")
    return picture.reduce(2)


def _shaded(colour: Colour, spread: float) -> Image.Image:
    """A surface lit from the top left."""
    y, x = np.mgrid[: _FRAME[1], : _FRAME[0]]
    light = 1 + spread * (1 - x / _FRAME[0] - y / _FRAME[1])
    return Image.fromarray((light[..., None] * colour).clip(0, 255).astype(np.uint8))


def _draw_cameras(draw: ImageDraw.ImageDraw) -> None:
    draw.rounded_rectangle((286, 166, 456, 466), 40, (24, 25, 29), (120, 122, 128), width=3)
    for y in (226, 316, 406):
        for radius, shade in ((38, (140, 142, 150)), (34, (8, 8, 10)), (17, (26, 34, 66))):
            draw.circle((346, y), radius, shade)
        draw.circle((339, y - 7), 4, (190, 200, 230))
    draw.circle((420, 226), 13, (244, 236, 204))
