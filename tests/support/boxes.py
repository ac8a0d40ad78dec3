"""Drawn trays with phones and coins on them, and their boxes."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from phonebrand.detector.labels import Scene
from phonebrand.samples import draw_phone

_BODY = (122, 65, 355, 565)  # in a drawn phone's frame
_TRAY = (214, 208, 198)


def scene(boxes, labels=None, size=(100, 100), path="a.jpg", split=None, ignored=None):
    return Scene(
        Path(path),
        size,
        split,
        np.array(boxes, float).reshape(-1, 4),
        tuple(labels or ["thing"] * len(boxes)),
        np.array(ignored or [False] * len(boxes), bool),
    )


def tray(phones=(), coins=(), size=(2400, 1800)):
    """Each phone is its left, top and height. The picture, and each class's boxes."""
    picture, boxes = Image.new("RGB", size, _TRAY), {"phone": [], "coin": []}
    for left, top, height in phones:
        phone = draw_phone("NOKIA").crop(_BODY).resize((round(0.466 * height), height))
        picture.paste(phone, (left, top))
        boxes["phone"].append((left, top, left + phone.width, top + height))
    for left, top, width in coins:
        boxes["coin"].append((left, top, left + width, top + width))
        ImageDraw.Draw(picture).ellipse(boxes["coin"][-1], (230, 170, 20), "black", width // 20)
    return picture, boxes


def write_trays(folder, count):
    """With YOLO labels, and no splits."""
    folder.mkdir(parents=True)
    (folder / "classes.txt").write_text("phone\ncoin\n")
    for number in range(count):
        shifts = np.random.default_rng(number).integers(0, 60, 6).tolist()
        phone = (20 + shifts[0], 10 + shifts[1], 110 + shifts[2])
        coin = (180 + shifts[3], 30 + 2 * shifts[4], 50 + shifts[5] // 2)
        picture, boxes = tray([phone], [coin], (320, 240))
        picture.save(folder / f"{number}.png")
        rows = [
            f"{index} {(x0 + x1) / 640} {(y0 + y1) / 480} {(x1 - x0) / 320} {(y1 - y0) / 240}"
            for index, [(x0, y0, x1, y1)] in enumerate(boxes.values())
        ]
        (folder / f"{number}.txt").write_text("\n".join(rows))
    return folder
