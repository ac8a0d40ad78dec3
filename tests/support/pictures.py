import io
import struct
import zlib
from pathlib import Path

import pytest

_REAL = Path(__file__).parents[3] / "shared" / "data"


def real_data(name):
    if not (_REAL / name).exists():
        pytest.skip(f"the real pictures are not in ../shared/data/{name}")
    return _REAL / name


def encoded(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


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
