"""Keeping other web sites out of Studio, and Studio's pages from reaching them."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, so that `ssh -L` works: a hostile site's page always carries that site's name.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?", re.IGNORECASE)

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-cache",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# A report's own policy names its one script by digest, and a browser holds it to both policies.
REPORT_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
        "img-src data:; frame-ancestors 'self'; base-uri 'none'; form-action 'none'; "
        "sandbox allow-scripts"
    ),
    "Cross-Origin-Opener-Policy": "unsafe-none",  # a sandboxed page opens under no other
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self.app
        if scope["type"] == "http" and (reason := _foreign(Headers(scope=scope), scope["path"])):
            app = JSONResponse({"detail": reason}, status_code=403)
        await app(scope, receive, send_with_headers)


def _foreign(headers: Headers, path: str) -> str | None:
    host = headers.get("host", "")
    if not OWN_HOST.fullmatch(host):
        return "Studio answers only as 127.0.0.1 or localhost"
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}".lower():
        return "Studio answers only its own pages"
    # Another site's <img> or <script> sends no Origin. A link to the first page is harmless.
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and path != "/":
        return "Studio answers only its own pages"
    return None
