"""Calls from an xdist worker to the controller, each answered before the worker goes on.

A test's report travels only after the test, which is too late for the note of a paid request.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, get_type_hints

import msgspec

from pytest_vlm.core.errors import UsageError
from pytest_vlm.core.imports import describe_exception
from pytest_vlm.running import Stopped


class Selection(msgspec.Struct):
    """What a worker collected."""

    jobs: list[tuple[str, str, str]]
    """Node id, task key and candidate."""
    population: int
    population_sha256: str
    python_tests: list[str]
    task_files: dict[str, str]
    """SHA-256 by name."""


class Caller:
    def __init__(self, channel: Any) -> None:
        self._channel, self._lock = channel, threading.Lock()

    def __call__(self, name: str, *arguments: object, returns: Any = None) -> Any:
        try:
            with self._lock:
                self._channel.send((name, [msgspec.json.encode(each) for each in arguments]))
                kind, content = self._channel.receive()
        except (OSError, EOFError):
            raise Stopped("the controller is gone") from None
        if kind != "returned":
            raise {"stopped": Stopped, "refused": UsageError}.get(kind, RuntimeError)(content)
        return msgspec.json.decode(content, type=returns)


def answer_calls(channel: Any, find: Callable[[str], Callable[..., object]]) -> None:
    """`find` gives the method of a name. Its annotations say how its arguments are read."""

    def answer(message: tuple[str, list[bytes]]) -> None:
        name, encoded = message
        try:
            method = find(name)
            kinds = _argument_types(method)
            values = (msgspec.json.decode(e, type=k) for e, k in zip(encoded, kinds, strict=True))
            reply: tuple[str, object] = ("returned", msgspec.json.encode(method(*values)))
        except Stopped as error:
            reply = ("stopped", str(error))
        except UsageError as error:
            reply = ("refused", str(error))
        except Exception as error:
            reply = ("raised", describe_exception(error))
        with suppress(OSError):  # the worker has died
            channel.send(reply)

    channel.setcallback(answer)


@lru_cache(maxsize=32)
def _argument_types(method: Callable[..., object]) -> list[Any]:
    return [kind for name, kind in get_type_hints(method).items() if name != "return"]
