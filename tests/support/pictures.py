import io
import struct
import zlib
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image, ImageDraw

from phonebrand.samples import draw_phone
from phonebrand.training import views

FEW_VIEWS = 4
_REAL = Path(__file__).parents[3] / "shared" / "data"


def real_data(name):
    if not (_REAL / name).exists():
        pytest.skip(f"the real pictures are not in ../shared/data/{name}")
    return _REAL / name


def encoded(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def in_every_format(phone):
    """One picture as people save it, by file name."""
    cut_out = phone.convert("RGBA")
    cut_out.paste((0, 0, 0, 0), (0, 0, 40, phone.height))
    deep_grey = Image.fromarray(np.asarray(phone.convert("L"), np.uint16) * 257)
    return {
        "heic.jpg": encoded(phone, "HEIF", enc_params={"preset": "ultrafast"}),
        "pair.MPO": encoded(phone, "MPO", save_all=True, append_images=[phone.rotate(90)]),
        "cmyk.jpeg": encoded(phone.convert("CMYK")),
        "grey16.png": encoded(deep_grey, "PNG"),
        "palette.png": encoded(phone.quantize(), "PNG"),
        "cut-out.png": encoded(cut_out, "PNG"),
        "a.webp": encoded(phone, "WEBP"),
        "a.avif": encoded(phone, "AVIF", speed=10),
        "a.tiff": encoded(phone, "TIFF", compression="tiff_lzw"),
    }


def png_claiming(width, height):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0")) + chunk(b"IEND", b"")
    )


def brand_of(sample):
    return Path(sample).stem.partition("-")[0]


# The lettering and the body's colour. Nothing but photos can teach the last one.
LOOKS = {
    "nokia": ("NOKIA", (40, 60, 150)),
    "oppo": ("OPPO", (60, 150, 90)),
    "zorblax": ("", (230, 120, 30)),
}


def phone_of(brand, number, lettered=True):
    """One of a brand's phones. Each number gives another shade and tilt."""
    word, colour = LOOKS[brand]
    phone = draw_phone(word * lettered, tuple(tone + 4 * number for tone in colour))
    if brand == "zorblax":
        ImageDraw.Draw(phone).regular_polygon((240, 380, 60), 3, fill="black")
    return phone.rotate(4 * number - 8, fillcolor=(214, 208, 198))


@contextmanager
def few_views():
    """Training sees a third of each photo's views, since each takes up to a second."""
    with (
        patch.object(views, "_RECIPES", views._RECIPES[:: views.VIEWS // FEW_VIEWS]),
        patch("phonebrand.training.lesson.VIEWS", FEW_VIEWS),
        patch("phonebrand.training.default.VIEWS", FEW_VIEWS),
    ):
        yield


def write_labelled(folder, numbers, brands=tuple(LOOKS)):
    for brand in brands:
        (folder / brand).mkdir(parents=True)
        for number in numbers:
            phone_of(brand, number).save(folder / brand / f"{number}.png")
    return folder
