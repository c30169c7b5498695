"""What one candidate does reaches no other, and what is private stays so."""

import subprocess

import pytest

import pytest_vlm
from pytest_vlm.core.errors import UsageError
from tests.scripted_server import ScriptedServer, error
from tests.workspace import right

BACKEND = """
    import asyncio, threading
    from pytest_vlm import Backend, Reply

    class Own(Backend):
        meeting = threading.Barrier(16)

        def identity(self):
            return {"gpu": "there" if hasattr(self, "opened") else "here"}

        async def open(self, needs):
            self.opened = True

        async def generate(self, request, watch):
            await asyncio.to_thread(self.meeting.wait, 5)
            return Reply("yes")

    def pytest_vlm_backend(candidate, context):
        return Own(candidate, context)
"""


def test_a_pipeline_changes_only_its_own_copy_of_a_picture(workspace):
    workspace.write(
        "shrink.py",
        """
        def answer(request):
            (image,) = request.images
            size = str(image.size)
            image.thumbnail((4, 4))
            return size
        """,
    )
    candidate = {"backend": "python:shrink:answer", "max_image_side": 16}
    task = right(1, media=workspace.picture("a.png"))
    records = pytest_vlm.run(task, candidate, repetitions=2).records
    assert [record.response for record in records] == ["(16, 12)"] * 2


def test_two_files_of_one_name_are_not_taken_for_each_other(workspace):
    for version in ("v1", "v2"):
        workspace.write(f"{version}/pipe.py", f"def answer(request): return '{version}'")
    assert pytest_vlm.run(right(1), "python:v1/pipe.py:answer").records[0].response == "v1"
    with pytest.raises(UsageError, match="another module is called 'pipe'"):
        pytest_vlm.run(right(1), "python:v2/pipe.py:answer")


def test_a_plain_function_is_called_once_at_a_time_by_all_its_candidates(workspace):
    workspace.write(
        "lone.py",
        """
        import threading, time
        busy = threading.Lock()

        def answer(request):
            assert busy.acquire(blocking=False)
            time.sleep(0.01)
            busy.release()
            return "yes"
        """,
    )
    candidates = [{"name": name, "backend": "python:lone:answer"} for name in "ab"]
    assert pytest_vlm.run(list(map(right, range(5))), candidates, fast=True, retries=0).passed


def test_a_backend_gets_a_thread_for_each_request_and_is_what_its_load_says(workspace):
    workspace.configure('[tool.pytest-vlm]\nplugins = ["own"]\n')
    workspace.write("own.py", BACKEND)
    results = pytest_vlm.run(list(map(right, range(16))), "own", concurrency=16, warmup=0)
    assert results.passed
    assert results.run.manifest.candidates["own"].identity == {"gpu": "there"}


def test_a_key_in_a_pipelines_error_is_not_stored(workspace):
    raises = "def answer(request): raise OSError('400 for https://example.com/v1?key=SECRET')"
    workspace.write("leaky.py", raises)
    (record,) = pytest_vlm.run(right(1), "python:leaky:answer").records
    assert "https://example.com/v1 " in record.error
    assert "SECRET" not in record.error


def test_git_ignores_runs_and_cached_answers(workspace):
    subprocess.run(["git", "init", "-q"], check=True)
    candidate = {"backend": "python:echo:answer", "version": "1"}
    pytest_vlm.run(right(1), candidate, fast=True, out="reports/runs/today")
    seen = subprocess.check_output(["git", "status", "--porcelain"], text=True)
    assert list(workspace.path.glob(".pytest_cache/**/answers.sqlite"))
    assert "reports" not in seen
    assert ".pytest_cache" not in seen


def test_answers_of_a_server_that_must_sample_are_not_cached(workspace):
    def script(seen):
        return error(400, "temperature is not supported") if "temperature" in seen.body else "yes"

    with ScriptedServer(script) as server:
        for _ in range(2):
            results = pytest_vlm.run(
                right(1), {"backend": server.backend, "version": "1"}, fast=True
            )
            assert [(r.score, r.cached) for r in results.records] == [(1, False)]


def test_a_judge_takes_none_of_the_candidates_parameters(workspace):
    with ScriptedServer("yes") as server:
        workspace.configure(
            f"""
            [tool.pytest-vlm]
            parameters.top_p = 0.5
            candidates.judge = {{ backend = "{server.backend}", parameters.seed = 3 }}
            """
        )
        pytest_vlm.run(right(1), "mock", judge="judge", rubric="Is it kind?")
    assert server.requests[-1].body["seed"] == 3
    assert "top_p" not in server.requests[-1].body
