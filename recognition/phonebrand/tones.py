"""Brings any bit depth, transparency and colour profile to plain 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

# Sensors write 10 or 12 bits into a 16-bit file, and programs write fractions as floats.
_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**16 - 1)
_UNNOTICED = 2  # grey levels


def flattened(image: Image.Image) -> Image.Image:
    """Opaque 8-bit grey, RGB or CMYK: the modes that resize well and that profiles describe."""
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    mode = "L" if image.mode in ("1", "L", "LA") else "CMYK" if image.mode == "CMYK" else "RGB"
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def in_srgb(flat: Image.Image, profile: object) -> Image.Image:
    if isinstance(profile, bytes) and (transform := _transform(profile, flat.mode)):
        return transform.apply(flat)
    return flat if flat.mode == "RGB" else flat.convert("RGB")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow would clip deep grey to white."""
    tones = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
    brightest = tones.max()
    white = next((each for each in _WHITES if brightest <= each), brightest)
    if "transparency" in image.info:
        tones[tones == image.info["transparency"]] = white
    return Image.fromarray((tones * (255 / white)).round().astype(np.uint8))


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile with sRGB's tones, such as a phone's Display P3: not worth the time."""
    srgb = ImageCms.createProfile("sRGB")
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:  # damaged, or left over from another mode
        return None
    greys = Image.linear_gradient("L").resize((1, 256))
    shift = np.asarray(transform.apply(greys.convert(mode)), int) - np.asarray(greys)[..., None]
    return transform if mode == "CMYK" or np.abs(shift).max() > _UNNOTICED else None
