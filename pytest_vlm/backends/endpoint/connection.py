"""HTTP to one server. Whatever goes wrong leaves here as a Failure that holds no secret."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec

from pytest_vlm.backends.endpoint.address import Address
from pytest_vlm.backends.endpoint.arrival import StampingConnector
from pytest_vlm.backends.endpoint.completion import Completion
from pytest_vlm.backends.endpoint.credentials import Credentials
from pytest_vlm.backends.endpoint.events import EventReader
from pytest_vlm.backends.endpoint.failures import Rejection
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Stopwatch

CONNECT_SECONDS = 8
IDLE_SECONDS = 4
"""Under the 5 s after which uvicorn and llama.cpp hang up, perhaps just as we send."""
LINGER_SECONDS = 0.1
MAX_RESPONSE_BYTES = 128 * 2**20
MAX_QUOTED = 400


class Connection:
    def __init__(self, address: Address, credentials: Credentials, patience: float) -> None:
        """`patience` is how long the server may take over a page that needs no model."""
        self.address, self.credentials, self.patience = address, credentials, patience
        self._session = aiohttp.ClientSession(
            connector=StampingConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
            headers={"user-agent": "pytest-vlm"} | credentials.headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            proxy=self._proxy(),
        )

    async def close(self) -> None:
        await self._session.close()

    async def page(self, path: str) -> Any:
        """A page's JSON, or None if the server has none to give. A dead server or a wrong key
        is a fatal Failure.
        """
        try:
            async with asyncio.timeout(self.patience):
                with self._typed_errors(first_contact=True):
                    url = self.address.url(path)
                    async with self._session.get(url, allow_redirects=False) as response:
                        body = await _read(response)
        except TimeoutError:
            raise Failure(
                "timeout",
                f"{self.address.label} did not answer in {self.patience:g} s. Check that the "
                "server is running; if it is slow to wake, set `timeout_seconds`",
                fatal=True,
            ) from None
        except Failure as lost:
            if lost.fatal:
                raise
            return None
        if response.status == 200:
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                return msgspec.json.decode(body)
        elif response.status in (400, 401):
            rejection = Rejection.read(body, response.status)
            failure = self.failure(rejection)
            # A restricted key may chat without being allowed to list models.
            if failure.kind == "auth_error" and "scope" not in rejection.words:
                raise failure
        return None

    async def chat(self, body: bytes, headers: dict[str, str], watch: Stopwatch) -> Completion:
        async def timed_body() -> AsyncIterator[bytes]:
            watch.start()  # not before: connecting, and our other requests' turns, aren't its time
            yield body

        completion = Completion(watch)
        headers = headers | {"content-type": "application/json", "content-length": str(len(body))}
        url = self.address.url("chat/completions")
        with self._typed_errors(first_contact=False):
            async with self._session.post(
                url, data=timed_body(), headers=headers, allow_redirects=False
            ) as response:
                completion.from_cache = response.headers.get("x-openrouter-cache-status") == "HIT"
                if 300 <= response.status < 400:
                    raise self._redirected(response)
                if response.status >= 400:
                    said = await _read(response)
                    completion.rejection = Rejection.read(said, response.status, response.headers)
                else:
                    await _read_answer(response, completion)
        return completion

    def failure(self, rejection: Rejection) -> Failure:
        return rejection.failure(self.quote(rejection.message), self.credentials.remedy)

    def quote(self, text: str, limit: int = MAX_QUOTED) -> str:
        """A server's words as one short line, with no secret, image data or control character."""
        text = self.credentials.hide(text)[: 100 * limit]
        text = re.sub(r"[A-Za-z0-9+/\\]{200,}={0,2}", "[data]", text)
        text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
        return text if len(text) <= limit else f"{text[:limit]}..."

    def _proxy(self) -> str | None:
        """Asked once: aiohttp's `trust_env` asks in a thread per request, and reads .netrc too."""
        if self.address.is_loopback or proxy_bypass(self.address.host):
            return None
        proxy = getproxies().get(self.address.base.scheme)
        if proxy:
            proxy = proxy if "://" in proxy else f"http://{proxy}"
            self.credentials.add_url(urlsplit(proxy))
        return proxy

    def _redirected(self, response: aiohttp.ClientResponse) -> Failure:
        target = re.sub(r"\?.*|(?<=//)[^/]*@", "", response.headers.get("location", "elsewhere"))
        return Failure(
            "bad_request",
            f"HTTP {response.status}: redirected to {self.quote(target)}. Keys and pictures follow "
            "no redirect: if that is the right server, give its address as the base URL",
            fatal=True,
        )

    @contextmanager
    def _typed_errors(self, first_contact: bool) -> Iterator[None]:
        """aiohttp's errors hold the URL and the headers, so none is kept as a cause."""
        try:
            yield
        except (aiohttp.ClientError, OSError) as error:
            raise self._lost(error, first_contact) from None

    def _lost(self, error: Exception, first_contact: bool) -> Failure:
        unreachable = aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError
        inner = getattr(error, "os_error", None) or getattr(error, "message", None) or error
        cause = (
            "refused" if isinstance(inner, ConnectionRefusedError) else str(inner) or "no answer"
        )
        cause = self.quote(re.sub(r"\?\S+", "", cause))
        if isinstance(error, aiohttp.ClientSSLError):
            remedy = "Check http:// against https://; SSL_CERT_FILE names a private authority"
        elif isinstance(error, unreachable | aiohttp.InvalidURL | aiohttp.ClientHttpProxyError):
            remedy = "Check that the server is running, and the base URL's host and port"
        else:
            message = (
                f"lost the connection to {self.address.label} ({cause}). See the server's log; "
                "some hang up on a request that is too large, which `max_image_side` mends"
            )
            return Failure("connection_error", message, transient=True)
        return Failure(
            "connection_error",
            f"can't reach {self.address.label} ({cause}). {remedy}",
            transient=not first_contact,  # one that was there may be restarting
            fatal=first_contact,
            unreachable=True,
        )


async def _next_piece(response: aiohttp.ClientResponse) -> bytes:
    piece = await response.content.readany()
    if response.content.total_bytes > MAX_RESPONSE_BYTES:
        message = f"the response is over {MAX_RESPONSE_BYTES >> 20} MiB: check the base URL"
        raise Failure("broken_stream", message)
    return piece


async def _read(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    while piece := await _next_piece(response):
        body += piece
    return bytes(body)


async def _read_answer(response: aiohttp.ClientResponse, completion: Completion) -> None:
    """A cut is left to the caller, who knows whether the answer had ended before it."""
    events, began = EventReader(), b""
    with suppress(aiohttp.ClientError, TimeoutError):
        async with asyncio.timeout(None) as lingering:
            while piece := await _next_piece(response):
                began = began or piece.lstrip()[:1]
                if began in (b"{", b"[", b"<"):  # no stream, whatever its content type says
                    completion.add_whole(piece + await _read(response))
                    return
                for event in events.feed(piece):
                    completion.add_event(*event)
                # Reading to the end lets the connection be used again, but isn't worth a wait.
                if completion.done and not lingering.when() and not response.content.is_eof():
                    lingering.reschedule(asyncio.get_running_loop().time() + LINGER_SECONDS)
        for event in events.end():
            completion.add_event(*event)
