"""Small media, made on the spot."""

from fractions import Fraction
from io import BytesIO
from random import Random

import av
from PIL import Image, ImageChops, ImageStat

WEB = {"image/jpeg", "image/png", "image/webp"}


def saved(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def quadrants(size=(96, 64)):
    """No turn or flip leaves it the same."""
    colours = bytes([200, 30, 30, 30, 200, 30, 30, 30, 200, 220, 220, 220])
    return Image.frombytes("RGB", (2, 2), colours).resize(size, Image.Resampling.NEAREST)


def grainy(size=(96, 64)):
    return Image.frombytes("RGB", size, Random(0).randbytes(size[0] * size[1] * 3))


def distance(first, second):
    assert first.size == second.size
    return max(ImageStat.Stat(ImageChops.difference(first, second.convert("RGB"))).mean)


def exif(orientation=1):
    tags = Image.Exif()
    tags[0x0112] = orientation
    tags[0x013B] = "SECRET artist"
    return tags.tobytes()


def write_video(
    path, frames, codec="libx264", stamps=None, rotation=0, mirror=False, muxing=None, **options
):
    """`stamps` are in milliseconds. Without them the rate is NTSC's."""
    with av.open(str(path), "w", options=muxing) as container:
        stream = container.add_stream(codec, Fraction(30000, 1001), {"g": "20", **options})
        encoder = stream.codec_context
        encoder.width, encoder.height = frames[0].size
        encoder.pix_fmt = "yuv420p"
        if stamps:
            encoder.time_base = Fraction(1, 1000)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_image(image)
            frame.pts = stamps[index] if stamps else index
            frame.time_base = Fraction(1, 1000) if stamps else Fraction(1001, 30000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def moving(count):
    """Frames that all differ."""
    grain = grainy()
    return [ImageChops.offset(grain, index, index // 96) for index in range(count)]
