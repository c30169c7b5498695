import struct
import zlib
from contextlib import suppress
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageFile, ImageOps
from PIL.PngImagePlugin import PngInfo

from pytest_vlm.core.errors import Failure
from tests.media.samples import WEB, distance, exif, grainy, quadrants, saved

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
RED_IS_BLUE = SRGB.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_upright(shown, prepare, kind, orientation):
    data = saved(quadrants(), kind, exif=exif(orientation))
    reference = saved(quadrants(), "PNG", exif=exif(orientation))
    upright = ImageOps.exif_transpose(Image.open(BytesIO(reference)))
    assert distance(shown(data), upright) < 6
    assert prepare(data).pictures[0].source_size == upright.size


def test_the_three_public_photos_are_one_picture(shown, shared_data):
    first, *others = (shown(shared_data / f"exif/Landscape_{n}.jpg") for n in (1, 3, 6))
    assert first.size == (1800, 1200)
    assert all(distance(first, other) < 4 for other in others)  # each has its number drawn on


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("RGBA", "PNG"),
        ("LA", "PNG"),
        ("RGBA", "WEBP"),
        ("RGBA", "TIFF"),
        ("P", "PNG"),
        ("P", "GIF"),
        ("RGB", "PNG"),
        ("L", "PNG"),
        ("I;16", "PNG"),
    ],
)
def test_black_on_transparent_is_black_on_white(shown, mode, kind):
    ground, ink = {
        "RGBA": ((0, 0, 0, 0), (0, 0, 0, 255)),
        "LA": ((0, 0), (0, 255)),
        "RGB": ((1, 1, 1), (0, 0, 0)),
    }.get(mode, (1, 0))
    image = Image.new(mode, (32, 32), ground)
    image.paste(Image.new(mode, (16, 32), ink))
    if mode == "P":
        image.putpalette([0, 0, 0, 1, 1, 1])
    result = shown(saved(image, kind, **({} if "A" in mode else {"transparency": ground})))
    assert (result.getpixel((2, 2)), result.getpixel((30, 2))) == ((0, 0, 0), (255, 255, 255))


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("P", "GIF"),
        ("P", "PNG"),
        ("L", "JPEG"),
        ("1", "PNG"),
        ("1", "TIFF"),
        ("RGB", "WEBP"),
        ("RGB", "BMP"),
        ("RGB", "AVIF"),
        ("RGB", "PPM"),
        ("RGB", "JPEG2000"),
    ],
)
def test_any_format_under_any_name_is_what_a_viewer_shows(shown, mode, kind):
    image = quadrants().convert(mode)
    assert distance(shown(saved(image, kind), name="photo.PDF"), image) < 6


def test_a_turned_heic_is_turned_once(shown):
    file = BytesIO()
    pillow_heif.from_pillow(quadrants()).save(file, exif=exif(6), quality=90)
    assert distance(shown(file.getvalue()), quadrants().rotate(-90, expand=True)) < 6


