"""Taking a JPEG, PNG or WebP apart from its metadata, without decoding it.

Only the parts that the pixels need are kept, so metadata of an unknown kind goes too.
"""

import re
import struct
import zlib
from collections.abc import Callable
from typing import NamedTuple


class Stripped(NamedTuple):
    data: bytes
    exif: bytes
    profile: bytes
    ordinary: bool
    """8 bits a sample, and coded in a way that every decoder of the format reads."""
    header: tuple[tuple[int, int], str] | None = None
    """An ordinary JPEG's size and mode, which saves parsing it again."""


_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # what can't stand within a scan's data
_APP0, _APP1, _APP2, _APP14, _START_OF_SCAN, _END = 0xE0, 0xE1, 0xE2, 0xEE, 0xDA, 0xD9
_HUFFMAN_FRAMES = (0xC0, 0xC1, 0xC2)
_JPEG_MODES = {1: "L", 3: "RGB"}
_PNG_KEPT = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"pHYs", b"sRGB", b"gAMA", b"cHRM"}
_PROFILE_BYTES = 1 << 24


def strip(kind: str, data: bytes) -> Stripped | None:
    """None for another format, and for a file that is cut short or broken."""
    try:
        return _STRIPPERS[kind](data) if kind in _STRIPPERS else None
    except (struct.error, zlib.error, IndexError):
        return None


def _jpeg(data: bytes) -> Stripped | None:
    kept: list[bytes | memoryview] = [data[:2]]
    profile: list[bytes] = []
    exif, header, scanned = b"", None, False
    marker = _MARKER.search(data, 2)
    while marker:
        start = marker.start()
        code = data[start + 1]
        if code == _END:
            kept.append(marker[0])
            whole = b"".join(kept), exif, b"".join(part[2:] for part in sorted(profile))
            return Stripped(*whole, header is not None, header) if scanned else None
        end = start + 2 + struct.unpack_from(">H", data, start + 2)[0]
        body = data[start + 4 : end]
        marker = _MARKER.search(data, end)
        if code == _START_OF_SCAN and marker:
            scanned = True
            kept.append(memoryview(data)[start : marker.start()])
        elif code < _APP0:
            if code in _HUFFMAN_FRAMES:
                bits, height, width, channels = struct.unpack_from(">BHHB", body)
                if bits == 8 and width and height and channels in _JPEG_MODES:
                    header = (width, height), _JPEG_MODES[channels]
            kept.append(data[start:end])
        # These two say which colour space the samples are in. JFIF's thumbnail goes.
        elif code == _APP0 and body.startswith(b"JFIF\0") and len(body) >= 12:
            kept.append(b"\xff\xe0\0\x10" + body[:12] + b"\0\0")
        elif code == _APP14 and body.startswith(b"Adobe") and len(body) >= 12:
            kept.append(b"\xff\xee\0\x0e" + body[:12])
        elif code == _APP1 and body.startswith(b"Exif\0\0"):
            exif = exif or body
        elif code == _APP2 and body.startswith(b"ICC_PROFILE\0"):
            profile.append(body[12:])  # a part's number, the count of parts, the part
    return None


def _png(data: bytes) -> Stripped | None:
    view, start, name = memoryview(data), 8, b""
    kept, exif, profile, drawn = [view[:8]], b"", b"", False
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", data, start)
        end = start + 8 + length
        (checksum,) = struct.unpack_from(">I", data, end)
        body = view[start + 8 : end]
        if name in _PNG_KEPT:
            if zlib.crc32(view[start + 4 : end]) != checksum:
                return None
            drawn |= name == b"IDAT"
            kept.append(view[start : end + 4])
        elif name == b"eXIf":
            exif = bytes(body)
        elif name == b"iCCP":
            packed = bytes(body).partition(b"\0")[2][1:]
            profile = zlib.decompressobj().decompress(packed, _PROFILE_BYTES)
        start = end + 4
    return Stripped(b"".join(kept), exif, profile, ordinary=data[24] == 8) if drawn else None


def _webp(data: bytes) -> Stripped | None:
    chunks: dict[bytes, bytes] = {}
    start, size = 12, 8 + struct.unpack_from("<I", data, 4)[0]
    if size > len(data):
        return None
    while start < size:
        name, length = struct.unpack_from("<4sI", data, start)
        end = start + 8 + length + length % 2
        chunks.setdefault(name, data[start:end])
        start = end
    exif, profile = chunks.get(b"EXIF", b"")[8:], chunks.get(b"ICCP", b"")[8:]
    picture = chunks.get(b"VP8 ") or chunks.get(b"VP8L")
    if not picture or b"ALPH" in chunks:  # animated or transparent: it will be decoded anyway
        return Stripped(data, exif, profile, ordinary=False)
    header = struct.pack("<4sI4s", b"RIFF", len(picture) + 4, b"WEBP")
    return Stripped(header + picture, exif, profile, ordinary=True)


_STRIPPERS: dict[str, Callable[[bytes], Stripped | None]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "WEBP": _webp,
}
