from pytest_vlm.core.task import Media
from pytest_vlm.report import describe_record
from tests.report.samples import ESCAPES
from tests.runs import make_record, make_task


def describe(result=0, task=None, **fields):
    task = task or make_task(0)
    return describe_record(task, make_record(task, "a", result, **fields))


def test_a_miss_shows_the_question_the_media_and_both_answers():
    media = (Media("media/a.png"), Media("b.pdf", pages=(2, 3)))
    task = make_task(0, prompt="What is the total?", expected=8.37, media=media)
    details = {"answer": 9, "reason": "9 is not 8.37", "hint": "set abs_tol"}
    assert describe(task=task, response="It is\n9 dollars", details=details).splitlines() == [
        "wrong, score 0",
        "prompt:   What is the total?",
        "media:    media/a.png",
        "          b.pdf#page=2-3",
        "expected: 8.37",
        "got:      It is",
        "          9 dollars",
        "read as:  9",
        "reason:   9 is not 8.37",
        "hint:     set abs_tol",
    ]


def test_falsy_answers_are_shown():
    text = describe(task=make_task(0, expected=0), response="")
    assert "expected: 0" in text
    assert "got:      (nothing)" in text


def test_options_are_lettered():
    text = describe(task=make_task(0, options=("cat", "dog"), expected="B"))
    assert "options:  A. cat\n          B. dog" in text


def test_without_an_expected_answer_the_scorers_settings_stand_in():
    task = make_task(0, expected=None, scoring={"type": "regex", "pattern": "a+"})
    assert 'expected: {"pattern": "a+"}' in describe(task=task)


def test_the_field_diff_keeps_types_apart_and_is_bounded():
    diff = [
        {"path": "total", "kind": "wrong", "expected": 8, "got": "8"},
        {"path": "date", "kind": "missing", "expected": None},
        *[{"path": "note", "kind": "extra", "got": "x"}] * 28,
    ]
    text = describe(0.5, details={"diff": diff})
    assert 'total: expected 8, got "8"' in text
    assert "date: missing, expected null" in text
    assert 'note: not expected, got "x"' in text
    assert text.endswith("and 10 more")


def test_a_users_own_kind_of_diff_is_shown_as_it_is():
    assert "fields:   -a +b" in describe(details={"diff": "-a +b"})


def test_a_failure_names_its_kind_and_cause():
    text = describe("rate_limit", error="HTTP 429", attempt=3)
    assert text.startswith("rate_limit, after 3 attempts\n")
    assert "error:    HTTP 429" in text
    assert "got:" not in text


def test_a_truncated_answer_points_to_the_limit():
    assert "--vlm-max-tokens" in describe(outcome="truncated")


def test_a_long_answer_keeps_its_start_and_its_end_but_no_escape_codes():
    text = describe(response=f"start{ESCAPES}{'x' * 100_000}end")
    assert len(text) < 2000
    assert "startred" in text
    assert text.endswith("end")
    assert text.replace("\n", "").isprintable()


def test_media_outside_the_project_is_shown_where_it_is_but_a_url_keeps_its_secret(tmp_path):
    outside = Media("1a2b/scan.pdf", str(tmp_path / "scan.pdf"), pages=(1, 1))
    url = Media("https://host/a.png", "https://host/a.png?token=secret")
    text = describe(task=make_task(0, media=(outside, url)))
    assert f"{tmp_path / 'scan.pdf'}#page=1-1" in text
    assert "secret" not in text
