import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from phonebrand import PhotoError
from phonebrand.files import MAX_BYTES, find_photos
from phonebrand.photo import WORKING_SIDE, check_header, decode, upright_size
from phonebrand.samples import draw_phone
from tests.support.pictures import encoded, in_every_format, png_claiming, real_data

PHONE = draw_phone("NOKIA")
UNDOES = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # EXIF orientation: Image.Transpose


def difference(pixels, image):
    return np.abs(pixels.astype(int) - np.asarray(image.convert("RGB"))).mean()


def srgb_with_gamma(gamma):
    """sRGB's profile with another tone curve, which its three channels share."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    start = profile.index(b"para")
    curve = b"para" + struct.pack(">IHHi", 0, 0, 0, round(gamma * 65536))
    return profile[:start] + curve + profile[start + len(curve) :]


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


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", [1, 3, 5, 6])
def test_the_upright_size_is_read_from_the_header(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / "photo.jpg"
    path.write_bytes(encoded(Image.new("RGB", (64, 32)), kind, exif=exif.tobytes()))
    expected = (32, 64) if orientation > 4 else (64, 32)
    assert upright_size(path) == decode(path).original_size == expected


@pytest.mark.parametrize(
    ("white", "dtype", "kind"),
    [
        (65535, "<u2", "PNG"),
        (65535, ">u2", "TIFF"),
        (4095, "<u2", "PNG"),
        (255, "<u2", "PNG"),
        (65535, "<i4", "TIFF"),
        (1, "<f4", "TIFF"),
    ],
)
def test_deep_grey_keeps_its_tones_and_a_dim_picture_stays_dim(white, dtype, kind):
    ramp = np.tile(np.arange(100), (40, 1))
    deep = Image.fromarray((ramp * (white / 255)).astype(dtype))
    assert np.abs(decode(encoded(deep, kind)).pixels[..., 0] - ramp).max() <= 1


def test_deep_grey_may_be_transparent():
    grey = Image.fromarray(np.array([[0, 128 * 257]], np.uint16))
    assert decode(encoded(grey, "PNG", transparency=0)).pixels[0, :, 0].tolist() == [255, 128]


@pytest.mark.parametrize(("mode", "kind"), [("RGB", "JPEG"), ("RGBA", "PNG"), ("P", "PNG")])
def test_a_profile_with_other_tones_is_applied(mode, kind):
    linear = Image.new("RGB", (16, 16), (51, 51, 51)).convert(mode)  # a fifth of white's light
    pixels = decode(encoded(linear, kind, icc_profile=srgb_with_gamma(1))).pixels
    assert np.abs(pixels.astype(int) - 124).max() <= 1


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_an_srgb_damaged_or_misplaced_profile_changes_no_pixel(mode):
    image = PHONE.convert(mode)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for profile in (srgb, srgb[:200], b"garbage"):
        with_profile = decode(encoded(image, icc_profile=profile))
        assert np.array_equal(with_profile.pixels, decode(encoded(image)).pixels)


def test_a_phone_looks_the_same_however_it_is_saved():
    phone = PHONE.reduce(4)
    for name, content in in_every_format(phone).items():
        expected = phone.convert("L") if name == "grey16.png" else phone
        assert difference(decode(content).pixels[:, 40:], expected.crop((40, 0, 120, 160))) < 4, (
            name
        )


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
    paths = find_photos([real_data("image-files")])
    photos = {path.name: decode(path) for path in paths}
    assert len(photos) > 200
    assert [upright_size(path) for path in paths] == [photos[p.name].original_size for p in paths]
    for name in ("Portrait", "Landscape"):
        upright = Image.fromarray(photos[f"{name}_1.jpg"].pixels)
        for orientation in range(2, 9):
            assert difference(photos[f"{name}_{orientation}.jpg"].pixels, upright) < 5