@pytest.mark.parametrize(
    ("samples", "kind"),
    [(np.uint16(32896), "PNG"), (np.uint16(32896), "TIFF"), (np.float32(0.502), "TIFF")],
)
def test_deep_grey_is_scaled_not_clipped(shown, samples, kind):
    image = Image.fromarray(np.full((8, 8), samples))
    assert shown(saved(image, kind)).getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_colour_profile_is_applied(shown, kind):
    red = Image.new("RGB", (16, 16), (255, 0, 0))
    blue = Image.new("RGB", (16, 16), (0, 0, 255))
    assert distance(shown(saved(red, kind, icc_profile=RED_IS_BLUE)), blue) < 20
    assert distance(shown(saved(red, kind, icc_profile=b"not a profile")), red) < 3


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize(
    ("kind", "options"), [("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {}), ("WEBP", {})]
)
def test_an_ordinary_image_loses_its_metadata_but_is_not_decoded(
    prepare, monkeypatch, mode, kind, options
):
    image, text = grainy().convert(mode), PngInfo()
    text.add_text("Author", "SECRET")
    private = {"exif": exif(), "xmp": b"SECRET", "comment": b"SECRET", "pnginfo": text}
    clean = saved(image, kind, **options)
    tagged = saved(image, kind, icc_profile=SRGB, **options, **private) + b"SECRET trailer"
    prepare(tagged)  # the profile is tried out once, on a few pixels
    monkeypatch.setattr(ImageFile.ImageFile, "load", None)
    for data in clean, tagged:
        assert prepare(data).pictures[0].encoded(WEB) == (f"image/{kind.lower()}", clean)


def test_a_comment_between_scans_goes_too(prepare):
    clean = saved(grainy(), "JPEG", progressive=True)
    at = clean.rindex(b"\xff\xda")
    tagged = clean[:at] + b"\xff\xfe\0\x08SECRET" + clean[at:]
    assert prepare(tagged).pictures[0].encoded(WEB)[1] == clean


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("accepted", sorted(WEB))
@pytest.mark.parametrize("side", [None, 40])
def test_a_converted_image_carries_no_metadata(prepare, kind, accepted, side):
    data = saved(grainy(), kind, exif=exif(6), comment=b"SECRET", icc_profile=RED_IS_BLUE)
    mime, sent = prepare(data, max_image_side=side).pictures[0].encoded({accepted})
    image = Image.open(BytesIO(sent))
    assert mime == accepted == image.get_format_mimetype()
    assert b"SECRET" not in sent
    assert not {"exif", "icc_profile"} & set(image.info)


def test_a_large_photo_that_must_be_turned_stays_a_jpeg(prepare, shown):
    data = saved(quadrants((1600, 1200)), "JPEG", exif=exif(6))
    assert prepare(data).pictures[0].encoded(WEB)[0] == "image/jpeg"
    assert shown(data).size == (1200, 1600)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("size", "fitted"),
    [((900, 600), (100, 67)), ((40, 3000), (1, 100)), ((120, 9), (100, 8)), ((1, 1), (1, 1))],
)
def test_max_image_side_only_shrinks(prepare, shown, kind, size, fitted):
    data = saved(quadrants(size), kind)
    assert shown(data, max_image_side=100).size == fitted
    assert prepare(data, max_image_side=100).pictures[0].source_size == size


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP"])
def test_a_truncated_file_is_never_sent(prepare, kind):
    data = saved(grainy(), kind)
    with pytest.raises(Failure, match=r"^picture\.bin ") as failure:
        prepare(data[: len(data) // 2]).pictures[0].encoded(WEB)
    assert (failure.value.kind, failure.value.fatal) == ("input_error", False)


def test_a_png_with_damaged_data_is_never_sent(prepare):
    data = bytearray(saved(quadrants(), "PNG"))
    data[45:60] = b"\xff" * 15
    with pytest.raises(Failure):
        prepare(bytes(data)).pictures[0].encoded(WEB)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
        (b"just some words", "no image, PDF or video"),
    ],
)
def test_what_is_no_picture_is_named(prepare, data, cause):
    with pytest.raises(Failure, match=cause):
        prepare(data, name="photo.jpg")


def test_too_many_pixels_are_refused_from_the_header(prepare):
    data = bytearray(saved(quadrants(), "PNG"))
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(Failure, match="over the limit of 200 megapixels"):
        prepare(bytes(data))


@settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    kind=st.sampled_from(["JPEG", "PNG", "WEBP", "GIF"]),
    at=st.integers(0, 700),
    junk=st.binary(min_size=1, max_size=3),
)
def test_damage_anywhere_gives_a_picture_or_an_input_error(prepare, kind, at, junk):
    data = saved(grainy((24, 16)), kind, exif=exif())
    with suppress(Failure):
        (picture,) = prepare(data[:at] + junk + data[at + len(junk) :], max_image_side=64).pictures
        assert b"SECRET" not in picture.encoded(WEB)[1]
        assert picture.image().size == picture.size


def test_a_phones_108_megapixels_are_within_the_limit(prepare):
    data = saved(Image.new("L", (12_000, 9_000), 90), "JPEG")
    assert prepare(data, max_image_side=400).pictures[0].image().size == (400, 300)
