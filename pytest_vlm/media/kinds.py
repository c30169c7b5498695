"""What a file is, by its first bytes: extensions are often wrong."""

import re

from pytest_vlm.media.limits import BadMedia

HEAD_BYTES = 1024
MEDIA_SUFFIXES = frozenset(
    re.findall(
        r"\.\w+",
        ".jpg .jpeg .jfif .png .webp .gif .tif .tiff .bmp .avif .heic .heif .jp2 .ppm .pgm .pbm "
        ".pdf .mp4 .m4v .mov .3gp .mkv .webm .avi .mpg .mpeg .mts .flv .ogv .wmv",
    )
)
"""For finding media in a folder. A file that a task names may have any."""

# The images go by Pillow's names. No other of its decoders is ever used.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WEBP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM....\0\0\0\0",
    "AVIF": rb"....ftyp(?:avi[fs]|m[is]f1(?:....){1,6}?avif)",
    "HEIF": rb"....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1)",
    "JPEG2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "PPM": rb"P[1-6]\s",
    "PDF": rb".*?%PDF-[12]",
    "LFS": rb"version https://git-lfs",
    "MARKUP": rb"(?:\xef\xbb\xbf)?\s*<(?i:!doctype|html|\?xml|svg)",
    "EMPTY": rb"\Z",
}
_KIND = re.compile(
    b"|".join(b"(?P<%b>%b)" % (kind.encode(), start) for kind, start in _SIGNATURES.items()),
    re.DOTALL,
)
_SUFFIXES = {"JPEG": ".jpg", "JPEG2000": ".jp2", "HEIF": ".heic"}
_NOT_MEDIA = {
    "LFS": "is a Git LFS pointer, not the file itself: run `git lfs pull`",
    "MARKUP": "is a web page, SVG or XML, not a picture: use a PNG or JPEG of it",
    "EMPTY": "is empty: replace it",
}


def suffix_of(head: bytes) -> str:
    """The extension for an image or PDF that starts so, or nothing."""
    match = _KIND.match(head[:HEAD_BYTES])
    kind = str(match.lastgroup) if match else "EMPTY"
    return "" if kind in _NOT_MEDIA else _SUFFIXES.get(kind, f".{kind.lower()}")


def kind_of(head: bytes) -> str:
    """An image format, PDF, or else VIDEO, which is for FFmpeg to confirm."""
    match = _KIND.match(head[:HEAD_BYTES])
    kind = str(match.lastgroup) if match else "VIDEO"
    if kind in _NOT_MEDIA:
        raise BadMedia(_NOT_MEDIA[kind])
    return kind
