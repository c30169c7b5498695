"""A request's system prompt, pictures and question, as chat messages."""

import asyncio
from binascii import b2a_base64
from typing import Any
from uuid import uuid4

from msgspec import Raw

from pytest_vlm.backends.endpoint.kinds import VLLM, Kind
from pytest_vlm.core.exchange import Request

PIECE = 3 * 2**17
"""Bytes encoded at a go: about half a millisecond, and whole base64 groups."""


async def build_messages(request: Request, kind: Kind) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    for visual in request.visuals:
        for picture in visual.pictures:
            url = await _data_url(*picture.encoded(kind.image_formats))
            parts.append({"type": "image_url", "image_url": {"url": url}})
            if kind is VLLM and request.cold:
                parts[-1]["uuid"] = uuid4().hex  # its vision cache ignores `cache_salt`
    content = [*parts, {"type": "text", "text": request.prompt}] if parts else request.prompt
    system = [{"role": "system", "content": request.system}] if request.system else []
    return [*system, {"role": "user", "content": content}]


async def _data_url(mime: str, data: bytes) -> Raw:
    """As ready JSON, so that megabytes of base64 are never decoded to text or searched."""
    pieces = [b'"data:%s;base64,' % mime.encode()]
    view = memoryview(data)
    for start in range(0, len(data), PIECE):
        if start:
            await asyncio.sleep(0)  # other requests are being timed on this loop
        pieces.append(b2a_base64(view[start : start + PIECE], newline=False))
    return Raw(b"".join([*pieces, b'"']))
