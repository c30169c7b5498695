"""An OpenAI-compatible server with no model behind it, so that the example runs anywhere."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def serve(seconds: float) -> Iterator[str]:
    """Yield the URL of a server that takes this long over each answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send("application/json", json.dumps({"data": [{"id": "stand-in"}]}))

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            time.sleep(seconds)
            choice = {"index": 0, "delta": {"content": "I can't see."}, "finish_reason": "stop"}
            chunk = json.dumps({"choices": [choice]})
            self.send("text/event-stream", f"data: {chunk}\n\ndata: [DONE]\n\n")

        def send(self, kind: str, body: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
