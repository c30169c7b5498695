"""An http(s) or data: URL -> a file. No message repeats the URL, which may hold a secret."""

import asyncio
import base64
import binascii
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote_to_bytes

from pytest_vlm.media import limits
from pytest_vlm.media.limits import BadMedia


def fetch(url: str, destination: Path) -> None:
    with destination.open("wb") as file:
        if url[:5].lower() == "data:":
            file.write(_inline_bytes(url))
            return
        # In a thread of its own, since the caller's may be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _download(url, file)).result()


def _inline_bytes(url: str) -> bytes:
    header, _, content = url.partition(",")
    data = unquote_to_bytes(content)
    if not header.lower().endswith(";base64"):
        return data
    try:
        return base64.urlsafe_b64decode(data + b"==")  # reads both alphabets, padded or not
    except binascii.Error:
        raise BadMedia("is not valid base64: encode the file again") from None


async def _download(url: str, file: BinaryIO) -> None:
    import aiohttp

    stall = limits.STALL_SECONDS
    timeout = aiohttp.ClientTimeout(limits.DOWNLOAD_SECONDS, sock_connect=stall, sock_read=stall)
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
            session.get(url, headers={"User-Agent": "pytest-vlm"}) as response,
        ):
            if response.status != 200:
                raise BadMedia(f"could not be fetched (HTTP {response.status}): check the URL")
            limits.check_bytes(response.content_length or 0, limits.DOWNLOAD_BYTES)
            async for chunk in response.content.iter_any():
                limits.check_bytes(file.tell() + len(chunk), limits.DOWNLOAD_BYTES)
                file.write(chunk)
    except TimeoutError:
        raise BadMedia(
            f"took too long to fetch (the limit is {limits.DOWNLOAD_SECONDS} s, or {stall} s of "
            "silence): download it, and give its path"
        ) from None
    except (aiohttp.ClientError, ValueError) as error:
        # Only a connector's error stops at the host.
        cause = error if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
        raise BadMedia(f"could not be fetched ({cause}): check the URL") from None
