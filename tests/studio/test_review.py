import hashlib
import json
from io import BytesIO

import pytest
from PIL import Image

from pytest_vlm.analysis import summarize
from pytest_vlm.core.task import Digest, Media
from pytest_vlm.records import read_review
from pytest_vlm.report import write_report
from pytest_vlm.running import Project
from tests.runs import make_run, make_task
from tests.studio.harness import picture

REVIEW = "/api/reviews/run"


def telltale_run(count=12, **options):
    """Each candidate signs its answers. Only kestrel-2b's say "right"."""
    signed = {
        "score": 1.0,
        "response": "<think>hm</think>Kestrel-2B says right",
        "latency_ms": 4321,
    }
    other = {"score": 0.0, "response": "As OSPREY, I say wrong", "provider": "osprey-cloud"}
    return make_run(
        {"kestrel-2b": [signed] * count, "osprey": [*[other] * (count - 1), "auth_error"]},
        **options,
    )


def items(studio, mode, review=REVIEW):
    total = studio.get(f"{review}?mode={mode}").json["total"]
    return [studio.get(f"{review}/{mode}/items/{place}").json for place in range(total)]


def judge(studio, mode, item, choice):
    return studio.call("PUT", f"{REVIEW}/{mode}/verdicts/{item['id']}", {"choice": choice})


def test_no_response_tells_whose_an_answer_is(studio):
    studio.add_run("run", telltale_run())
    grades, picks = items(studio, "grade"), items(studio, "pick")
    replies = [
        judge(studio, "grade", grades[0], 1),
        judge(studio, "pick", picks[0], "a"),
        judge(studio, "pick", picks[0], 1),
        judge(studio, "pick", {"id": "none"}, "a"),
        studio.get("/api/reviews"),
        studio.get(REVIEW),
        studio.get(f"{REVIEW}/pick/items/0"),
    ]
    assert [reply.status for reply in replies] == [200, 200, 422, 404, 200, 200, 200]
    assert (len(grades), len(picks)) == (23, 11)
    sent = f"{grades} {picks} {[(reply.body, dict(reply.headers)) for reply in replies]}".lower()
    assert not [word for word in ("kestrel", "osprey", "4321.0", "score", "think") if word in sent]


def test_a_name_that_the_task_is_about_stays(studio):
    task = make_task(0, prompt="Which bird?", expected="osprey")
    studio.add_run("run", make_run({"osprey": [1]}, [task]))
    assert items(studio, "grade")[0]["answers"] == ["osprey"]


def test_the_order_follows_the_seed_and_favours_no_side(studio):
    def order(name, seed):
        studio.add_run(name, telltale_run(30, seed=seed))
        picks = items(studio, "pick", f"/api/reviews/{name}")
        return [(item["prompt"], "right" in item["answers"][0]) for item in picks]

    first = order("one", 0)
    assert first == order("same", 0) != order("other", 1)
    assert 8 <= sum(on_left for _, on_left in first) <= 21


def test_verdicts_reach_the_disk_at_once_under_the_right_name(studio):
    folder = studio.add_run("run", telltale_run())
    records = (folder / "records.jsonl").read_bytes()
    for done, item in enumerate(items(studio, "pick"), 1):
        judge(studio, "pick", item, "tie")
        standing = judge(studio, "pick", item, "a" if "right" in item["answers"][0] else "b").json
        assert (standing["done"], standing["next"]) == (done, done if done < 11 else None)
        assert read_review(folder).verdicts[-1].winner == "kestrel-2b"
    assert studio.get(REVIEW).json["mode"] == "pick"
    assert (folder / "records.jsonl").read_bytes() == records


def test_finishing_releases_the_recommendation_and_closes_the_review(studio):
    folder = studio.add_run("run", telltale_run(review=True))
    assert studio.post(f"{REVIEW}/finish").status == 409
    grades = items(studio, "grade")
    for item in grades:
        judge(studio, "grade", item, int("right" in item["answers"][0]))
    held = studio.get("/api/runs/run/report").body

    assert studio.post(f"{REVIEW}/finish").status == 204
    summary = json.loads((folder / "summary.json").read_bytes())
    assert summary["recommended"] == "kestrel-2b"
    assert summary["review"]["scorer_agreement"] == {"rate": 1, "verdicts": 23}
    assert studio.get("/api/runs/run/report").body != held
    assert judge(studio, "grade", grades[0], 0).status == 409


def test_finishing_keeps_a_built_report_true_to_its_digests(studio):
    run, hooks = telltale_run(2), Project.open(root=studio.root).hooks
    run.path = folder = studio.add_run("run", run)
    write_report(run, summarize(run, hooks), hooks)
    before = (folder / "report.md").read_bytes()
    judge(studio, "grade", items(studio, "grade")[0], 1)
    studio.post(f"{REVIEW}/finish")

    assert (folder / "report.md").read_bytes() != before
    for name, digest in json.loads((folder / "build.json").read_bytes())["files"].items():
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest


@pytest.mark.parametrize(
    ("name", "on_disk", "shown"),
    [("tasks/a.png", "red", True), ("tasks/a.png", "blue", False), ("a.png", "red", False)],
)
def test_the_full_picture_is_shown_only_from_a_task_folder_and_unchanged(
    studio, name, on_disk, shown
):
    asked = picture("red", (900, 700))
    (studio.root / name).write_bytes(picture(on_disk, (900, 700)))
    run = make_run({"a": [1]}, [make_task(0, media=(Media(name),))])
    run.manifest.media[name] = Digest(hashlib.sha256(asked).hexdigest(), len(asked))
    studio.add_run("run", run)

    [item] = items(studio, "grade")
    sizes = [Image.open(BytesIO(studio.get(each).body)).size for each in item["pictures"]]
    assert (sizes, item["pictures_missing"]) == ([(900, 700)] * shown, not shown)


def test_the_reviewer_has_the_judges_rubric(studio):
    tasks = [make_task(0), make_task(1, rubric="Its own")]
    studio.add_run("run", make_run({"a": [1, 1]}, tasks, rubric="The run's"))
    assert {item["rubric"] for item in items(studio, "grade")} == {"Its own", "The run's"}
