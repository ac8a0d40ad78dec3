"""Draws varied pictures, which show a network the range of values that photos will give it."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from phonebrand.photo import Pixels
from phonebrand.samples import Colour, draw_phone
from phonebrand.state import Floats

_SIDE = 448
_PHONE = (122, 65, 355, 565)  # in a drawn phone's frame
_WORDS = ("SAMSUNG", "OPPO", "", "Redmi", "vivo")
_SMALL_PRINT = "IMEI 35693 Settings"


def draw_scene(number: int, side: int) -> Pixels:
    """Clutter, with a phone on three of every four. Clean phones alone give too narrow a range."""
    random = np.random.default_rng(number)
    scene = _clutter(random)
    if number % 4:
        phone = _phone(random)
        scene.paste(phone, ((_SIDE - phone.width) // 2, (_SIDE - phone.height) // 2), phone)
    grainy = Image.fromarray((np.asarray(scene) + _grain(random)).clip(0, 255).astype(np.uint8))
    return np.asarray(grainy.resize((side, side), Image.Resampling.BILINEAR))


def _clutter(random: np.random.Generator) -> Image.Image:
    scene = Image.new("RGB", (_SIDE, _SIDE), _colour(random))
    draw = ImageDraw.Draw(scene)
    for _ in range(random.choice([0, 10, 100, 1000])):
        x, y = random.uniform(0, _SIDE, 2)
        radius = 5 / random.uniform(0.03, 1)  # many small things and few large ones, as in photos
        corners = int(random.integers(3, 12))
        draw.regular_polygon((x, y, radius), corners, random.uniform(0, 360), _colour(random))
    for _ in range(random.choice([0, 0, 8])):
        x, y = random.uniform(0, _SIDE, 2)
        font = ImageFont.load_default(random.uniform(10, 50))
        draw.text((x, y), _SMALL_PRINT[random.integers(8) :], _colour(random), font)
    return scene.filter(ImageFilter.GaussianBlur(int(random.choice([0, 1, 4]))))


def _phone(random: np.random.Generator) -> Image.Image:
    phone = draw_phone(random.choice(_WORDS), _colour(random)).crop(_PHONE).convert("RGBA")
    scale = random.uniform(0.6, 1.1)
    size = (round(phone.width * scale * random.uniform(1, 1.5)), round(phone.height * scale))
    angle = random.choice([0, 0, 90, 180]) + random.normal(0, 12)
    return phone.resize(size).rotate(angle, Image.Resampling.BICUBIC, expand=True)


def _grain(random: np.random.Generator) -> Floats:
    """Changes of brightness at every scale, from shadows to sensor noise."""
    layers = [
        random.normal(0, random.uniform(0, 40) / cells**0.35, (cells, cells))
        for cells in (3, 12, 50, 200)
    ]
    enlarged = [cv2.resize(each, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC) for each in layers]
    grain: Floats = np.sum(enlarged, axis=0)[..., None]
    return grain


def _colour(random: np.random.Generator) -> Colour:
    tones = random.integers(256) + random.normal(0, random.choice([10, 60]), 3)
    red, green, blue = tones.clip(0, 255).astype(int).tolist()
    return red, green, blue
