"""Each view, in headless Chromium."""

import base64
import re
import threading

import pytest

from pytest_vlm.records import read_review
from tests.runs import make_run, make_task, varied_run
from tests.scripted_server import answer, chunk, error, stream
from tests.studio.harness import picture, until

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id="made">'


def file(colour):
    return {"name": f"{colour}.png", "mimeType": "image/png", "buffer": picture(colour)}


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def tab_to(page, name):
    """Reach a control with Tab alone, and use it."""
    target = page.get_by_role("button", name=name)
    expect(target.first).to_be_visible()
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.and_(page.locator(":focus")).count():
            return page.keyboard.press("Enter")
    pytest.fail(f"Tab never reaches {name}")


@pytest.fixture
def page(page, studio):
    """It fails its test by asking another site for anything, or by breaking the page's policy."""
    faults = []
    own = (studio.url, "data:", "blob:")
    page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    yield page
    assert not faults


def test_from_a_picture_to_a_finished_review(studio, server, model, page):
    def by_candidate(seen):
        return answer("Red." if "authorization" in seen.headers else "a dull grey")

    # Try
    model.respond = by_candidate
    page.goto(studio.url)
    page.locator("input[type=file]").set_input_files(file("red"))
    page.get_by_label("osprey").check()
    page.get_by_label("Question").fill("Which colour?")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".reply .said")).to_have_text(["Red.", "a dull grey"])
    expect(page.get_by_text("unscored", exact=True)).to_have_count(2)
    expect(page.locator(".measures").first).to_contain_text("~$0.00011")

    # Save as task, correcting the draft
    tab_to(page, "Save as task")
    expect(page.get_by_label("Right answer")).to_be_focused()
    page.keyboard.type("red")
    expect(page.locator(".scored")).to_contain_text(
        ["kestrel would score 1", "osprey would score 0"]
    )
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Run it")).to_be_visible()
    [line] = studio.lines("tasks/studio.jsonl")
    assert (line["expected"], line["metadata"]["drafted_by"]) == ("red", "kestrel")

    # Run it, and reload in the middle
    studio.write_colours()
    go_on, begun = threading.Event(), len(server.requests)

    def held_half_way(seen):
        if len(server.requests) > begun + 6:
            go_on.wait(60)
        return by_candidate(seen)

    model.respond = held_half_way
    press(page, "Run it")
    page.get_by_label("tasks/colours.jsonl").check()
    page.get_by_label("Hold for review").check()
    press(page, "Start run")
    expect(page.locator(".feed li")).to_have_count(4)  # six requests, less two warm-ups
    progress = page.get_by_role("region", name="Progress")
    before = progress.text_content()
    page.reload()
    expect(progress).to_have_text(before)
    expect(page.locator(".command")).to_contain_text("--vlm-backend=kestrel --vlm-backend=osprey")

    # Stop, and resume
    press(page, "Stop")
    expect(page.get_by_text("This run is incomplete")).to_be_visible()
    model.respond = by_candidate
    go_on.set()
    press(page, "Resume")
    expect(page.get_by_text("complete", exact=True)).to_be_visible()
    report = page.frame_locator("iframe")
    expect(report.locator("h1")).to_have_text("No recommendation")

    # Review, with a restart in the middle
    name = page.url.rpartition("/")[2]
    page.goto("about:blank")
    received = []

    def keep(route):
        response = route.fetch()
        received.append(response.body())
        route.fulfill(response=response)

    page.route("**/api/**", keep)
    page.goto(f"{studio.url}#/review")
    press(page, name)
    total = studio.get(f"/api/reviews/{name}").json["total"]
    for done in range(total):
        expect(page.get_by_text(f"{done} of {total} judged")).to_be_visible()
        if done == 3:
            expect(page.locator(".stage img")).to_have_js_property("naturalWidth", 64)
            shown = page.locator(".desk").text_content()
            studio.kill()
            studio.start()
            page.reload()
            expect(page.locator(".desk")).to_have_text(shown)
        page.keyboard.press("3" if "Red." in page.locator(".answer").text_content() else "1")
    expect(page.get_by_text("All judged")).to_be_visible()
    assert any(b"dull grey" in body for body in received)
    assert not [body for body in received if re.search(b"kestrel|osprey", body)]
    page.unroute_all(behavior="wait")

    tab_to(page, "Finish and reveal")
    press(page, "Open the report")
    expect(report.locator("body")).to_contain_text("agree")
    review = read_review(studio.runs / name)
    assert review.finished
    assert {(v.candidates, v.grade) for v in review.verdicts} == {
        (("kestrel",), 1),
        (("osprey",), 0),
    }


