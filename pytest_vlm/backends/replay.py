"""`replay:PATH[#CANDIDATE]`: answers recorded earlier, by us or by anyone."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from pytest_vlm.backends.base import Backend, Context
from pytest_vlm.core.candidate import Candidate
from pytest_vlm.core.errors import Failure, FailureKind, UsageError, suggest
from pytest_vlm.core.exchange import Reply, Request, Stopwatch
from pytest_vlm.core.folders import RECORDS
from pytest_vlm.records.reader import file_sha256


class _Line(msgspec.Struct, frozen=True):
    """Whose answer a line holds, and to what. Its other fields are a Reply's."""

    task_id: str | int
    task_file: str = ""
    candidate: str = ""
    phase: str = "measure"
    repetition: int = 1
    final: bool = True
    status: str = "ok"
    error: str | None = None


class ReplayBackend(Backend):
    kind = "replay"
    recorded = True
    fast_concurrency = 32

    def __init__(self, candidate: Candidate, context: Context) -> None:
        super().__init__(candidate, context)
        name, _, wanted = candidate.backend.removeprefix("replay:").partition("#")
        path = context.root / os.path.expanduser(name)
        self._path = path / RECORDS if path.is_dir() else path
        lines = list(_read(self._path))
        whose = _choose({line.candidate for line, _ in lines}, wanted, candidate)
        self._answers: dict[str, dict[str, dict[int, tuple[_Line, Reply]]]] = defaultdict(dict)
        for line, reply in lines:
            if line.candidate == whose:
                repetitions = self._answers[str(line.task_id)].setdefault(line.task_file, {})
                repetitions[line.repetition] = (line, reply)
        self._digest = file_sha256(self._path)

    def identity(self) -> dict[str, Any]:
        return {"answers_sha256": self._digest}

    def describe(self) -> dict[str, Any]:
        return {"decoding": "as recorded"}

    async def generate(self, request: Request, watch: Stopwatch) -> Reply:
        repetitions = self._recorded_for(request)
        line, reply = repetitions.get(request.repetition) or next(iter(repetitions.values()))
        if request.repetition > 1 and line.repetition != request.repetition:
            # One measurement must not count as several.
            reply = replace(reply, timing="reused", cached=True)
        if line.status in ("ok", "success"):
            return reply
        kind: Any = line.status if line.status in get_args(FailureKind) else "generation_error"
        raise Failure(kind, line.error or f"recorded as {line.status}", reply=reply)

    def _recorded_for(self, request: Request) -> dict[int, tuple[_Line, Reply]]:
        by_file = self._answers.get(request.task_id, {})
        same_name = [file for file in by_file if Path(file).name == Path(request.task_file).name]
        for file in (request.task_file, "", *same_name[: len(same_name) == 1]):
            if file in by_file:
                return by_file[file]
        raise Failure(
            "input_error",
            f"{self._path.name} has no answer to this task: add a line with its `task_id` "
            "(and its `task_file`, or none), or deselect the task",
        )


def _choose(recorded: set[str], wanted: str, candidate: Candidate) -> str:
    if not wanted and len(recorded) == 1:
        return next(iter(recorded))
    if (wanted or candidate.name) in recorded:
        return wanted or candidate.name
    if not recorded:
        raise UsageError(f"{candidate.backend} holds no answer: give lines with task_id, response")
    raise UsageError(
        f"{candidate.backend}: end it with #NAME to say whose answers; {suggest(wanted, recorded)}"
    )


def _read(path: Path) -> Iterator[tuple[_Line, Reply]]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise UsageError(f"can't read {path} ({error.strerror}): check the path") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} isn't UTF-8 text: save it with the encoding UTF-8") from None
    if path.name == RECORDS:
        lines.pop()  # nothing, or the half line that a kill left
    for number, text in enumerate(lines, 1):
        try:
            if text.strip():
                fields = msgspec.json.decode(text, type=dict[str, Any])
                line = msgspec.convert(fields, _Line)
                if line.final and line.phase in ("measure", "measurement"):
                    yield line, _reply(fields, failed=line.status not in ("ok", "success"))
        except ValueError as error:
            raise UsageError(
                f"{path}:{number}: {error}; each line is one JSON object with task_id and response"
            ) from None


def _reply(fields: dict[str, Any], failed: bool) -> Reply:
    if "response_text" in fields:  # OpenMultimodalLab's result file
        usage = fields.get("usage") or {}
        fields = {
            "response": fields["response_text"],
            "latency_ms": fields.get("latency_ms"),
            "peak_memory_mib": usage.get("peak_gpu_memory_mb"),
            "preprocess_ms": usage.get("preprocessing_ms"),
            **{name: usage.get(name) for name in ("ttft_ms", "input_tokens", "output_tokens")},
        }
    response = fields.get("response")
    if response is None and not failed:
        raise ValueError("it has no `response`")
    text = response if isinstance(response, str) else msgspec.json.encode(response).decode()
    reply = msgspec.convert({**fields, "text": "" if response is None else text}, Reply)
    timed = reply.latency_ms is not None or reply.ttft_ms is not None
    return replace(reply, timing="isolated") if timed and not reply.timing else reply
