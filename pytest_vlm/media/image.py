"""An image file -> its picture, or a TIFF's pages. Only headers are read until pixels are due."""

from functools import partial
from io import BytesIO

from PIL import ExifTags, Image, UnidentifiedImageError

from pytest_vlm.media import limits
from pytest_vlm.media.colour import srgb_transform, to_srgb
from pytest_vlm.media.limits import BadMedia, Size
from pytest_vlm.media.metadata import strip
from pytest_vlm.media.picture import Source

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_LOSSY = {"JPEG", "HEIF", "AVIF"}

# Pillow's own limit, which can be set only for the whole process, is below what phones take.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, limits.PIXELS)


def image_sources(kind: str, data: bytes, pages: tuple[int, int] | None) -> list[Source]:
    if kind != "TIFF":
        limits.page_range(1, pages)
        return [_source(kind, data)]
    frames = _tiff_pages(data, most=pages[1] if pages else limits.PAGES + 1)
    chosen = limits.page_range(len(frames), pages)
    return [
        _source(kind, data, frames[page])._replace(held_bytes=len(data) // len(chosen))
        for page in chosen
    ]


def _source(kind: str, data: bytes, frame: int = 0) -> Source:
    stripped = strip(kind, data)
    if stripped:
        data, exif, profile = stripped.data, stripped.exif, stripped.profile
    if stripped and stripped.header:
        size, mode = stripped.header
    else:
        file = _open(kind, data, frame)
        size, mode = file.size, "RGBA" if file.has_transparency_data else file.mode
        if not stripped:  # a TIFF has no `exif` here: its decoder turns it upright
            exif, profile = file.info.get("exif") or b"", file.info.get("icc_profile") or b""
    limits.check_pixels(size)
    orientation = _orientation(exif)
    render = partial(_render, kind, data, frame, orientation, profile)
    if not stripped and kind in ("JPEG", "PNG", "WEBP"):
        render((1, 1))  # its structure is broken: only decoding tells whether the picture is
    passes = (
        stripped
        and stripped.ordinary
        and orientation not in _TURNS
        and mode in ("RGB", "L")
        and not srgb_transform(profile, mode)
    )
    lossy = kind in _LOSSY or (kind == "WEBP" and data[12:16] == b"VP8 ")
    original = (f"image/{kind.lower()}", data) if passes else None
    return Source(_turned(size, orientation), render, lossy, original, len(data))


def _render(
    kind: str, data: bytes, frame: int, orientation: int, profile: bytes, least: Size
) -> Image.Image:
    file = _open(kind, data, frame)
    limits.check_pixels(file.size)  # a crafted file may state two sizes
    if kind == "JPEG":
        file.draft(None, _turned(least, orientation))
    file.load()
    image = to_srgb(file, profile)
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


def _open(kind: str, data: bytes, frame: int = 0) -> Image.Image:
    try:
        if kind == "HEIF":
            from pillow_heif import HeifImageFile

            return HeifImageFile(BytesIO(data))  # type: ignore[no-untyped-call]
        image = Image.open(BytesIO(data), formats=[kind])
    except (UnidentifiedImageError, SyntaxError):
        raise BadMedia(f"is a damaged or unusual {kind} file: save it again") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise BadMedia(f"is {limits.TOO_MANY_PIXELS}: use a smaller picture") from None
    image.seek(frame)
    return image


def _tiff_pages(data: bytes, most: int) -> list[int]:
    """The frames that are pages, as far as `most`. The others are previews of them."""
    from PIL import ImageSequence

    pages = []
    for frame, image in enumerate(ImageSequence.Iterator(_open("TIFF", data))):
        if frame == 0 or not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1:
            pages.append(frame)
        if len(pages) == most:
            break
    return pages


def _orientation(exif: bytes) -> int:
    if not exif:
        return 1
    tags = Image.Exif()
    try:
        tags.load(exif)
        return int(tags.get(ExifTags.Base.Orientation, 1))
    except Exception:  # viewers, too, show a picture whose EXIF is broken as it is stored
        return 1


def _turned(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if 5 <= orientation <= 8 else size
