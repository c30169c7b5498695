"""report.html in headless Chromium."""

import pytest

from pytest_vlm.core.exchange import Frame
from pytest_vlm.core.task import Media
from pytest_vlm.report import render_html
from tests.report.samples import HOOKS, MARKUP, awkward_run, extras_run, stored, summarized
from tests.runs import make_run, make_task, varied_run

OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    def write(run, hooks=HOOKS, frames=1):
        folder = tmp_path_factory.mktemp("page") / "run"
        html = render_html(*summarized(stored(run, folder, frames), hooks), hooks)
        # Alone in its folder, so that it can lean on no other file.
        path = tmp_path_factory.mktemp("sent") / "report.html"
        path.write_text(html, encoding="utf-8")
        return path.as_uri()

    return write


@pytest.fixture(scope="module")
def known(address):
    same_miss = {"score": 0.0, "response": "a zebra", "details": {"answer": "a zebra"}}
    diff = [{"path": "total", "kind": "wrong", "expected": 8, "got": 9}]
    tasks = [make_task(n, tags=("ocr" if n < 3 else "charts",)) for n in range(25)]
    a = [1, 0, same_miss, "timeout", {"score": 0.5, "details": {"diff": diff}}]
    b = [1, 1, same_miss, 1, 1]
    return address(make_run({"a": a + [1] * 20, "b": b + [1] * 20}, tasks))


def shown(page):
    return page.locator(".task h3").all_inner_texts()


@pytest.mark.parametrize("candidates", [1, 2, 8])
def test_opens_offline_with_the_verdict_first_wide_and_narrow(page, address, candidates):
    run, summary = summarized(varied_run(candidates, 24, gates=("score>=0.6",)))
    fetched, complaints = [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(url := address(run))
    assert [other for other in fetched if not other.startswith("data:")] == [url]
    assert not complaints
    assert summary.recommended in page.locator("main > :first-child h1").inner_text()
    assert "Method" in page.locator("main > :last-child h2").inner_text()
    assert page.locator(".task").first.locator(".answer").count() == candidates
    assert page.locator(".task img").first.evaluate("image => image.naturalWidth") == 200
    for width in (1280, 768, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert not page.evaluate(OVERFLOWS)


def test_filters_by_tag_outcome_text_and_disagreement(page, known):
    page.goto(known)
    page.select_option("[name=tag]", "ocr")
    assert shown(page) == ["t0", "t1", "t2"]
    page.get_by_label("Candidates disagree").check()
    assert shown(page) == ["t1"]
    page.select_option("[name=tag]", "")
    assert shown(page) == ["t1", "t3", "t4"]
    assert "total: expected 8, got 9" in page.locator(".task").last.inner_text()
    page.get_by_label("Candidates disagree").uncheck()
    page.select_option("[name=outcome]", "error")
    assert shown(page) == ["t3"]
    page.select_option("[name=outcome]", "missed")
    page.select_option("[name=candidate]", label="b")
    assert shown(page) == ["t2"]
    page.get_by_label("Search").fill("ZEBRA")
    assert shown(page) == ["t2"]
    page.get_by_label("Search").fill("giraffe")
    assert page.get_by_role("status").inner_text() == "No task matches."


def test_likely_wrong_labels_are_flagged(page, known):
    page.goto(known)
    page.get_by_role("link", name="Have a look").click()
    assert shown(page) == ["t2"]
    assert "likely wrong label" in page.locator(".task").inner_text()


def test_works_from_the_keyboard(page, known):
    page.goto(known)
    page.keyboard.press("Tab")
    assert page.locator(":focus").inner_text() == "Skip to the verdict"
    page.get_by_label("Likely wrong labels").focus()
    for key in ("Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    assert shown(page) == [f"t{n}" for n in range(20, 25)]
    assert page.locator(":focus").inner_text() == "21–25 of 25"


def test_page_and_charts_follow_the_theme(new_page, known):
    page = new_page(color_scheme="dark")
    page.goto(known)

    def brightness():
        colours = page.evaluate(
            "[getComputedStyle(document.body).backgroundColor,"
            " getComputedStyle([...document.querySelectorAll('text')]"
            "   .find((text) => text.textContent === 'a')).fill]"
        )
        return [int(colour[4:].partition(",")[0]) > 128 for colour in colours]

    assert brightness() == [False, True]
    page.get_by_role("button", name="theme").click()
    assert brightness() == [True, False]


def test_boxes_are_drawn_in_the_source_pictures_frame(page, address):
    task = make_task(0, expected=[0, 0, 1000, 250], scoring={"type": "box"}, media=(Media("a"),))
    frame = Frame(2000, 1000, 500, 250)
    answer = {"score": 0.0, "details": {"box": [1000, 500, 1500, 1000]}, "frame": frame}
    page.goto(address(make_run({"a": [answer]}, [task])))
    image = page.locator(".picture img").bounding_box()

    def share(selector):
        box = page.locator(selector).bounding_box()
        left, top = box["x"] - image["x"], box["y"] - image["y"]
        wide, high = image["width"], image["height"]
        return [left / wide, top / high, box["width"] / wide, box["height"] / high]

    assert share(".box.expected") == pytest.approx([0, 0, 0.5, 0.25], abs=0.01)
    assert share(".box:not(.expected)") == pytest.approx([0.5, 0.5, 0.25, 0.5], abs=0.01)


def test_frames_are_all_shown_and_equal_repetitions_once(page, address):
    task = make_task(0, media=(Media("clip.mp4"),))
    page.goto(address(make_run({"a": [[1, 0, 1]]}, [task]), frames=4))
    assert page.locator(".picture").count() == 4
    figures = page.locator(".answer .row .note").all_inner_texts()
    assert figures == ["2 of 3 times", "1 of 3 times"]


def test_markup_stays_text_even_without_the_security_policy(new_page, address):
    page = new_page(bypass_csp=True, viewport={"width": 360, "height": 800})
    page.goto(address(*awkward_run()))
    assert page.evaluate("window.ran") is None
    assert page.locator("[onerror], a:not([href^='#'])").count() == 0
    assert page.locator("script").count() == 2
    for place in ("#verdict", "#results", "#quality", "#more", "#filters", ".said", "#method"):
        assert MARKUP in page.locator(place).first.text_content()
    assert not page.evaluate(OVERFLOWS)


def test_tasks_answered_without_the_picture_can_be_listed(page, address):
    page.goto(address(extras_run()))
    page.get_by_label("Right without the picture").check()
    assert shown(page) == ["t0"]
    assert "Judge: 0.750" in page.locator(".task").inner_text()


def test_a_large_run_puts_one_page_of_tasks_in_the_document(page, address):
    page.goto(address(make_run({"a": [1] * 3000})))
    assert page.get_by_role("status").inner_text() == "1–10 of 3,000"
    assert page.locator("*").count() < 2000
    page.get_by_label("Search").fill("::t2999")
    assert shown(page) == ["t2999"]
