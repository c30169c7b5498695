import json
import shlex
from io import BytesIO
from zipfile import ZipFile

from pytest_vlm.records import is_running, read_run
from tests.runs import make_run, make_tasks
from tests.scripted_server import answer
from tests.studio.harness import files_under, until


def attempts(events):
    return [each for event in events if event["event"] == "attempts" for each in event["data"]]


def test_progress_replays_from_the_last_event_id_with_ids_and_status_alone(studio):
    studio.add_run("big", make_run({"a": [1, 0, "timeout"] * 500}))
    first, second, state = studio.get("/api/runs/big/events").events
    assert (first["id"], second["id"], state["data"]) == ("1000", "1500", "complete")
    assert first["data"][2] == {
        "task_file": "tasks/suite.jsonl",
        "task_id": "t2",
        "candidate": "a",
        "phase": "measure",
        "repetition": 1,
        "final": True,
        "status": "timeout",
        "outcome": "error",
    }
    again = studio.get("/api/runs/big/events?after=3", {"Last-Event-ID": "1498"}).events
    assert [each["task_id"] for each in attempts(again)] == ["t1498", "t1499"]


def test_half_a_last_line_is_no_event(studio):
    records = studio.add_run("cut", make_run({"a": [1, 1]})) / "records.jsonl"
    records.write_bytes(records.read_bytes()[:-20])
    events = studio.get("/api/runs/cut/events").events
    assert (len(attempts(events)), events[0]["id"]) == (1, "1")


def test_opening_comparing_and_exporting_leave_runs_as_they_were(studio):
    folders = [studio.add_run(name, make_run({"a": [1, 0]})) for name in ("monday", "friday")]
    before = [files_under(folder) for folder in folders]

    assert b"a@friday" in studio.get("/api/comparison?run=monday&run=friday").body
    assert "sandbox" in studio.get("/api/runs/monday/report").headers["Content-Security-Policy"]
    names = studio.get("/api/runs/monday").json["exports"]
    exports = {name: studio.get(f"/api/runs/monday/exports/{name}") for name in names}
    assert all(f'filename="{n}"' in e.headers["Content-Disposition"] for n, e in exports.items())
    assert json.loads(exports["summary.json"].body)["candidates"]["a"]["score"] == 0.5
    packed = ZipFile(BytesIO(exports["everything.zip"].body))
    assert packed.read("report.md") == exports["report.md"].body
    assert [files_under(folder) for folder in folders] == before


def test_runs_with_nothing_in_common_say_so(studio):
    studio.add_run("one", make_run({"a": [1]}))
    studio.add_run("two", make_run({"a": [1]}, make_tasks(1, file="b.jsonl", expected="other")))
    assert (
        "no answered task in common" in studio.get("/api/comparison?run=one&run=two").json["detail"]
    )


def test_a_damaged_run_is_listed_with_its_cause_and_hides_no_other(studio):
    studio.add_run("sound", make_run({"a": [1]}))
    (studio.add_run("damaged", make_run({"a": [1]})) / "manifest.json").write_bytes(b"{")
    listed = {run["name"]: run for run in studio.get("/api/runs").json}
    assert listed["sound"]["state"] == "complete"
    assert "manifest.json is damaged" in listed["damaged"]["problem"]


def test_a_run_from_a_terminal_says_how_to_resume_it(studio):
    run = make_run({"a": [1]}, make_tasks(3))
    run.manifest.complete = False
    studio.add_run("theirs", run)
    opened = studio.get("/api/runs/theirs").json
    assert (opened["state"], opened["planned"], opened["can_resume"]) == (
        "stopped",
        {"a": 3},
        False,
    )
    assert "--vlm-resume" in opened["problem"]
    assert studio.post("/api/runs/theirs/resume").status == 409
    assert studio.post("/api/runs/theirs/stop").status == 409


def test_a_run_that_cannot_start_shows_what_pytest_printed(studio):
    (studio.root / "tasks" / "bad.jsonl").write_text('{"promt": "?"}\n', encoding="utf-8")
    order = {"task_files": ["tasks/bad.jsonl"], "candidates": ["mock"]}
    opened = studio.ended(studio.post("/api/runs", order).json["name"])
    assert opened["state"] == "failed"
    assert opened["problem"] == "tasks/bad.jsonl:1: unknown field 'promt': did you mean 'prompt'?"
    assert "test session starts" in opened["output"]


def test_a_run_stops_with_studio_and_the_next_studio_resumes_it(studio, server, model):
    model.respond = lambda seen: answer("red", delay=0 if len(server.requests) < 3 else 600)
    file = studio.write_colours("tasks/my colours; echo $(x).jsonl")
    order = {"task_files": [file], "candidates": ["osprey"], "review": True}
    started = studio.post("/api/runs", order).json
    name = started["name"]
    assert shlex.split(started["command"]) == [
        "pytest",
        file,
        "--vlm-backend=osprey",
        "--vlm-review",
        f"--vlm-out=reports/runs/{name}",
    ]
    until(lambda: len(server.requests) == 3)
    assert "still running" in studio.post("/api/runs", order).json["detail"]
    assert studio.get(f"/api/reviews/{name}").status == 409

    with studio.opened("GET", f"/api/runs/{name}/events"):
        studio.stop()
    assert not is_running(studio.runs / name)
    assert read_run(studio.runs / name).manifest.stopped

    model.reset()
    studio.start()
    assert "--vlm-resume" in studio.post(f"/api/runs/{name}/resume").json["command"]
    assert studio.ended(name)["state"] == "complete"
    measured = [r.task_id for r in read_run(studio.runs / name).records if r.phase == "measure"]
    assert sorted(measured) == ["blue", "green", "red", "yellow"]
    assert studio.get("/api/runs").json[0]["scores"] == {"osprey": 0.25}


def test_a_report_says_that_its_records_were_edited(studio):
    records = studio.add_run("edited", make_run({"a": [1, 0]})) / "records.jsonl"
    records.write_bytes(records.read_bytes().replace(b"a guess", b"a quess"))
    for path in ("report", "exports/report.md"):
        assert b"changed after it was written" in studio.get(f"/api/runs/edited/{path}").body


def test_a_gate_on_a_metric_that_is_not_loaded_is_refused_and_not_failed(studio):
    for name in ("one", "two"):
        studio.add_run(name, make_run({"a": [1]}, gates=("mine>=1",)))
    for path in ("runs/one/report", "runs/one/exports/report.md", "comparison?run=one&run=two"):
        assert b"needs the metric mine" in studio.get(f"/api/{path}").body


def test_a_run_that_spent_its_budget_resumes_with_a_new_one(studio):
    order = {"task_files": [studio.write_colours()], "candidates": ["kestrel"], "budget": 1e-9}
    name = studio.post("/api/runs", order).json["name"]
    stopped = studio.ended(name)
    assert (stopped["state"], stopped["budget"]) == ("stopped", 1e-9)
    for bad in ({}, {"budget": 0}):
        assert studio.post(f"/api/runs/{name}/resume", bad).status == 422
    resumed = studio.post(f"/api/runs/{name}/resume", {"budget": 5}).json
    assert "--vlm-budget=5.0" in resumed["command"]
    assert studio.ended(name)["state"] == "complete"
