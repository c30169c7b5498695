"""Listening on this machine alone."""

import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from pytest_vlm.core.errors import UsageError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8642


def listen(port: int | None) -> socket.socket:
    """A listening socket, so that a browser opened at once waits instead of being refused."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        raise UsageError(
            f"can't listen on port {port}: {error.strerror}. Choose another with --port"
        ) from error


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        super().__init__(
            uvicorn.Config(
                app,
                loop="asyncio",
                ws="none",
                log_level="warning",
                proxy_headers=False,
                server_header=False,
            )
        )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # An event stream never ends by itself, and uvicorn would wait for it.
        for connection in list(self.server_state.connections):
            connection.transport.close()
        await super().shutdown(sockets)
