"""Each promise in docs/studio.md, on a Studio that these tests start."""

import re
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.runs import make_run
from tests.scripted_server import error
from tests.studio.harness import HEADER_SECRET, KEY, files_under, picture

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")


def test_it_listens_on_loopback_alone(studio):
    connections = psutil.Process(studio.process.pid).net_connections()
    listening = [tuple(each.laddr) for each in connections if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", studio.port)]


def test_a_taken_port_is_refused_with_the_remedy(studio):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = ["-m", "pytest_vlm.cli", "studio", f"--port={taken.getsockname()[1]}"]
        ended = subprocess.run([sys.executable, *command], cwd=studio.root, capture_output=True)
    assert ended.returncode == 4
    assert b"Choose another with --port" in ended.stderr


@pytest.mark.parametrize("path", ["/", "/api/project", "/static/main.js", "/openapi.json"])
@pytest.mark.parametrize(
    "host", ["other.example", "127.0.0.1.other.example", "localhost@other.example", ""]
)
def test_a_foreign_host_is_refused(studio, host, path):
    assert studio.get(path, {"Host": host}).status == 403


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1"])
def test_a_foreign_origin_is_refused_and_changes_nothing(studio, origin):
    task = {"file": "tasks/a.jsonl", "prompt": "?", "expected": "x", "confirmed": True}
    reply = studio.post("/api/tasks", task, {"Origin": origin})
    assert reply.status == 403
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert studio.post("/api/example", None, {"Origin": origin}).status == 403
    assert not files_under(studio.root / "tasks")
    assert studio.get("/api/runs").json == []


def test_another_site_may_link_to_the_page_and_embed_nothing(studio):
    elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert studio.get("/", elsewhere).status == 200
    assert studio.get("/api/runs", elsewhere).status == 403
    assert "frame-ancestors 'none'" in studio.get("/").headers["Content-Security-Policy"]


def test_a_forwarded_port_is_its_own(studio):
    own = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert studio.get("/api/project", own).status == 200


@pytest.mark.parametrize(
    "file",
    [
        "a.jsonl",
        "../a.jsonl",
        "tasks/../a.jsonl",
        "tasks/..\\a.jsonl",
        "tasks-2/a.jsonl",
        "tasks/conftest.py",
        "tasks/.hidden/a.jsonl",
        "tasks/C:a.jsonl",
        "tasks/NUL.jsonl",
        "tasks/a\0.jsonl",
        "tasks//a.jsonl",
        "{outside}/a.jsonl",
    ],
)
def test_tasks_are_written_only_in_task_folders(studio, file):
    upload = studio.upload()
    before = files_under(studio.root.parent)
    reply = studio.save(file.format(outside=studio.root.parent), uploads=[upload])
    assert (reply.status, reply.json["detail"]) == (403, "Name a .jsonl file inside tasks/")
    assert files_under(studio.root.parent) == before


@needs_links
@pytest.mark.parametrize(
    ("link", "target", "file"),
    [
        ("tasks/away", "", "tasks/away/a.jsonl"),
        ("tasks/media", "", "tasks/a.jsonl"),
        ("tasks/a.jsonl", "new.jsonl", "tasks/a.jsonl"),
    ],
)
def test_a_link_out_of_a_task_folder_is_not_followed(studio, tmp_path, link, target, file):
    (studio.root / link).symlink_to(tmp_path / target)
    assert studio.save(file, uploads=[studio.upload()]).status == 403
    assert not files_under(tmp_path)


@pytest.mark.parametrize("name", ["../../../up.png", "..\\..\\up.png", "/up.png", "C:\\a\\up.png"])
def test_an_uploads_name_chooses_no_place(studio, name):
    assert studio.save(uploads=[studio.upload(name=name)]).status == 201
    assert studio.lines("tasks/saved.jsonl")[0]["media"] == ["media/up.png"]
    places = {
        path.relative_to(studio.root).parts[:2] for path in studio.root.parent.rglob("up.png")
    }
    assert places == {("tasks", "media"), ("reports", "runs")}


@pytest.mark.parametrize(
    "path",
    [
        "/api/runs/..%2F..%2Fprivate/report",
        "/api/runs/..%5C..%5Cprivate/report",
        "/api/runs/%2E%2E/events",
        "/api/runs/own/exports/manifest.json",
        "/api/runs/own/exports/..%2F..%2F..%2Fpyproject.toml",
        "/api/comparison?run=own&run=../../private",
        "/api/reviews/..%2F..%2Fprivate",
        "/api/uploads/..%2F..%2F..%2Fpyproject.toml/pictures/0",
        "/static/../app.py",
        "/static/%2E%2E/app.py",
    ],
)
def test_nothing_else_can_be_read(studio, path):
    studio.add_run("own", make_run({"a": [1]}))
    if not (studio.root / "private").exists():
        studio.add_run("../../private", make_run({"a": [1]}))
    assert studio.get(path).status == 404


@needs_links
def test_a_run_that_links_elsewhere_is_not_opened(studio, tmp_path):
    studio.add_run(tmp_path / "far", make_run({"a": [1]}))
    packed = studio.add_run("packed", make_run({"a": [1]}))
    (packed / "review.jsonl").symlink_to(tmp_path / "target")
    (studio.runs / "far").symlink_to(tmp_path / "far")
    assert studio.get("/api/runs/far/report").status == 404
    assert studio.get("/api/reviews/packed").status == 403
    assert [run["scores"] for run in studio.get("/api/runs").json] == [{}, {}]


def test_an_upload_over_the_limit_is_refused_before_it_is_sent(studio):
    limit = studio.get("/api/project").json["max_upload_bytes"]
    before = files_under(studio.root)
    reply = studio.post("/api/uploads?name=big.png", b"", {"Content-Length": limit + 1})
    assert reply.status == 413
    assert files_under(studio.root) == before


def test_an_upload_that_hides_its_length_is_cut_off_at_the_limit(studio):
    limit = studio.get("/api/project").json["max_upload_bytes"]
    before = files_under(studio.root)
    chunks = [*[bytes(2**20)] * (limit // 2**20), b"1"]
    with pytest.raises((ConnectionError, AssertionError), match=r"Errno|WinError|Too Large"):
        studio.upload(iter(chunks))
    assert files_under(studio.root) == before


def test_a_question_is_bounded_too(studio):
    headers = {"Content-Length": 5 * 2**20, "Content-Type": "application/json"}
    assert studio.post("/api/ask", b"", headers).status == 413


@pytest.mark.parametrize("name", ["conftest.py", "test_it.PY", "more.jsonl", "pytest.ini"])
def test_an_upload_is_never_saved_as_a_file_that_pytest_reads(studio, name):
    assert studio.save(uploads=[studio.upload(name=name)]).status == 201
    assert [path.suffix for path in (studio.root / "tasks" / "media").iterdir()] == [""]


def test_an_upload_never_comes_back_as_a_page(studio):
    page = b'<svg xmlns="http://www.w3.org/2000/svg"><script>document.title=1</script></svg>'
    assert studio.post("/api/uploads?name=a.svg", page).status == 400
    upload = studio.upload(picture() + page, "a.html")
    reply = studio.get(f"/api/uploads/{upload}/pictures/0")
    assert reply.headers["Content-Type"] == "image/png"
    assert reply.headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize(
    "value", ["python:marker:ask", "{server}", "hf:tasks", "replay:tasks/colours.jsonl", "-pmarker"]
)
def test_only_configured_candidates_and_presets_run(studio, server, value):
    marker = "open('imported', 'w').close()\ndef ask(request): return 'x'\n"
    (studio.root / "marker.py").write_text(marker, encoding="utf-8")
    chosen = {"candidates": ["mock", value.format(server=server.backend)]}
    assert studio.post("/api/ask", chosen | {"prompt": "?"}).status == 403
    assert studio.post("/api/runs", chosen | {"task_files": [studio.write_colours()]}).status == 403
    assert not server.requests
    assert not (studio.root / "imported").exists()
    assert studio.get("/api/runs").json == []


@pytest.mark.parametrize(
    "file", ["--version", "pyproject.toml", "tasks", "../project/tasks/colours.jsonl"]
)
def test_a_run_takes_only_the_projects_task_files(studio, file):
    studio.write_colours()
    assert studio.post("/api/runs", {"task_files": [file], "candidates": ["mock"]}).status == 404


def test_no_key_is_shown_even_if_the_server_repeats_it(studio, server, model):
    model.respond = lambda seen: error(400, f"bad: {list(seen.headers.values())}")
    order = {"task_files": [studio.write_colours()], "candidates": ["kestrel"]}
    name = studio.post("/api/runs", order).json["name"]
    studio.ended(name)
    run = f"/api/runs/{name}"
    pages = ["/api/project", "/api/runs", "/openapi.json", run, f"{run}/events", f"{run}/report"]
    shown = [studio.get(path).body.decode() for path in pages]
    shown.append(str(studio.ask("kestrel", prompt="?")))

    assert server.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    assert "bad: " in shown[-1]
    assert "bad: " in shown[-2]
    assert not [text for text in shown if KEY in text or HEADER_SECRET in text]


def test_nothing_is_loaded_from_outside(studio):
    policy = studio.get("/").headers["Content-Security-Policy"]
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert sources == {"'none'", "'self'", "'script'"}
    assert [studio.get(path).status for path in ("/docs", "/redoc")] == [404, 404]

    from pytest_vlm.studio.routes.pages import STATIC

    texts = [path.read_text(encoding="utf-8") for path in STATIC.rglob("*.*")]
    addresses = {found for text in texts for found in re.findall(r"https?://[^\s\"']+", text)}
    assert addresses == {"http://www.w3.org/2000/svg"}


def test_the_api_is_described(studio):
    paths = studio.get("/openapi.json").json["paths"]
    assert {"/api/ask", "/api/tasks", "/api/runs/{name}/events"} < set(paths)
    assert all(each.get("description") for path in paths.values() for each in path.values())


def test_uploads_stay_out_of_git_and_go_when_studio_ends(studio):
    studio.upload(name="passport.png")
    [held] = studio.root.rglob("passport.png")
    assert any(Path(folder, ".gitignore").exists() for folder in held.parents[:3])
    studio.kill()
    studio.start()
    studio.upload(name="visa.png")
    [later] = studio.root.rglob("visa.png")
    assert not held.exists()
    studio.stop()
    studio.start()
    assert not later.exists()
