"""Drawing with smooth edges, in the fonts that matplotlib ships."""

from functools import cache
from pathlib import Path
from random import Random

from matplotlib import get_data_path
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from pytest_vlm.tasks.generator.shapes import COLOURS, Point, Shape

SANS, BOLD = "DejaVuSans", "DejaVuSans-Bold"
SERIF, ITALIC = "DejaVuSerif", "DejaVuSerif-Italic"
MONO, MONO_BOLD = "DejaVuSansMono", "DejaVuSansMono-Bold"
INK, GREY, PALE = "#1c1c1c", "#666666", "#e8ecf1"
OVERSAMPLING = 2


class Canvas:
    def __init__(self, width: int, height: int, ground: str = "white") -> None:
        self._image = Image.new("RGB", (width * OVERSAMPLING, height * OVERSAMPLING), ground)
        self._draw = ImageDraw.Draw(self._image)

    def text(
        self,
        at: Point,
        words: str,
        size: int,
        font: str = SANS,
        fill: str = INK,
        anchor: str = "lm",
    ) -> None:
        face = _font(font, size * OVERSAMPLING)
        self._draw.text(_scaled(at)[0], words, fill, face, anchor)

    def box(self, start: Point, end: Point, fill: str | None, outline: str | None = None) -> None:
        self._draw.rectangle(_scaled(start, end), fill, outline, OVERSAMPLING)

    def line(self, start: Point, end: Point, fill: str = GREY, width: int = 1) -> None:
        self._draw.line(_scaled(start, end), fill, width * OVERSAMPLING)

    def shapes(self, *shapes: Shape) -> "Canvas":
        for shape in shapes:
            self._draw.polygon(_scaled(*shape.outline), COLOURS[shape.colour])
        return self

    def image(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLING)


def photographed(page: Image.Image, chance: Random) -> Image.Image:
    """The page askew on a desk: soft, grainy and unevenly lit."""
    angle = chance.choice((-1, 1)) * chance.uniform(2, 5)
    photo = page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor="#6b5a48")
    light = Image.linear_gradient("L").resize(photo.size).point(lambda value: 255 - value // 4)
    photo = ImageChops.multiply(photo.filter(ImageFilter.GaussianBlur(0.6)), light.convert("RGB"))
    grain = Image.frombytes("L", photo.size, chance.randbytes(photo.width * photo.height))
    return Image.blend(photo, grain.convert("RGB"), 0.07)


def _scaled(*points: Point) -> list[Point]:
    return [(x * OVERSAMPLING, y * OVERSAMPLING) for x, y in points]


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    path = Path(get_data_path(), "fonts", "ttf", f"{name}.ttf")
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
