"""Timing, deadlines, retries and failures, through the Python API."""

import asyncio
import time

import pytest

import pytest_vlm
from tests.workspace import failing, right

ECHO = "python:echo:answer"


def run(tasks, candidates=ECHO, **options):
    return pytest_vlm.run(tasks, candidates, **{"warmup": 0, **options})


def test_recorded_times_are_the_backends_own(workspace):
    """The backend reports what it took by its own clock, so a busy machine changes nothing."""
    workspace.configure('[tool.pytest-vlm]\nplugins = ["slow"]\n')
    workspace.write(
        "slow.py",
        """
        import asyncio, time
        from pytest_vlm import Backend, Reply

        class Slow(Backend):
            async def generate(self, request, watch):
                started = time.perf_counter()
                await asyncio.sleep(0.04)
                first = time.perf_counter() - started
                watch.text("yes")
                await asyncio.sleep(0.03)
                return Reply(f"{first * 1000} {(time.perf_counter() - started) * 1000}")

        def pytest_vlm_backend(candidate, context):
            return Slow(candidate, context)

        def pytest_vlm_attempt_start(candidate, request):
            time.sleep(0.02)
        """,
    )
    picture = workspace.picture("big.png", size=(1500, 1500))
    records = run(right(1, media=picture), "slow", repetitions=5).records
    errors = []
    for record in records:
        ttft, latency = map(float, record.response.split())
        errors.append(max(abs(record.ttft_ms - ttft), abs(record.latency_ms - latency)))
    assert sorted(errors)[2] < 5
    assert [(r.repetition, r.timing) for r in records] == [(n, "isolated") for n in range(1, 6)]


def test_a_pipeline_sees_the_question_and_never_the_answer(workspace):
    workspace.configure("[tool.pytest-vlm]\nmax_image_side = 16\nsystem = 'Be brief.'\n")
    workspace.write(
        "echo.py",
        """
        def answer(request):
            assert "SECRET" not in repr(request)
            seen = request.prompt, request.system, request.images[0].size, request.media[0].name
            return repr((*seen, request.metadata, request.max_tokens))
        """,
    )
    task = {"prompt": "Q", "media": workspace.picture("a.png"), "expected": "SECRET"}
    task |= {"metadata": {"k": 1}, "max_tokens": 7}
    candidate = {"backend": ECHO, "prompt": "<{prompt}> {other}", "max_tokens": 5}
    (record,) = run(task, candidate).records
    assert record.response == repr(("<Q> {other}", "Be brief.", (16, 12), "a.png", {"k": 1}, 7))


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_deadline_holds_for_a_pipeline_that_blocks(workspace, kind):
    workspace.write(
        "echo.py", f"import threading\n{kind} answer(request): threading.Event().wait(600)"
    )
    results = run(right(1), timeout=0.05, retries=1)
    attempts = [(r.attempt, r.final, r.status, r.score) for r in results.run.records]
    assert attempts == [(1, False, "timeout", 0), (2, True, "timeout", 0)]
    assert not results.passed


def test_a_generation_error_is_retried_and_bad_input_is_not(workspace):
    workspace.write("broken.png", "not a picture")
    records = run([failing(1), right(2, media="broken.png"), right(3)]).run.records
    assert [(r.task_id, r.status) for r in records] == [
        *[("1", "generation_error")] * 3,
        ("2", "input_error"),
        ("3", "ok"),
    ]


@pytest.mark.parametrize(
    "body", ["raise SystemExit(3)", "raise StopIteration", "return None", "raise TimeoutError"]
)
@pytest.mark.parametrize("kind", ["def", "async def"])
def test_whatever_a_pipeline_does_costs_one_task(workspace, kind, body):
    workspace.write(
        "echo.py", f"{kind} answer(request):\n if 'fail' in request.prompt: {body}\n return 'yes'"
    )
    records = run([failing(1), right(2)], retries=0).records
    assert [record.status for record in records] == ["generation_error", "ok"]


def test_text_that_no_file_can_hold_is_still_recorded(workspace):
    workspace.write("echo.py", "def answer(request): return 'yes \\ud83d'")
    assert run(right(1)).records[0].response == "yes ?"


