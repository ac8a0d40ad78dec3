"""Files past a limit are refused by a process that has little memory and processor time."""

import subprocess
import sys

import pytest
from PIL import Image

from tests.support.pictures import encoded, png_claiming

CAPPED = """
import resource, sys, psutil
from pathlib import Path
from phonebrand import PhonebrandError
from phonebrand.brands import load_catalogue
from phonebrand.detector.labels import read_boxes
from phonebrand.labels import read_labels
from phonebrand.photo import decode

resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + 200_000_000] * 2)
resource.setrlimit(resource.RLIMIT_CPU, [20] * 2)
readers = {".jpg": decode, ".toml": load_catalogue, ".csv": lambda path: read_labels(path, {})}
for path in map(Path, sys.argv[1:]):
    try:
        readers.get(path.suffix, lambda path: read_boxes(path.parent))(path)
    except PhonebrandError as error:
        print(error)
"""
PHOTO = encoded(Image.new("RGB", (16, 16)), "PNG")
DEEP = 3_000_000


def sized(content, marker, offset, size):
    """With another size in its header."""
    start = content.index(marker) + offset
    return content[:start] + size + content[start + len(size) :]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_a_refusal_needs_little_memory_and_time(tmp_path):
    small = Image.new("RGB", (16, 16))
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(10))
    files = {
        "png.jpg": (png_claiming(16_000, 16_000), "megapixel"),
        "jpeg.jpg": (sized(encoded(small), b"\xff\xc0", 5, b"\xea\x60" * 2), "megapixel"),
        "bmp.jpg": (sized(encoded(small, "BMP"), b"BM", 18, b"\x60\xea\0\0" * 2), "megapixel"),
        "gif.jpg": (sized(encoded(small, "GIF"), b"GIF", 6, b"\x60\xea" * 2), "megapixel"),
        "long.jpg": (None, "100 MB"),
        "long.csv": (None, "100 MB"),
        "deep.toml": ("a = " + "[" * DEEP, "nested too deeply"),
        "deep.xml": ("<annotation>" + "<a>" * DEEP, "nested too deeply"),
        "entities.xml": (
            f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><annotation>&e10;</annotation>',
            "amplification",
        ),
        "deep.json": ("[" * DEEP, "nested too deeply"),
        "deep.yaml": ("names:\n" + "- " * 100_000, "nested too deeply"),
        "long.yaml": ("names: " + "[" * DEEP, "over 1 MB"),
        "aliases.yaml": (f"a0: &a0 x\n{aliases}names: *a10", "`names` is neither"),
    }
    paths = [tmp_path / f"of-{name}-" / name for name in files]
    for path, (content, _) in zip(paths, files.values(), strict=True):
        path.parent.mkdir()
        path.with_name("a.png").write_bytes(PHOTO)
        path.with_name("a.txt").touch()
        with path.open("wb") as file:
            if content is None:
                file.truncate(10**9)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
    printed = subprocess.check_output([sys.executable, "-c", CAPPED, *paths], text=True)
    for line, (_, cause) in zip(printed.splitlines(), files.values(), strict=True):
        assert cause in line
