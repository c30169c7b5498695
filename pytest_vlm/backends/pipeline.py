"""`python:MODULE:FUNCTION`: the user's own code as a candidate."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from copy import deepcopy
from typing import Any

from msgspec.structs import replace

from pytest_vlm.backends.base import Backend, Context, Needs
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import Failure, UsageError, suggest
from pytest_vlm.core.exchange import Reply, Request, Stopwatch
from pytest_vlm.core.imports import import_user_module
from pytest_vlm.core.threads import LoopThread


class PipelineBackend(Backend):
    """The function runs off the engine's loop, so that its deadline holds even if it blocks."""

    kind = "python"
    server = "localhost"
    states_cost = True
    default_timeout = 600

    def __init__(self, candidate: Candidate, context: Context) -> None:
        super().__init__(candidate, context)
        self._function = _find_function(candidate.backend.removeprefix("python:"), context)
        self._loop: LoopThread | None = None
        self.charges = candidate.price is not None
        # A plain function may not be safe to call from several threads.
        self.fast_concurrency = 32 if inspect.iscoroutinefunction(self._function) else 1

    def describe(self) -> dict[str, Any]:
        return {"decoding": "the pipeline's own"}

    async def open(self, needs: Needs) -> None:
        self._loop = LoopThread("pytest-vlm pipeline")

    async def generate(self, request: Request, watch: Stopwatch) -> Reply:
        # What it changes must not reach the task, and so the other candidates.
        request = replace(
            request, metadata=deepcopy(request.metadata), schema=deepcopy(request.schema)
        )
        answer = await asyncio.wrap_future(self._call(request, watch))
        if inspect.isawaitable(answer):
            assert self._loop
            answer = await asyncio.wrap_future(self._loop.submit(_timed(answer, watch)))
        if isinstance(answer, str):
            return Reply(answer)
        if isinstance(answer, Reply):
            return answer
        raise Failure(
            "generation_error",
            f"{self.candidate.backend} returned {type(answer).__name__}: return text "
            "(json.dumps for JSON), or a pytest_vlm.Reply with text",
        )

    async def close(self) -> None:
        if self._loop:
            await asyncio.to_thread(self._loop.close, 1)
        self._loop = None

    def _call(self, request: Request, watch: Stopwatch) -> Future[Any]:
        """In a daemon thread, which an executor's would not be: a hung call is left behind."""
        result: Future[Any] = Future()
        result.set_running_or_notify_cancel()

        def call() -> None:
            try:
                watch.start()
                answer = self._function(request)
                watch.stop()
                result.set_result(answer)
            except BaseException as error:
                result.set_exception(_ordinary(error))

        threading.Thread(target=call, daemon=True).start()
        return result


async def _timed(answer: Awaitable[Any], watch: Stopwatch) -> Any:
    watch.start()
    try:
        return await answer
    except SystemExit as error:
        raise _ordinary(error) from None
    finally:
        watch.stop()


def _ordinary(error: BaseException) -> Exception:
    """`sys.exit()` or a stray StopIteration in a pipeline costs its task, not the event loop."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    return RuntimeError(f"the pipeline raised {error!r}").with_traceback(error.__traceback__)


def _find_function(reference: str, context: Context) -> Callable[[Request], Any]:
    module_name, _, name = reference.rpartition(":")
    if not module_name:
        raise UsageError(f"python:{reference} names no function: write python:MODULE:FUNCTION")
    module = import_user_module(module_name, context.root)
    function: Callable[[Request], Any] | None = getattr(module, name, None)
    if not callable(function):
        functions = [name for name, value in vars(module).items() if inspect.isfunction(value)]
        raise UsageError(f"{module_name} has no function '{name}': {suggest(name, functions)}")
    return function