def test_a_model_that_cannot_load_is_tried_once_and_the_others_go_on(workspace):
    workspace.configure('[tool.pytest-vlm]\nplugins = ["gone"]\n')
    workspace.write(
        "gone.py",
        """
        from pytest_vlm import Backend

        class Gone(Backend):
            exclusive, loads = True, 0

            async def open(self, needs):
                Gone.loads += 1
                raise OSError(f"no weights, load {Gone.loads}")

            async def generate(self, request, watch): ...

        def pytest_vlm_backend(candidate, context):
            return Gone(candidate, context) if candidate.backend == "gone" else None
        """,
    )
    summary = run([right(1), right(2)], ["gone", ECHO]).summary
    (cause,) = summary.errors
    assert (cause.status, cause.count) == ("load_error", 2)
    assert "load 1" in cause.message
    assert [each.score for each in summary.candidates.values()] == [0, 1]


def test_warm_up_uses_a_readable_picture_and_a_prompt_of_its_own(workspace):
    workspace.write("broken.png", "not a picture")
    tasks = [right(1, media="broken.png"), right(2, media=workspace.picture("a.png"))]
    warmups = [r for r in run(tasks, warmup=2).run.records[:2] if r.phase == "warmup"]
    assert [(r.status, r.pictures, r.score) for r in warmups] == [("ok", 1, None)] * 2
    assert workspace.calls() == ["2 say yes"]


def test_it_works_inside_a_running_event_loop(workspace):
    async def notebook_cell():
        return run([right(1)], gates=["score>=1"])

    results = asyncio.run(notebook_cell())
    assert results.passed
    assert "<table" in results._repr_html_()


def test_an_hourly_price_is_shared_among_the_requests_in_flight(workspace):
    workspace.write(
        "echo.py", "import asyncio\nasync def answer(_): return await asyncio.sleep(.2, 'a')"
    )
    started = time.perf_counter()
    candidate = {"backend": ECHO, "price": {"hour": 3600}}
    records = run(list(map(right, range(16))), candidate, fast=True).records
    assert 0.2 <= sum(record.cost_usd for record in records) <= time.perf_counter() - started
    assert {record.cost_source for record in records} == {"estimated"}


def test_compare_describes_scores_and_draws(workspace):
    workspace.write(
        "echo.py",
        """
        def vivid(request): return "A walking person is clearly visible: color, size and shape."
        def vague(request): return "Maybe a thing."
        """,
    )
    candidates = [
        {"name": n, "model": f"python:echo:{n}", "hardware": "cpu"} for n in ("vague", "vivid")
    ]
    workspace.configure('[tool.pytest-vlm]\ngates = ["score>=0.99"]\n')  # for its own tasks
    comparison = pytest_vlm.compare([workspace.picture("a.png")], "walking person", candidates)
    assert comparison.winner == "vivid"
    assert comparison.metrics["vivid"].score > comparison.metrics["vague"].score == 0
    assert comparison.charts
    assert all(chart.is_file() for chart in comparison.charts)


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ("input_tokens=10 / 4, output_tokens=numpy.int64(3)", "ok"),
        ("cost_usd=decimal.Decimal('0.01'), latency_ms=numpy.float32(2)", "ok"),
        ("cost_usd=float('nan')", "generation_error"),
        ("input_tokens='many'", "generation_error"),
        ("finish_reason=3", "generation_error"),
    ],
)
def test_no_reply_makes_a_folder_that_cannot_be_read(workspace, fields, status):
    header = "import decimal, numpy\nfrom pytest_vlm import Reply\n"
    workspace.write("echo.py", f"{header}def answer(request): return Reply('yes', {fields})")
    run(right(1), out="out", retries=0)
    assert [record.status for record in workspace.records()] == [status]


def test_a_pipeline_cannot_change_what_the_others_are_asked(workspace):
    workspace.write("echo.py", "def answer(request): return request.metadata.pop('say')")
    records = run(right(1, metadata={"say": "yes"}), [ECHO, ECHO]).records
    assert [(record.score, record.metadata) for record in records] == [(1, {"say": "yes"})] * 2


def test_a_cheap_warm_up_does_not_let_dear_tasks_past_the_budget(workspace):
    workspace.write(
        "echo.py",
        """
        import asyncio
        from pytest_vlm import Reply

        async def answer(request):
            await asyncio.sleep(0.02)
            return Reply("yes", cost_usd=0.001 if "warm-up" in request.prompt else 0.05)
        """,
    )
    results = run(list(map(right, range(40))), warmup=1, concurrency=32, budget=0.3)
    assert 0.2 < sum(record.cost_usd for record in results.run.records) <= 0.3