def test_only_confirmed_drafts_of_a_folder_are_saved(studio, model, page, tmp_path):
    for number, colour in enumerate(["red", "green", "blue", "yellow"], 8):
        (tmp_path / f"photo{number}.png").write_bytes(picture(colour))
    (tmp_path / "notes.txt").write_bytes(b"no picture")
    (tmp_path / "._photo8.png").write_bytes(b"what macOS leaves beside a file")

    def reach(number):
        expect(page.get_by_text(f"Picture {number} of 4")).to_be_visible()
        expect(page.get_by_label("Right answer")).to_have_value("red")

    page.goto(f"{studio.url}#/draft")
    page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    page.get_by_label("Question").fill("Which colour?")
    page.get_by_label("Tags").fill("paint")
    page.keyboard.press("Enter")
    reach(1)
    expect(page.get_by_text("Scored as exact")).to_be_visible()
    expect(page.locator(".scored")).to_have_count(0)
    page.keyboard.down("Enter")
    reach(2)
    page.keyboard.down("Enter")  # still held, so it repeats
    page.keyboard.up("Enter")
    page.keyboard.press("Escape")
    reach(3)
    page.keyboard.type("blue\n")
    reach(4)
    press(page, "End here")

    expect(page.get_by_text("2 pictures went unconfirmed")).to_be_visible()
    saved = [(t["media"], t["expected"], t["metadata"]) for t in studio.lines("tasks/studio.jsonl")]
    assert saved == [
        (["media/photo8.png"], "red", {"drafted_by": "kestrel", "draft_corrected": False}),
        (["media/photo10.png"], "blue", {"drafted_by": "kestrel", "draft_corrected": True}),
    ]
    assert len(list((studio.root / "tasks" / "media").iterdir())) == 2

    # The same folder again passes over what is saved, and a failed draft can be typed instead.
    model.respond = lambda seen: error(500, "it fell over")
    press(page, "Draft more")
    press(page, "Start drafting")
    expect(page.get_by_text("Picture 2 of 4")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("it fell over")
    page.keyboard.type("green\n")
    expect(page.get_by_text("Picture 4 of 4")).to_be_visible()
    assert "metadata" not in studio.lines("tasks/studio.jsonl")[2]


def test_a_dropped_or_pasted_picture_is_asked_about_stopped_and_cleared(
    studio, server, model, page
):
    model.respond = lambda seen: stream(*[chunk("on "), 0.05] * 2000)
    page.goto(studio.url)
    page.locator(".composer").evaluate(
        """(form, encoded) => {
            const data = new DataTransfer();
            const bytes = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
            data.items.add(new File([bytes], "image.png", { type: "image/png" }));
            form.dispatchEvent(new DragEvent("drop", { dataTransfer: data, bubbles: true }));
            form.dispatchEvent(new ClipboardEvent("paste", { clipboardData: data, bubbles: true }));
        }""",
        base64.b64encode(picture()).decode(),
    )
    expect(page.locator(".tile img")).to_have_count(2)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".reply")).to_contain_text("on on")
    assert len(server.requests[0].images) == 2

    spin = "(element) => getComputedStyle(element).animationName"
    assert page.locator(".spinner").evaluate(spin) == "turn"
    page.emulate_media(reduced_motion="reduce")
    assert page.locator(".spinner").evaluate(spin) == "none"

    page.keyboard.press("Escape")
    expect(page.get_by_text("stopped")).to_be_visible()
    until(lambda: server.requests[0].ended, seconds=20)
    tab_to(page, "Clear")
    expect(page.locator(".tile, .reply")).to_have_count(0)


