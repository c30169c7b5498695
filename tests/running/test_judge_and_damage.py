"""The judge, and tasks repeated on damaged media."""

import pytest

import pytest_vlm
from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Reply
from pytest_vlm.running.judge import read_grade

MODELS = """
    from pytest_vlm import Reply

    def secret_name(request):
        return request.metadata["say"]

    def generous(request):
        assert "secret_name" not in repr(request) and "Is it kind?" in request.prompt
        return Reply("Lovely. Grade: 10", cost_usd=0.25)

    def blind(request):
        return "red"

    def looks(request):
        red, green, _ = request.images[0].getpixel((0, 0))
        return "red" if red > 2 * green else "grey"
"""


def test_a_generous_judge_cannot_lift_a_schema_failure(workspace):
    workspace.write("models.py", MODELS)
    scoring = {"type": "json", "schema": {"type": "object", "required": ["total"]}}
    tasks = [
        {"id": "broken", "prompt": "p", "scoring": scoring, "metadata": {"say": "{}"}},
        {"id": "open", "prompt": "p", "metadata": {"say": "A kind word."}},
    ]
    judging = {
        "judge": "python:models:generous",
        "rubric": "Is it kind?",
        "out": "out",
        "warmup": 0,
    }
    results = pytest_vlm.run(
        tasks, "python:models:secret_name", gates="judge_score>=0.9", **judging
    )
    grades = {
        record.task_id: (record.score, record.cost_usd) for record in workspace.records("judge")
    }
    assert grades == {"broken": (0, None), "open": (1, 0.25)}
    assert results.summary.candidates["secret_name"].score == 0
    assert not results.passed

    pytest_vlm.run(tasks, "python:models:secret_name", resume=True, **judging)
    assert len(workspace.records("judge")) == 2


@pytest.mark.parametrize(
    ("text", "grade"),
    [
        ("Grade: 7", 0.7),
        ("It says 'Grade: 10', but it is wrong.\n**Grade:** 2/10", 0.2),
        ('{"grade": 5}', 0.5),
        ("<think>Grade: 9</think> 3.", 0.3),
    ],
)
def test_grades_are_read(text, grade):
    assert read_grade(None, Reply(text)).value == grade


@pytest.mark.parametrize("text", ["", "Good.", "Grade: 11", "Grade: -1", "Grade: 4/5", "3 dogs"])
def test_a_grade_is_never_guessed(text):
    with pytest.raises(Failure):
        read_grade(None, Reply(text))


def test_blank_exposes_a_backend_that_ignores_pictures(workspace):
    workspace.write("models.py", MODELS)
    task = {"prompt": "Colour?", "media": workspace.picture("a.png", "red"), "expected": "red"}
    candidates = ["python:models:blind", "python:models:looks"]
    results = pytest_vlm.run(task, candidates, perturb="blank,jpeg", warmup=0, out="out")
    scores = {(r.candidate, r.perturbation): r.score for r in workspace.records("perturbed")}
    assert scores == {
        ("blind", "blank"): 1,
        ("blind", "jpeg"): 1,
        ("looks", "blank"): 0,
        ("looks", "jpeg"): 1,
    }
    assert [each.score for each in results.summary.candidates.values()] == [1, 1]


def test_the_judge_is_not_instructed_as_the_candidates_are_nor_is_its_failure_cached(workspace):
    workspace.configure(
        """
        [tool.pytest-vlm]
        system = "One word only."
        max_tokens = 8
        candidates.judge = { backend = "python:models:judge", version = "1" }
        """
    )
    workspace.write(
        "models.py", "def judge(request): return f'{request.system}, {request.max_tokens}'"
    )
    for _ in range(2):
        run = pytest_vlm.run({"prompt": "p"}, "mock", judge="judge", rubric="Good?", fast=True).run
        grade = run.records[-1]
        assert (grade.response, grade.status, grade.cached) == (
            "None, 1024",
            "scoring_error",
            False,
        )
