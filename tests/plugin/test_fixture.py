"""The `vlm` fixture, and a model's lifetime."""

from tests.workspace import right

TESTS = """
    def test_ask(vlm):
        reply = vlm.ask("say blue", "a.png")
        assert reply.text == "blue" and "blu" in reply and reply.latency_ms > 0

    def test_run(vlm):
        assert vlm.run({"id": "mine", "prompt": "say no", "expected": "yes"}).score == 0

    def test_error(vlm):
        vlm.ask("fail now")
"""


def test_calls_are_recorded_and_only_run_counts_in_the_score(workspace):
    workspace.picture("a.png")
    workspace.tasks(right(1))
    workspace.write("test_own.py", TESTS)
    workspace.echo("--junitxml=junit.xml", "--vlm-retries=0")
    assert workspace.junit() == {
        "1[answer]": "passed",
        "test_ask[answer]": "passed",
        "test_run[answer]": "passed",
        "test_error[answer]": "failure",
    }
    assert [record.status for record in workspace.records("ask")] == ["ok", "generation_error"]
    assert workspace.summary()["candidates"]["answer"]["score"] == 0.5
    assert workspace.run().manifest.complete

    asked = workspace.calls()
    workspace.echo("--vlm-resume", "--vlm-retries=0")
    assert workspace.calls() == asked


def test_one_local_model_at_a_time_loaded_and_warmed_once(workspace):
    workspace.tasks(right(1), right(2))
    workspace.write("test_own.py", "def test_ask(vlm): assert vlm.ask('hello').text\n")
    workspace.write(
        "conftest.py",
        """
        from pytest_vlm import Backend, Reply

        def log(*words):
            with open("calls.txt", "a") as calls:
                print(*words, file=calls)

        class Heavy(Backend):
            exclusive = True

            async def open(self, needs):
                log("open", self.candidate.name)

            async def generate(self, request, watch):
                log("warm" if "warm-up" in request.prompt else "ask", self.candidate.name)
                return Reply("yes")

            async def close(self):
                log("close", self.candidate.name)

        def pytest_vlm_backend(candidate, context):
            return Heavy(candidate, context)
        """,
    )
    assert workspace.pytest("--vlm-backend=a", "--vlm-backend=b").code == 0
    life = ["open", "warm", "ask", "ask", "ask", "close"]
    assert workspace.calls() == [f"{step} {name}" for name in "ab" for step in life]


def test_users_hooks_see_each_attempt(workspace):
    workspace.configure('[tool.pytest-vlm]\nplugins = ["watch"]\n')
    workspace.write(
        "watch.py",
        """
        def pytest_vlm_attempt_start(candidate, request):
            open("seen.txt", "a", buffering=1).write(f"start {request.task_id}\\n")

        def pytest_vlm_record(record):
            open("seen.txt", "a", buffering=1).write(f"end {record.task_id} {record.score}\\n")
        """,
    )
    workspace.tasks(right("a"))
    workspace.echo("--vlm-warmup=0")
    assert (workspace.path / "seen.txt").read_text("utf-8") == "start a\nend a 1.0\n"


def test_a_task_with_temporary_media_is_the_same_for_each_candidate_and_on_resuming(workspace):
    workspace.write(
        "test_own.py",
        """
        from PIL import Image

        def test_drawn(vlm, tmp_path):
            Image.new("RGB", (8, 8), "red").save(tmp_path / "a.png")
            task = {"prompt": "say red", "media": tmp_path / "a.png", "expected": "red"}
            vlm.run({**task, "tags": ["own"], "rubric": "Is it so?"})
        """,
    )
    workspace.write("judge.py", "def grade(request): return f'Grade: {len(request.images)}'")
    arguments = ["--vlm-backend=mock", "--vlm-gate=score[own]>=0", "--vlm-rubric=Any"]
    arguments.append("--vlm-judge=python:judge:grade")
    assert workspace.echo(*arguments).code == 0
    records = workspace.out / "records.jsonl"
    records.write_bytes(records.read_bytes()[:-10])  # as if killed while judging
    assert workspace.echo(*arguments, "--vlm-resume").code == 0
    assert (len(workspace.run().tasks), workspace.calls()) == (1, ["say red"])
    assert [record.score for record in workspace.records("judge")] == [0.1, 0.1]

    workspace.write("test_own.py", "def test_drawn(vlm): vlm.run({'prompt': 'another'})")
    assert "test_own.py changed" in workspace.echo(*arguments, "--vlm-resume").output
