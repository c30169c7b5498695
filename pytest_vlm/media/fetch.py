"""An http(s) or data: URL -> a file. No message repeats the URL, which may hold a secret."""

import asyncio
import base64
import binascii
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import quote, unquote_to_bytes, urlsplit

from pytest_vlm.media import limits
from pytest_vlm.media.limits import BadMedia

if TYPE_CHECKING:
    from aiohttp import ClientHandlerType, ClientRequest, ClientResponse
    from yarl import URL

_PAUSES = (0.5, 2.0)  # seconds before each retry
_BUSY = (408, 429, 500, 502, 503, 504)
_STANDARD_ALPHABET = bytes.maketrans(b"-_", b"+/")


class _Transient(BadMedia):
    def __init__(self, cause: object, retry_after: str = "") -> None:
        super().__init__(
            f"could not be fetched in {len(_PAUSES) + 1} tries ({cause}): "
            "check the URL, or try again later"
        )
        self.wait = min(float(retry_after), limits.STALL_SECONDS) if retry_after.isdecimal() else 0


def fetch(url: str, destination: Path) -> None:
    with destination.open("wb") as file:
        if url[:5].lower() == "data:":
            file.write(_inline_bytes(url))
            return
        # In a thread of its own, since the caller's may be running an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _download_with_retries(url, file)).result()


def _inline_bytes(url: str) -> bytes:
    header, _, content = url.partition(",")
    data = unquote_to_bytes(content)
    if not header.lower().endswith(";base64"):
        return data
    try:
        # Either alphabet, padded or not. urlsafe_b64decode warns of + and / from Python 3.15.
        return base64.b64decode(data.translate(_STANDARD_ALPHABET) + b"==")
    except binascii.Error:
        raise BadMedia("is not valid base64: encode the file again") from None


def _as_written(url: str) -> "URL":
    """Only what no URL may hold is escaped: a signature covers the escapes as they are."""
    from yarl import URL

    parts = urlsplit(url)
    target = f"{parts.path}?{parts.query}" if parts.query else parts.path
    target = re.sub("%(?![0-9A-Fa-f]{2})", "%25", target)
    target = quote(target, safe="%/:?#[]@!$&'()*+,;=", errors="surrogateescape")
    return URL(f"{parts.scheme}://{URL(url).raw_authority}{target}", encoded=True)


async def _escaping(request: "ClientRequest", send: "ClientHandlerType") -> "ClientResponse":
    """A redirect's target may hold spaces too."""
    request.url = _as_written(str(request.url))
    return await send(request)


async def _download_with_retries(url: str, file: BinaryIO) -> None:
    for pause in _PAUSES:
        try:
            return await _download(url, file)
        except _Transient as error:
            await asyncio.sleep(max(pause, error.wait))
            file.seek(0)
            file.truncate()
    return await _download(url, file)


async def _download(url: str, file: BinaryIO) -> None:
    import aiohttp

    stall = limits.STALL_SECONDS
    timeout = aiohttp.ClientTimeout(limits.DOWNLOAD_SECONDS, sock_connect=stall, sock_read=stall)
    try:
        async with (
            aiohttp.ClientSession(
                timeout=timeout, trust_env=True, requote_redirect_url=False, middlewares=[_escaping]
            ) as session,
            session.get(_as_written(url), headers={"User-Agent": "pytest-vlm"}) as response,
        ):
            if response.status in _BUSY:
                raise _Transient(f"HTTP {response.status}", response.headers.get("Retry-After", ""))
            if response.status != 200:
                raise BadMedia(f"could not be fetched (HTTP {response.status}): check the URL")
            limits.check_bytes(response.content_length or 0, limits.DOWNLOAD_BYTES)
            async for chunk in response.content.iter_any():
                limits.check_bytes(file.tell() + len(chunk), limits.DOWNLOAD_BYTES)
                file.write(chunk)
    except aiohttp.ServerTimeoutError:
        raise _Transient(f"{stall} s of silence") from None
    except TimeoutError:
        raise BadMedia(
            f"took too long to fetch (the limit is {limits.DOWNLOAD_SECONDS} s): "
            "download it, and give its path"
        ) from None
    except (aiohttp.ClientError, ValueError) as error:
        # Only a connector's error stops at the host.
        cause = error if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
        broken = isinstance(error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError)
        if broken and not isinstance(error, aiohttp.ClientSSLError):
            raise _Transient(cause) from None
        raise BadMedia(f"could not be fetched ({cause}): check the URL") from None
