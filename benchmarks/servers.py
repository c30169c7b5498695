"""Keeping a server process alive for the length of a block."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

START_SECONDS = 300


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running(
    command: Sequence[object], ready_url: str, log: Path, **environment: str
) -> Iterator[None]:
    """Starts the command, waits until `ready_url` answers, and stops it when the block ends."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            [str(part) for part in command],
            stdout=output,
            stderr=output,
            env=os.environ | environment,
        )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(ready_url):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start: see {log}")
                time.sleep(0.05)
            yield
        finally:
            process.terminate()
            process.wait()


def read_url(url: str) -> bytes:
    with build_opener(ProxyHandler({})).open(url, timeout=5) as response:
        return bytes(response.read())


def _answers(url: str) -> bool:
    try:
        read_url(url)
    except OSError:
        return False
    return True
