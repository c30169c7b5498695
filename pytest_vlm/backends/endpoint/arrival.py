"""When bytes reached this machine, by the kernel's clock.

With many requests in flight, a token may wait in its socket while we score another answer. Linux
notes when each packet came, so that wait stays out of the timing. Elsewhere a token is timed as
it is read.
"""

import socket
import struct
import sys
import time
from contextlib import suppress
from contextvars import ContextVar
from typing import Any
from weakref import WeakValueDictionary

import aiohttp
from aiohttp.connector import Connection

SO_TIMESTAMPNS = 35  # the socket module lacks it
TIMESPEC = struct.Struct("ll")


class StampedSocket(socket.socket):
    arrival = 0.0
    """Of the last bytes read, as `perf_counter` counts."""

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data, notes, *_ = self.recvmsg(size, socket.CMSG_SPACE(TIMESPEC.size), flags)
        self._stamp(notes)
        return data

    def recv_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> int:
        """What TLS reads through."""
        room = memoryview(buffer)[: nbytes or None]
        count, notes, *_ = self.recvmsg_into([room], socket.CMSG_SPACE(TIMESPEC.size), flags)
        self._stamp(notes)
        return count

    def _stamp(self, notes: list[tuple[int, int, bytes]]) -> None:
        # In this order, a pause between the two readings makes the arrival later, never earlier.
        wall, self.arrival = time.time(), time.perf_counter()
        for _, kind, data in notes:
            if kind == SO_TIMESTAMPNS and len(data) == TIMESPEC.size:
                seconds, nanoseconds = TIMESPEC.unpack(data)
                self.arrival -= max(0.0, wall - seconds - nanoseconds / 1e9)


_current: ContextVar[StampedSocket | None] = ContextVar("socket", default=None)


def last_arrival(after: float) -> float:
    """When the bytes that this task last read came, or now if that isn't known."""
    current = _current.get()
    return current.arrival if current and current.arrival > after else time.perf_counter()


class StampingConnector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        self._sockets: WeakValueDictionary[int, StampedSocket] = WeakValueDictionary()
        factory = self._make_socket if sys.platform == "linux" else None
        super().__init__(socket_factory=factory, **options)

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        """Runs in the task that makes the request."""
        connection = await super().connect(*arguments, **options)
        used = connection.transport and connection.transport.get_extra_info("socket")
        _current.set(self._sockets.get(used.fileno()) if used else None)
        return connection

    def _make_socket(self, address: aiohttp.AddrInfoType) -> socket.socket:
        made = StampedSocket(*address[:3])
        with suppress(OSError):
            made.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self._sockets[made.fileno()] = made
        return made
