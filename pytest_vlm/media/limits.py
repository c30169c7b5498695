"""What is refused for its size, and how a bad file is reported."""

from collections.abc import Iterator
from contextlib import contextmanager

from pytest_vlm.core.errors import Failure

MB = 1_000_000
FILE_BYTES = 20_000 * MB
IMAGE_BYTES = 300 * MB
DOWNLOAD_BYTES = 500 * MB
DOWNLOAD_SECONDS = 120
STALL_SECONDS = 20
PIXELS = 200_000_000
PAGES = 300
PIXELS_IN_ALL = 1_000_000_000

TOO_MANY_PIXELS = f"over the limit of {PIXELS // MB} megapixels"

Size = tuple[int, int]


class BadMedia(Exception):
    """What is wrong with a file, worded to follow its name."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever goes wrong with one file into a failure of its own tasks."""
    try:
        yield
    except Failure:
        raise
    except BadMedia as error:
        raise Failure("input_error", f"{name} {error}") from None
    except Exception as error:  # decoders raise nearly every kind on damaged input
        # `strerror` is the message without the absolute path.
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise Failure("input_error", f"{name} can't be read ({cause}): replace it") from error


def check_bytes(count: int, limit: int) -> None:
    if count > limit:
        raise BadMedia(f"is over the limit of {limit / MB:,g} MB: use a smaller file")


def check_pixels(size: Size, remedy: str = "use a smaller picture") -> None:
    if size[0] * size[1] > PIXELS:
        raise BadMedia(f"is {size[0]}x{size[1]}, {TOO_MANY_PIXELS}: {remedy}")


def page_range(count: int, pages: tuple[int, int] | None) -> range:
    """The indices of the chosen pages, out of `count`."""
    first, last = pages or (1, count)
    if last > count:
        raise BadMedia(f"ends at page {count}, so it has no page {last}: correct `#page=`")
    if last - first >= PAGES:
        raise BadMedia(
            f"would show {last - first + 1} pages, over the limit of {PAGES}: "
            "choose some, as in `#page=1-5`"
        )
    return range(first - 1, last)


def check_total_pixels(count: int) -> None:
    if count > PIXELS_IN_ALL:
        raise BadMedia(
            f"would show over {PIXELS_IN_ALL // MB:,} megapixels in all: "
            "set `max_image_side`, or show fewer pages or frames"
        )
