"""The one decoder: any supported picture becomes a small, upright RGB working copy."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import IO, Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from phonebrand.errors import PhotoError
from phonebrand.files import check_length, read_photo
from phonebrand.tones import flattened, in_srgb

MAX_PIXELS = 250_000_000
WORKING_SIDE = 1024
_NEAR_ENOUGH = 0.94  # cameras make 4,000 or 8,000 pixels, just under a multiple of that side
# Named, because some of Pillow's other plugins hand the file to an outside program.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")

Pixels = NDArray[np.uint8]
Source = str | os.PathLike[str] | bytes | bytearray | IO[bytes] | NDArray[Any] | Image.Image
SOURCE_TYPES = (str, os.PathLike, bytes, bytearray, memoryview, io.IOBase, np.ndarray, Image.Image)

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit would refuse a 200-megapixel camera


@dataclass(frozen=True)
class Photo:
    pixels: Pixels
    original_size: tuple[int, int]  # width and height, upright


def decode(source: Source, side: int = WORKING_SIDE) -> Photo:
    """Raises `PhotoError`, naming the cause, for anything that is not a whole picture."""
    held = snapshot(source)
    with _faults_named():
        return _working_copy(_open(io.BytesIO(held)) if isinstance(held, bytes) else held, side)


def snapshot(source: Source) -> bytes | Image.Image:
    """The photo in a form that can be decoded again, whatever its owner does with it next."""
    if not isinstance(source, SOURCE_TYPES):
        raise TypeError(f"A photo is a path, bytes, a file, an array or an image: {type(source)}")
    with _faults_named():
        if isinstance(source, np.ndarray):
            return _from_array(source.copy())
        if isinstance(source, Image.Image):
            return source.copy()
        if isinstance(source, str | os.PathLike):
            return read_photo(source)
        return bytes(source.read() if isinstance(source, io.IOBase) else source)


def check_header(file: IO[bytes]) -> None:
    """Refuse what a header alone shows to be unusable, without decoding any pixels."""
    with _faults_named():
        _open(file)


def upright_size(path: Path) -> tuple[int, int]:
    """As `decode` would give it, from the header where that is enough."""
    with path.open("rb") as file, _faults_named():
        image = _open(file)
        is_turned_already = image.format == "TIFF"
        return image.size if is_turned_already else _upright(image.size, _orientation(image))


def _upright(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return size[::-1] if orientation in (5, 6, 7, 8) else size


def _too_many_pixels() -> PhotoError:
    limit = MAX_PIXELS // 10**6
    return PhotoError("too_many_pixels", f"The picture is over the {limit} megapixel limit.")


def _check_area(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise _too_many_pixels()


def _open(file: IO[bytes]) -> Image.Image:
    length = file.seek(0, os.SEEK_END)
    if length == 0:
        raise PhotoError("empty_file", "The file is empty.")
    check_length(length)
    file.seek(0)
    signature = file.read(16)
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if any(accepts and accepts(signature) for _, accepts in map(Image.OPEN.get, FORMATS)):  # type: ignore[misc]
            raise OSError("its header is incomplete") from None
        message = f"The file is not a picture in a supported format ({', '.join(FORMATS)})."
        raise PhotoError("not_an_image", message) from None
    _check_area(*image.size)
    return image


@contextmanager
def _faults_named() -> Iterator[None]:
    try:
        yield
    except PhotoError, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise _too_many_pixels() from None
    except Exception as error:  # each codec has exception types of its own
        cause = " ".join(str(error).split())
        message = f"The picture is cut short or damaged: {cause}"
        raise PhotoError("truncated_image", message) from error


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    has_picture_shape = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if array.dtype != np.uint8 or not has_picture_shape or array.size == 0:
        raise PhotoError(
            "unsupported_array",
            "An array must be uint8 grey, RGB or RGBA, with the channels last; "
            f"this one is {array.dtype} of shape {array.shape}.",
        )
    return Image.fromarray(array)


def _working_copy(image: Image.Image, side: int) -> Photo:
    _check_area(*image.size)
    width, height = image.size
    scale = min(1, side / max(width, height))
    small = (max(1, round(width * scale)), max(1, round(height * scale)))
    # A JPEG decodes at a half, quarter or eighth of its size, even if that falls a little short.
    image.draft("RGB", (ceil(small[0] * _NEAR_ENOUGH), ceil(small[1] * _NEAR_ENOUGH)))
    small = min(small, image.size)
    image.load()
    orientation, profile = _orientation(image), image.info.get("icc_profile")
    if (image.mode != "RGB" or image.has_transparency_data) and image.width > 4 * small[0]:
        # Thinned out first, because converting 250 megapixels would take gigabytes.
        image = image.resize((4 * small[0], 4 * small[1]), Image.Resampling.NEAREST)
    image = flattened(image).resize(small, Image.Resampling.BICUBIC, reducing_gap=2)
    image = in_srgb(image, profile)
    # Only the orientation is kept, so that odd values in other tags cannot fail the turn.
    image.info = {}
    image.getexif().clear()
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return Photo(np.asarray(image), _upright((width, height), orientation))


def _orientation(loaded: Image.Image) -> int:
    """Asked after loading, because TIFF turns its own pixels then and drops the tag."""
    try:
        return int(loaded.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # damaged metadata is no reason to refuse a whole picture
        return 1
