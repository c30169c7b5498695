"""A request on its way between the event loop and the model's thread."""

from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field

from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Reply, Request, Stopwatch


class Abandoned(Exception):
    """Raised inside the model to end work that nobody waits for."""


@dataclass(eq=False)
class Job:
    request: Request
    watch: Stopwatch
    future: Future[Reply] = field(default_factory=Future)

    @property
    def abandoned(self) -> bool:
        return self.watch.cancelled or self.future.done()

    def finish(self, reply: Reply) -> None:
        with suppress(InvalidStateError):  # cancelled meanwhile
            self.future.set_result(reply)

    def fail(self, failure: Failure) -> None:
        # A copy, since a traceback would keep the model's tensors alive.
        bare = Failure(failure.kind, str(failure), transient=failure.transient, fatal=failure.fatal)
        with suppress(InvalidStateError):
            self.future.set_exception(bare)

    def drop(self) -> None:
        self.fail(Failure("timeout", "stopped before the answer was complete", transient=True))
