"""One picture on its way to a model: sized, perturbed and encoded only when that is asked for."""

from collections.abc import Callable, Collection
from io import BytesIO
from threading import RLock
from typing import Any, NamedTuple

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from pytest_vlm.media.limits import BadMedia, Size, reading

JPEG, PNG, WEBP = "image/jpeg", "image/png", "image/webp"

# In order of preference: the first two keep every pixel.
_ENCODINGS: dict[str, dict[str, Any]] = {
    PNG: {"format": "PNG", "compress_level": 2},
    WEBP: {"format": "WEBP", "lossless": True, "method": 0, "quality": 0},
    JPEG: {"format": "JPEG", "quality": 95, "subsampling": "4:4:4"},
}
_SMALL_PIXELS = 1_000_000
_JPEG_SIDE = 65_500
THUMBNAIL_SIDE = 512
_LEAST_THUMBNAIL_SIDE = 320


class Source(NamedTuple):
    """An image, a page or a frame, not yet decoded."""

    size: Size
    """Upright."""
    render: Callable[[Size], Image.Image]
    """Upright sRGB pixels, in whatever size is cheapest but no smaller than the one given."""
    lossy: bool = False
    original: tuple[str, bytes] | None = None
    """A MIME type and the file without its metadata, if that holds the very same pixels."""
    held_bytes: int = 0


def fit(size: Size, side: int | None) -> Size:
    """`size`, shrunk so that neither side is over `side`."""
    if side is None or max(size) <= side:
        return size
    scale = side / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resized(image: Image.Image, size: Size) -> Image.Image:
    if image.size == size:
        return image
    return image.resize(size, Image.Resampling.BICUBIC, reducing_gap=3)


def thumbnail(source: Source) -> bytes:
    # A JPEG decodes at a half, a quarter or an eighth for free: any size in range will do.
    image = source.render(fit(source.size, _LEAST_THUMBNAIL_SIDE))
    image = resized(image, fit(image.size, THUMBNAIL_SIDE))
    return _save(image, format="JPEG", quality=70)


class LazyPicture:
    """The `Picture` that backends get. `image` and `encoded` block, and release the GIL."""

    def __init__(
        self,
        name: str,
        source: Source,
        size: Size,
        perturb: Callable[[Image.Image], Image.Image] | None = None,
    ) -> None:
        self.size, self.source_size = size, source.size
        self._name, self._source, self._perturb = name, source, perturb
        self._lock = RLock()
        self._image: Image.Image | None = None
        self._files: dict[str, bytes] = {}
        if source.original and size == source.size and not perturb:
            self._files.update([source.original])
        self.untouched = bool(self._files)
        # A photo would be many times larger as a PNG. It becomes a JPEG instead, and that
        # JPEG's pixels are the picture, so that local models see what servers see.
        large = size != source.size or size[0] * size[1] > _SMALL_PIXELS
        self._as_jpeg = source.lossy and large and not self.untouched and max(size) <= _JPEG_SIDE

    @property
    def weight(self) -> int:
        """The most bytes that it is likely to hold."""
        return self._source.held_bytes + 5 * self.size[0] * self.size[1]

    def image(self) -> Image.Image:
        with self._lock, reading(self._name):
            if self._image is None:
                self._image = self._pixels()
            return self._image

    def encoded(self, formats: Collection[str]) -> tuple[str, bytes]:
        with self._lock, reading(self._name):
            own = [JPEG] if self._as_jpeg else list(self._files)[: self.untouched]
            mime = next((mime for mime in (*own, *_ENCODINGS) if mime in formats), None)
            if mime is None:
                raise BadMedia(f"can't be sent as any of {', '.join(formats)}")
            return mime, self._file(mime)

    def _file(self, mime: str) -> bytes:
        if mime not in self._files:
            image = self._render() if self._as_jpeg and mime == JPEG else self._pixels()
            self._files[mime] = _save(image, **_ENCODINGS[mime])
        return self._files[mime]

    def _pixels(self) -> Image.Image:
        if self._image is not None:
            return self._image
        image = JpegImageFile(BytesIO(self._file(JPEG))) if self._as_jpeg else self._render()
        return _bare(image)

    def _render(self) -> Image.Image:
        image = resized(self._source.render(self.size), self.size)
        return self._perturb(_bare(image)) if self._perturb else image


def _bare(image: Image.Image) -> Image.Image:
    """A plain copy, with no metadata for an encoder or a user's backend to pass on."""
    image = image.copy()
    image.info = {}
    return image


def _save(image: Image.Image, **encoding: Any) -> bytes:
    file = BytesIO()
    (_bare(image) if image.info else image).save(file, **encoding)
    return file.getvalue()
