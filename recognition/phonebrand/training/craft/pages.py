"""The small pictures that CRAFT is tuned on: cut from labelled photos, or drawn."""

import string
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from phonebrand.boxes import rectangle, stacked
from phonebrand.detect.craft import LONG_SIDE
from phonebrand.photo import Pixels, decode
from phonebrand.training.craft.icdar import Word

SIDE = 192


@dataclass(frozen=True)
class Page:
    pixels: Pixels
    words: list[Word]


def cut_page(path: Path, words: list[Word], random: np.random.Generator) -> Page:
    """A patch near one of the photo's words, at about the scale at which CRAFT will see it."""
    photo = decode(path)
    longest = max(photo.pixels.shape)
    zoom = np.clip(longest, *LONG_SIDE) / longest * random.uniform(0.8, 1.25)
    scale = zoom * longest / max(photo.original_size)
    near = (
        words[random.integers(len(words))].box if words else rectangle(0, 0, *photo.original_size)
    )
    corner = scale * random.uniform(near.min(axis=0), near.max(axis=0)) - SIDE / 2
    motion = np.c_[zoom * np.eye(2), -corner]
    pixels = cv2.warpAffine(photo.pixels, motion, (SIDE, SIDE), borderValue=(128, 128, 128))
    moved = [Word((scale * word.box - corner).astype(np.float32), word.length) for word in words]
    return Page(
        np.asarray(pixels, np.uint8),
        [word for word in moved if min(*word.box.max(axis=0), *(SIDE - word.box.min(axis=0))) > 0],
    )


def draw_page(random: np.random.Generator, contrast: tuple[int, int] = (30, 125)) -> Page:
    """Three random words, with the true boxes of their characters."""
    paper = random.integers(256, size=3)
    ink = paper + random.integers(*contrast) * np.where(paper.mean() < 128, 1, -1)
    picture = Image.new("RGB", (SIDE, SIDE), tuple(paper.tolist()))
    draw, words = ImageDraw.Draw(picture), []
    for row in range(3):
        font = ImageFont.load_default(int(random.integers(16, 30)))
        left, top = random.uniform(4, 24), row * SIDE / 3 + random.uniform(4, 24)
        boxes = []
        for letter in random.choice(list(string.ascii_letters), random.integers(3, 7)):
            draw.text((left, top), letter, tuple(ink.clip(0, 255).tolist()), font)
            boxes.append(rectangle(*draw.textbbox((left, top), letter, font)))
            left += font.getlength(letter) + 1
        corners = np.concatenate(boxes)
        outline = rectangle(*(corners.min(axis=0) - 2), *(corners.max(axis=0) + 2))
        words.append(Word(outline, len(boxes), stacked(boxes)))
    noisy = np.asarray(picture) + random.normal(0, 3, (SIDE, SIDE, 3))
    return Page(noisy.clip(0, 255).astype(np.uint8), words)
