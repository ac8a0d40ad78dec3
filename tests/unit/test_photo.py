import io

import numpy as np
import pytest
from PIL import Image

from phonebrand import PhotoError
from phonebrand.files import MAX_BYTES, find_photos
from phonebrand.photo import WORKING_SIDE, check_header, decode
from phonebrand.samples import draw_phone
from tests.support.pictures import encoded, png_claiming, real_data

PHONE = draw_phone("NOKIA")
UNDOES = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # EXIF orientation: Image.Transpose


def difference(pixels, image):
    return np.abs(pixels.astype(int) - np.asarray(image.convert("RGB"))).mean()


def code_of(source):
    with pytest.raises(PhotoError) as caught:
        decode(source)
    return caught.value.code


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_every_format_decodes_whole_and_is_refused_cut_short(kind):
    content = encoded(PHONE, kind)
    assert difference(decode(content).pixels, PHONE) < 3
    assert code_of(content[: len(content) // 2]) == "truncated_image"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", UNDOES)
def test_exif_orientation_is_applied(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo = decode(encoded(PHONE.transpose(UNDOES[orientation]), kind, exif=exif.tobytes()))
    assert photo.original_size == PHONE.size
    assert difference(photo.pixels, PHONE) < 3


def test_sixteen_bit_grey_keeps_its_tones():
    ramp = np.tile(np.arange(256, dtype=np.uint16), (40, 1))
    pixels = decode(encoded(Image.fromarray(ramp * 257), "PNG")).pixels
    assert np.abs(pixels[..., 0] - ramp.astype(int)).max() <= 1


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("L", "JPEG"), ("1", "PNG")])
def test_other_modes_become_rgb(mode, kind):
    image = PHONE.convert(mode)
    assert difference(decode(encoded(image, kind)).pixels, image) < 3


@pytest.mark.parametrize("size", [(40, 40), (5000, 200)])
def test_transparency_becomes_white(size):
    assert decode(encoded(Image.new("RGBA", size), "PNG")).pixels.min() == 255
    assert decode(encoded(Image.new("P", size), "PNG", transparency=0)).pixels.min() == 255


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_damaged_metadata_does_not_matter(kind):
    content = encoded(PHONE, kind, exif=b"Exif\0\0garbagegarbage")
    assert difference(decode(content).pixels, PHONE) < 3


@pytest.mark.parametrize(("height", "reduced"), [(3600, WORKING_SIDE), (4000, 4000 // 4)])
def test_a_large_photo_is_reduced_and_remembers_its_size(height, reduced):
    photo = decode(encoded(PHONE.resize((height * 3 // 4, height))))
    assert photo.pixels.shape == (reduced, reduced * 3 // 4, 3)
    assert photo.original_size == (height * 3 // 4, height)


@pytest.mark.parametrize(
    ("source", "code"),
    [
        (b"", "empty_file"),
        (b"dear kiosk", "not_an_image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not_an_image"),
        (encoded(PHONE)[:60], "truncated_image"),
        (png_claiming(16_000, 16_000), "too_many_pixels"),
        (png_claiming(90_000, 90_000), "too_many_pixels"),
        ("no/such.jpg", "file_not_found"),
        (".", "unreadable_file"),
        (np.zeros((9, 9, 3)), "unsupported_array"),
        (np.zeros((3, 9, 9), np.uint8), "unsupported_array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_bad_input_names_its_cause(source, code):
    assert code_of(source) == code


def test_the_limits_are_where_the_docs_put_them(tmp_path):
    check_header(io.BytesIO(png_claiming(20_000, 12_500)))
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert code_of(tmp_path / "huge.jpg") == "file_too_large"


def test_files_from_real_cameras_and_programs_decode():
    photos = {path.name: decode(path) for path in find_photos([real_data("image-files")])}
    assert len(photos) > 200
    upright = Image.fromarray(photos["Portrait_1.jpg"].pixels)
    for orientation in range(2, 9):
        assert difference(photos[f"Portrait_{orientation}.jpg"].pixels, upright) < 5
