import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_vlm.running import Project
from tests.studio.harness import files_under, picture

FILE = "tasks/saved.jsonl"


def loaded(studio):
    return [task for file in Project.open(root=studio.root).tasks() for task in file.tasks]


def preview(studio, *responses, **task):
    body = {"file": FILE, "prompt": "?", "responses": responses} | task
    return studio.post("/api/tasks/preview", body)


def test_a_saved_task_loads_with_its_media_beside_it(studio):
    upload = studio.upload(picture(kind="JPEG"), "Kassenbon März #1.JPG")
    draft = {"candidate": "osprey", "text": "Rot"}
    reply = studio.save("tasks/de/new.jsonl", uploads=[upload], tags=["Farbe Eins"], draft=draft)

    [task] = loaded(studio)
    assert (task.id, task.expected, task.tags) == (reply.json["id"], "red", ("farbe_eins",))
    assert task.metadata == {"drafted_by": "osprey", "draft_corrected": True}
    assert task.media[0].name == "tasks/de/media/Kassenbon-März-1.jpg"
    assert (studio.root / task.media[0].name).read_bytes() == picture(kind="JPEG")


@pytest.mark.parametrize("confirmed", [{}, {"confirmed": False}])
def test_a_draft_that_is_not_confirmed_is_not_saved(studio, confirmed):
    task = {"file": FILE, "expected": "red", "uploads": [studio.upload()]}
    assert studio.post("/api/tasks/preview", task).status == 200
    assert studio.post("/api/tasks", task | confirmed).status == 422
    assert not files_under(studio.root / "tasks")


@pytest.mark.parametrize(
    ("typed", "scoring", "expected", "kind"),
    [
        ("8.37", "auto", 8.37, "numeric"),
        ("12.", "auto", 12, "numeric"),
        ("007", "auto", "007", "exact"),
        ("12E3", "auto", "12E3", "exact"),
        ("true", "auto", "true", "exact"),
        ("[1, 2]", "auto", "[1, 2]", "exact"),
        ("42", "exact", "42", "exact"),
        ('```json\n{"total": 1}\n```', "auto", {"total": 1}, "json"),
        ("red car, two dogs,\nrain", "keywords", ["red car", "two dogs", "rain"], "keywords"),
    ],
)
def test_what_is_typed_becomes_what_its_scoring_takes(studio, typed, scoring, expected, kind):
    shown = preview(studio, typed, expected=typed, scoring=scoring).json
    assert (json.loads(shown["line"])["expected"], shown["type"]) == (expected, kind)
    assert shown["scores"][0]["value"] == 1


@pytest.mark.parametrize(
    ("task", "remedy"),
    [
        ({"expected": "about 8", "scoring": "numeric"}, "like 8.37"),
        ({"expected": "{total", "scoring": "json"}, 'like {"total"'),
        ({"expected": " "}, "Type the right answer"),
        ({"expected": "rust", "options": ["dent", "scratch"]}, "not one of the `options`"),
    ],
)
def test_an_answer_that_cannot_be_scored_writes_nothing(studio, task, remedy):
    reply = studio.save(uploads=[studio.upload()], **task)
    assert (reply.status, remedy in reply.json["detail"]) == (400, True)
    assert not files_under(studio.root / "tasks")


def test_the_preview_says_why_an_answer_would_miss(studio):
    scores = preview(studio, "Red.", "It is red", "blue", expected="red").json["scores"]
    assert [score["outcome"] for score in scores] == ["correct", "misformatted", "wrong"]
    assert scores[2]["reason"]


def test_the_files_defaults_hold_in_the_preview_as_in_a_run(studio):
    scoring = {"type": "numeric", "abs_tol": 0.5}
    line = json.dumps({"defaults": {"scoring": scoring, "metadata": {"set": 1}, "media": "x.png"}})
    (studio.root / FILE).write_text(line, encoding="utf-8-sig")

    assert preview(studio, "8.2", expected="8").json["scores"][0]["value"] == 1
    assert studio.save(expected="8", draft={"candidate": "mock", "text": "8"}).status == 201
    [task] = loaded(studio)
    assert (task.scoring["abs_tol"], task.media) == (0.5, ())
    assert task.metadata == {"set": 1, "drafted_by": "mock", "draft_corrected": False}


def test_pictures_of_one_name_are_kept_apart_and_one_picture_is_kept_once(studio):
    for colour, prompt in [("red", "One?"), ("blue", "One?"), ("red", "Two?"), ("blue", "Two?")]:
        upload = studio.upload(picture(colour), "image.png")
        assert studio.save(prompt=prompt, expected=colour, uploads=[upload]).status == 201
    for task in loaded(studio):
        assert (studio.root / task.media[0].name).read_bytes() == picture(task.expected)
    assert len(list((studio.root / "tasks" / "media").iterdir())) == 2


def test_the_same_question_is_saved_once_however_often_it_is_sent(studio):
    uploads = [studio.upload(name=f"{number}.png") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda upload: studio.save(uploads=[upload]).status, uploads)
    assert sorted(statuses) == [201, 409, 409, 409]
    assert len(studio.lines(FILE)) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"prompt": "a"}\n{broken\n', f"{FILE}:2: "),
        ('{"task_id": "a", "response": "b"}\n', "holds something other than tasks"),
    ],
)
def test_a_file_that_is_no_sound_task_file_is_left_as_it_is(studio, content, cause):
    (studio.root / FILE).write_text(content, encoding="utf-8")
    before = files_under(studio.root / "tasks")
    assert cause in studio.save(uploads=[studio.upload()]).json["detail"]
    assert files_under(studio.root / "tasks") == before
