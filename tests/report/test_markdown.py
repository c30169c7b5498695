import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_vlm.core.errors import UsageError
from pytest_vlm.report import Section, append_step_summary, render_html
from pytest_vlm.report.markdown import markdown
from pytest_vlm.report.outline import outline
from pytest_vlm.report.text import one_line
from tests.report.samples import HOOKS, MARKUP, awkward_run, summarized, with_sections
from tests.runs import make_entry, make_run, varied_run

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SMALL = summarized(make_run({"a": [1, 0]}))
PIECES = [*"\\`*_[]()<>|~&$#@:!-+=.1a \n", "&lt;", "://", "www.", "~~", "1. ", "---"]


def render(run, hooks=HOOKS):
    return markdown(outline(*summarized(run, hooks), hooks))


def inlines(text):
    return [token.children for token in GITHUB.parse(text) if token.type == "inline"]


def test_the_verdict_comes_first_and_the_tables_parse():
    run, summary = summarized(varied_run(2, 40, gates=("score>=0.75",)))
    text = render(run)
    assert text.startswith(f"## Recommended: {summary.recommended}\n")
    html = GITHUB.render(text)
    assert html.count("<table>") == len(re.findall(r"^\|:--", text, re.MULTILINE))
    assert all(f">{its.score:.3f}</td>" in html for its in summary.candidates.values())
    assert "<strong>failed</strong>" in html


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_any_text_is_read_back_as_written(text):
    section = Section(text, one_line(text), ["column"], [[text]])
    report = markdown(outline(*SMALL, with_sections(section)))
    part = report[report.rindex("</details>", 0, report.index("| column |")) :]
    title, _, cell, paragraph = inlines(part)[:4]
    for children in (title, cell, paragraph):
        assert {child.type for child in children} <= {"text", "code_inline"}
        assert "".join(child.content for child in children) == one_line(text)


def test_nothing_becomes_markup_a_link_or_a_mention():
    text = render(*awkward_run())
    children = [child for line in inlines(text) for child in line]
    assert {c.type for c in children} <= {"text", "code_inline", "strong_open", "strong_close"}
    prose = "\n".join(child.content for child in children if child.type == "text")
    assert MARKUP in prose
    assert not re.search(r"@\w|#12\b|://|:tada:|www|\$(?!\d)", prose)
    assert set(re.findall(r"</?(\w+)", text)) == {"details", "summary"}
    assert text.replace("\n", "").isprintable()


def test_it_fits_a_pull_request_comment():
    big = Section("Big", "", ["a", "b"], [["é" * 5000, "x"]] * 1000)
    text = render(varied_run(8, 16), with_sections(big, big, big))
    assert len(text.encode()) < 65_536
    assert "too long to show" in text
    assert text.count("<details>") == text.count("</details>")


def test_users_sections_take_numbers_and_ragged_rows():
    section = Section("Mine", "Why.", ["name", "value"], [["a", 0.123456], ["b"], ["c", None]])
    expected = (
        "### Mine\n\n| name | value |\n|:--|--:|\n| a | 0.1235 |\n| b |  |\n| c | - |\n\nWhy."
    )
    assert expected in render(SMALL[0], with_sections(section))


def test_a_hook_that_returns_something_else_is_told_what_to_return():
    with pytest.raises(UsageError, match=r"gave a str: return a list of .*Section"):
        render(SMALL[0], with_sections("<b>html</b>"))


def test_the_step_summary_is_appended_to(tmp_path, monkeypatch):
    append_step_summary(*SMALL, HOOKS)
    target = tmp_path / "step.md"
    target.write_text("earlier", encoding="utf-8")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(target))
    append_step_summary(*SMALL, HOOKS)
    assert target.read_text(encoding="utf-8") == f"earlier\n{render(SMALL[0])}"


def test_prompts_and_the_rubric_are_digests():
    entries = {"a": make_entry("a", system="Private one", prompt="Private two {prompt}")}
    run = make_run({"a": [1]}, entries=entries, rubric="Private three")
    text = render(run)
    assert "Private" not in text
    assert len(set(re.findall(r"(?:system|prompt|rubric): digest (\w+)", text))) == 3
    assert render_html(*summarized(run), HOOKS).count("Private") == 3


def test_a_lone_candidate_is_not_called_recommended():
    assert "recommended" not in render(make_run({"a": [1, 0, 0]})).lower()
