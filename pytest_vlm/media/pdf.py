"""A PDF -> its pages, each drawn when its pixels are due."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Lock

import pypdfium2 as pdfium
from PIL import Image

from pytest_vlm.media import limits
from pytest_vlm.media.limits import BadMedia, Size
from pytest_vlm.media.picture import Source

# PDFium may be used by one thread at a time, even for different documents. So its objects are
# closed under the lock too, never by the garbage collector.
_PDFIUM = Lock()


def pdf_sources(path: Path, pages: tuple[int, int] | None, dpi: int) -> list[Source]:
    scale = dpi / 72 * (1 - 1e-6)  # or rounding noise would add a pixel to whole inches
    with _document(path) as document:
        points = {i: document.get_page_size(i) for i in limits.page_range(len(document), pages)}
    sources = []
    for index, (width, height) in points.items():
        size = math.ceil(width * scale), math.ceil(height * scale)
        limits.check_pixels(size, "lower `pdf_dpi`")
        sources.append(Source(size, partial(_render, path, index, scale, size)))
    return sources


def _render(path: Path, index: int, scale: float, full: Size, least: Size) -> Image.Image:
    scale *= min(1, 2 * max(least) / max(full))  # small text is clearer drawn large and shrunk
    with (
        _document(path) as document,
        closing(document[index]) as page,
        closing(page.render(scale=scale, rev_byteorder=True)) as bitmap,
    ):
        image: Image.Image = bitmap.to_pil().convert("RGB")
    return image


@contextmanager
def _document(path: Path) -> Iterator[pdfium.PdfDocument]:
    with _PDFIUM:
        try:
            document = pdfium.PdfDocument(path)
        except pdfium.PdfiumError as error:
            if "password" in str(error).lower():
                raise BadMedia("needs a password: save a copy without one") from None
            raise BadMedia("is a damaged PDF: save it again") from None
        with closing(document):
            document.init_forms()  # or what was typed into a form isn't drawn
            yield document