def test_model_text_stays_text_in_every_view(studio, model, page):
    def shows_it_as_text(frame, selector):
        expect(frame.locator(selector).filter(has_text=MARKUP).first).to_be_attached()
        expect(frame.locator("#made")).to_have_count(0)
        assert frame.locator("body").evaluate("() => window.ran") is None

    model.respond = lambda seen: answer(MARKUP)
    studio.add_run("run", make_run({MARKUP: [{"score": 0.0, "response": "x"}]}))
    task = make_task(0, prompt=MARKUP)
    studio.add_run("other", make_run({"a": [{"score": 0.0, "response": MARKUP}]}, [task]))
    page.goto(studio.url)
    page.get_by_label("Question").fill("?")
    press(page, "Ask")
    shows_it_as_text(page, ".said")
    press(page, "Save as task")
    expect(page.get_by_label("Right answer")).to_have_value(MARKUP)
    page.goto(f"{studio.url}#/runs")
    shows_it_as_text(page, ".scores")
    page.goto(f"{studio.url}#/review/other")
    shows_it_as_text(page, ".answer")
    page.goto(f"{studio.url}#/runs/other")
    shows_it_as_text(page.frame_locator("iframe"), ".said")


def test_one_click_runs_the_example_and_its_exports_download(studio, server, page):
    page.goto(studio.url)
    press(page, "Run the replayed example")
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("Recommended")
    page.get_by_text("Export").click()
    with page.expect_download() as download:
        press(page, "candidates.csv")
    assert b"made-up-large" in download.value.path().read_bytes()
    assert not server.requests
    assert not list((studio.root / "tasks").iterdir())


def test_two_runs_are_compared_and_a_pick_can_be_changed(studio, page):
    folder = studio.add_run("monday", make_run({"a": [1, 0], "b": [0, 1]}))
    studio.add_run("friday", make_run({"c": [1, 1]}))
    page.goto(f"{studio.url}#/runs")
    for name in ("monday", "friday"):
        page.get_by_label(f"Compare {name}").check()
    press(page, "Compare 2 runs")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text(
        "Joined from monday, friday"
    )

    page.goto(f"{studio.url}#/review/monday?mode=pick")
    press(page, "A is better")
    expect(page.get_by_text("1 of 2 judged")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_role("button", pressed=True)).to_contain_text("A is better")
    page.keyboard.press("2")
    expect(page.get_by_text("2 of 2", exact=True)).to_be_visible()
    first, second = read_review(folder).verdicts
    assert (first.winner, second.winner) == (first.candidates[0], None)
    assert first.task_id == second.task_id


def test_every_view_fits_a_phone_and_says_when_it_is_empty_or_failed(studio, page):
    def visit(view, text):
        page.goto(f"{studio.url}#/{view}")
        expect(page.get_by_text(text).first).to_be_visible()
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360, view

    page.set_viewport_size({"width": 360, "height": 740})
    visit("runs", "No runs yet")
    visit("review", "Nothing to review yet")
    visit("runs/gone", "There is no run named gone")
    studio.write_colours()
    studio.add_run("run", varied_run(tasks=4))
    visit("try", "Answers appear here")
    visit("draft", "Drop a folder")
    visit("runs?new", "Start run")
    visit("review/run", "0 of 8 judged")
    visit("method", "An error scores 0")
    visit("runs/run", "Review blind")
    (studio.add_run("torn", make_run({"a": [1]})) / "records.jsonl").write_bytes(b"torn\n")
    visit("runs/torn", "records.jsonl:1: this line is damaged")

    page.route("**/api/runs", lambda route: route.abort())
    visit("runs", "Studio isn't answering")
    page.unroute_all()
    press(page, "Retry")
    expect(page.get_by_role("link", name="run", exact=True)).to_be_visible()


def test_a_spent_budget_is_raised_beside_resume(studio, page):
    order = {"task_files": [studio.write_colours()], "candidates": ["kestrel"], "budget": 1e-9}
    name = studio.post("/api/runs", order).json["name"]
    assert studio.ended(name)["state"] == "stopped"
    page.goto(f"{studio.url}#/runs/{name}")
    page.get_by_label("Budget").fill("5")
    press(page, "Resume")
    expect(page.get_by_text("complete", exact=True)).to_be_visible()
    expect(page.locator(".command")).to_contain_text("--vlm-budget=5.0")
