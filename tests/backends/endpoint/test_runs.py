"""Whole pytest runs against a scripted server."""

import threading
from base64 import b64encode
from io import BytesIO
from types import SimpleNamespace

import pytest
from PIL import ExifTags, Image

from tests.scripted_server import DONE, ScriptedServer, answer, chunk, error, models, stream

KEY = "sk-made-up-0123456789"
NO_WARMUP = "--vlm-warmup=0"


@pytest.fixture
def run(workspace):
    """Runs `tasks` questions, "Q0" and so on, whose right answer is "ok"."""
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "A private name"
    Image.new("RGB", (64, 48), "red").save(workspace.path / "red.jpg", exif=exif)

    def run(script, *options, tasks=1, settings="", pages=None, backend="openai:model@{url}"):
        same = {"media": "red.jpg", "expected": "ok"}
        workspace.tasks(*({"id": f"t{n}", "prompt": f"Q{n}", **same} for n in range(tasks)))
        with ScriptedServer(script, pages) as server:
            value = backend.format(url=server.url)
            workspace.configure(f'[tool.pytest-vlm.candidates.it]\nbackend = "{value}"\n{settings}')
            ran = workspace.pytest("-W", "error", "--vlm-out=out", "--vlm-backend=it", *options)
        records = workspace.records()
        return SimpleNamespace(
            **vars(ran),
            server=server,
            records=records,
            of=lambda task: [record for record in records if record.task_id == task],
            summary=workspace.summary()["candidates"]["it"],
            facts=workspace.run().manifest.candidates["it"].facts,
        )

    return run


def test_each_odd_answer_is_recorded_as_what_it_is(run):
    refusals = [error(429, retry_after=1)]
    script = {
        "Q0": lambda: error(413),
        "Q1": lambda: stream(chunk(reasoning="Let me see"), chunk(finish="length"), DONE),
        "Q2": lambda: answer(delay=0.4),
        "Q3": lambda: answer(tokens=None),
        "Q4": lambda: stream(chunk(refusal="No."), chunk(finish="stop"), DONE),
        "Q5": lambda: refusals.pop() if refusals else answer(tokens=(1000, 10)),
    }
    price = "price = { input = 1, output = 100 }"
    ran = run(lambda seen: script[seen.prompt](), NO_WARMUP, "-v", tasks=6, settings=price)
    [too_large], [thinking], [slow], [uncounted], [refused], [waited, retried] = (
        ran.of(f"t{n}") for n in range(6)
    )
    assert len(ran.server.requests) == 7
    assert (too_large.status, "max_image_side" in ran.output) == ("request_too_large", True)
    assert (thinking.outcome, "--vlm-max-tokens" in ran.output) == ("truncated", True)
    assert slow.ttft_ms >= 400
    assert (uncounted.output_tokens, uncounted.cost_usd) == (None, None)
    assert (uncounted.cost_source, refused.outcome) == ("unknown", "refused")
    assert (waited.status, waited.final, retried.final) == ("rate_limit", False, True)
    assert retried.total_latency_ms - retried.latency_ms >= 1000
    assert (retried.cost_usd, retried.cost_source) == (pytest.approx(0.002), "estimated")
    [picture] = ran.server.requests[0].images
    assert (b"private name" in picture, Image.open(BytesIO(picture)).size) == (False, (64, 48))


def test_errors_stay_in_the_denominator(run):
    script = {"Q0": error(500), "Q4": error(500), "Q7": error(500), "Q2": "wrong"}
    options = ("--vlm-fast", "--vlm-fail-under=0.8", "--vlm-gate=error_rate<=0.5")
    ran = run(lambda seen: script.get(seen.prompt, "ok"), *options, tasks=10)
    assert (ran.summary["score"], ran.summary["outcomes"]["error"]) == (pytest.approx(0.6), 3)
    assert (ran.code, len(ran.server.requests)) == (1, 7 + 3 * 3)


def test_without_retries_a_429_is_one_request_a_task(run):
    ran = run(error(429), "--vlm-retries=0", NO_WARMUP, tasks=12)
    assert sorted(seen.prompt for seen in ran.server.requests) == sorted(f"Q{n}" for n in range(12))


@pytest.mark.parametrize(("status", "most"), [(401, 1), (500, 40)])
def test_when_every_request_fails_the_cause_is_printed_once(run, status, most):
    ran = run(error(status, "out of order"), tasks=20)
    assert (ran.code, ran.output.count("out of order")) == (1, 1)
    assert len(ran.server.requests) <= most


def test_a_budget_holds_with_32_in_flight(run):
    full = threading.Event()

    def script(seen):
        if seen.server.in_flight >= 32:
            full.set()
        if len(seen.server.requests) > 1:
            full.wait(5)
        return answer(cost=0.01)

    options = ("--vlm-fast", "--vlm-budget=1")
    ran = run(script, *options, tasks=150, backend="openrouter:model@{url}")
    assert (full.is_set(), ran.code) == (True, 1)
    assert 95 <= len(ran.server.requests) <= 100
    assert sum(record.cost_usd or 0 for record in ran.records) <= 1 + 1e-9
    assert {seen.body["provider"]["allow_fallbacks"] for seen in ran.server.requests} == {False}


def test_preflight_refuses_before_a_paid_request(run):
    pages = {"/v1/models": models("model", architecture={"input_modalities": ["text"]})}
    ran = run("ok", "--vlm-fast", tasks=5, pages=pages, settings="price = { hour = 1 }")
    assert (ran.code, ran.server.requests, ran.output.count("takes no images")) == (1, [], 1)


def test_what_the_server_tells_holds_from_the_first_request_and_is_on_record(run):
    def script(seen):
        return error(400, "no temperature") if "temperature" in seen.body else "ok"

    pages = {"/v1/models": models("model", owned_by="vllm", max_model_len=4096)}
    ran = run(script, "--vlm-fast", tasks=5, pages=pages)
    assert {seen.body["max_completion_tokens"] for seen in ran.server.requests} == {2048}
    assert ran.facts["decoding"] == "the server's default sampling"


def test_a_failing_debug_run_leaves_the_key_nowhere(run, workspace, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)

    def script(seen):
        echo = f"{seen.headers} {seen.path} {seen.body}"
        echoes = {"Q0": answer(echo), "Q1": error(500, echo), "Q2": stream({"error": echo})}
        return echoes.get(seen.prompt) or error(400, echo)

    options = ("--vlm-debug", "--vlm-report", "--vlm-retries=0", "--junitxml=junit.xml")
    loud = ("-vv", "-rA", "--showlocals", "--full-trace", "--log-level=DEBUG")
    settings = f'api_key_env = "MY_KEY"\nheaders = {{ X-Token = "{KEY}-2" }}'
    backend = f"openai:model@{{url}}?key={KEY}-3"
    ran = run(script, *options, *loud, tasks=4, settings=settings, backend=backend)
    assert (ran.code, ran.server.requests[0].headers["authorization"]) == (1, f"Bearer {KEY}")
    files = [path for path in workspace.path.rglob("*") if path.is_file()]
    assert KEY not in ran.output
    assert {"report.html", "junit.xml", "records.jsonl"} <= {path.name for path in files}
    assert [path.name for path in files if KEY.encode() in path.read_bytes()] == ["pyproject.toml"]
    logged = [line for line in ran.output.splitlines() if line.startswith("it: t1 re")]
    assert ('"Q1"' in logged[0], "[hidden]" in logged[-1]) == (True, True)
    assert b64encode(ran.server.requests[0].images[0]).decode()[:80] not in "".join(logged)
