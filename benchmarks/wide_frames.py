"""Simulates a wide kiosk frame, by pasting a close photo of a phone small into a tray."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from phonebrand.labels import Example
from phonebrand.photo import decode

_FRAME = (3200, 2400)
_SHARES = (0.2, 0.45)  # of the frame's width, for the photo's longer side
_THINGS = 25


def write_wide(examples: list[Example], folder: Path) -> None:
    """A folder for each brand."""
    for number, example in enumerate(examples):
        target = folder / example.brand / f"{number}.jpg"
        target.parent.mkdir(parents=True, exist_ok=True)
        photo = Image.fromarray(decode(example.path).pixels)
        _widened(photo, np.random.default_rng(number)).save(target, quality=90)


def _widened(photo: Image.Image, random: np.random.Generator) -> Image.Image:
    """The tray has the colour of the photo's corners, so that the seam does not give it away."""
    corners = np.asarray(photo)[:: photo.height - 1, :: photo.width - 1].reshape(-1, 3)
    small = (_FRAME[0] // 8, _FRAME[1] // 8)
    tray = Image.new("RGB", small, tuple(np.median(corners, axis=0).astype(int).tolist()))
    draw = ImageDraw.Draw(tray, "RGBA")
    for _ in range(_THINGS):
        circle = (*(random.random(2) * small).tolist(), random.uniform(3, 25))
        colour = tuple(random.integers(256, size=4).tolist())
        draw.regular_polygon(circle, int(random.integers(3, 9)), random.uniform(0, 360), colour)
    frame = tray.filter(ImageFilter.GaussianBlur(0.7)).resize(_FRAME, Image.Resampling.BILINEAR)

    scale = random.uniform(*_SHARES) * _FRAME[0] / max(photo.size)
    photo = photo.resize((round(photo.width * scale), round(photo.height * scale)))
    corner = random.random(2) * np.subtract(_FRAME, photo.size)
    frame.paste(photo, tuple(corner.astype(int).tolist()))
    return frame
