"""A chat server whose delays are known. It answers with a checksum of the picture's last bytes.

    python endpoint_server.py PORT

Under /FIRST/LAST/v1, the first and the last token come so many milliseconds after the request.
GET /truth gives, by answer, the times that they really took, and forgets them.
"""

import asyncio
import sys
from base64 import b64decode
from time import perf_counter
from typing import Any
from zlib import crc32

import msgspec
from aiohttp import web

USAGE = {"prompt_tokens": 800, "completion_tokens": 2, "total_tokens": 802}
ENVELOPE = {"id": "1", "created": 0, "model": "model"}
truth: dict[str, tuple[float, float]] = {}


def answer_for(picture: bytes) -> str:
    return f"x{crc32(picture[-48:]):08x}"


def event(delta: dict[str, str], finish: str | None = None, **more: Any) -> bytes:
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    chunk = ENVELOPE | {"object": "chat.completion.chunk", "choices": choices} | more
    return b"data: %s\n\n" % msgspec.json.encode(chunk)


async def chat(request: web.Request) -> web.StreamResponse:
    started = perf_counter()

    async def reach(token: str) -> float:
        await asyncio.sleep(started + int(request.match_info[token]) / 1000 - perf_counter())
        return (perf_counter() - started) * 1000

    body = msgspec.json.decode(await request.read())
    [url] = [p["image_url"]["url"] for p in body["messages"][-1]["content"] if "image_url" in p]
    text = answer_for(b64decode(url[-96:]))
    if not body.get("stream"):
        await reach("last")
        message = {"role": "assistant", "content": text}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        whole = {"object": "chat.completion", "choices": choices, "usage": USAGE}
        return web.json_response(ENVELOPE | whole)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    await response.write(event({"role": "assistant", "content": ""}))
    first = await reach("first")
    await response.write(event({"content": text[:4]}))
    truth[text] = first, await reach("last")
    ending = event({}, "stop") + event({}, choices=[], usage=USAGE) + b"data: [DONE]\n\n"
    await response.write_eof(event({"content": text[4:]}) + ending)
    return response


async def tell_truth(request: web.Request) -> web.Response:
    told = web.json_response(truth)
    truth.clear()
    return told


if __name__ == "__main__":
    app = web.Application(client_max_size=2**26)
    app.router.add_post("/{first}/{last}/v1/chat/completions", chat)
    app.router.add_get("/truth", tell_truth)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None)
