import pytest

from pytest_vlm.core.errors import Failure
from pytest_vlm.scoring import strip_reasoning


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("<think>a</think> b", "b"),
        ("<THINK>a</THINK>b", "b"),
        ("a</think>b</think>c", "c"),
        ("<think>a</think>b<think>c</think>d", "bd"),
        ("left <think>or is it", ""),
        ("<think>a</think>b<think>c", ""),
        ("<think>\n<think>a</think>b", "b"),
        ("1 < 2", "1 < 2"),
    ],
)
def test_reasoning_is_removed(text, kept):
    assert strip_reasoning(text) == kept


@pytest.mark.parametrize(
    ("expected", "response", "outcome"),
    [
        ("left", "**Answer:** left", "correct"),
        ("left", "**Final Answer**: *Left*.", "correct"),
        ("left", "**The answer is left.**", "correct"),
        ("left", "THE ANSWER IS: 'left'", "correct"),
        ("left", "### Answer:\n\nleft", "correct"),
        ("left", "Answer: left\r\nIt moved there.", "correct"),
        ("left", "Answer：left", "correct"),
        ("left", "<answer>\nleft\n</answer> That is all.", "correct"),
        ("left", "<answer>The answer is left.</answer>", "correct"),
        ("left", "<answer>\\boxed{left}</answer>", "correct"),
        ("left", "Answer: right\n<answer>left</answer>", "correct"),
        ("left", "The answer is $\\boxed{\\textbf{left}}$.", "correct"),
        ("left", "The answer is \\(\\text{left}\\).", "correct"),
        ("left", "<answer>left</answer>\nAnswer: right", "misformatted"),
        ("left", "```text\nleft\n```", "correct"),
        ("left", "```left```", "correct"),
        ("left", "`left`", "correct"),
        ("left", "_**“Left!”**_.", "correct"),
        ("left", "Answer:", "unparsed"),
        ("left", "<answer></answer>", "unparsed"),
        ("left", " \n ", "unparsed"),
        ("left", "The answer isn't left", "misformatted"),
        ("left", "leftover", "wrong"),
        ("Answer: 42", "answer: 42", "correct"),
        ("Straße", "STRASSE", "correct"),
        ("café", "cafe\u0301", "correct"),
        ("a b", "a\u00a0\n b", "correct"),
        ("東京", "「東京」。", "correct"),
        ("?", "?", "correct"),
        ("?", "!", "wrong"),
        ("?", '"?"', "correct"),
        ("***", "*", "wrong"),
        ("2*3*4", "234", "wrong"),
        ("a_b_c", "abc", "wrong"),
        ('5"', "5", "wrong"),
        (".5", "5", "wrong"),
        ("5", "1.5", "wrong"),
        ("1", "1.5", "wrong"),
        ("20", "-20", "wrong"),
        ("C", "C++", "wrong"),
        ("007", "7", "wrong"),
        ("$5", "Answer: $5", "correct"),
        ("क", "कि", "wrong"),
        (True, "True.", "correct"),
        ([1, 2], "2", "correct"),
    ],
)
def test_exact(score, expected, response, outcome):
    assert score({"expected": expected}, response).outcome == outcome


@pytest.mark.parametrize(
    ("phrases", "response", "value"),
    [
        (["red circle"], "A **Red**\n circle's edge", 1),
        (["cat", "dog"], "concatenate dogs", 0),
        (["C++", "5%"], "In C++, 5%.", 1),
        (["5"], "1.5 and 5.5 and 15", 0),
        (["5"], "1.5 and 5.", 1),
        (["invoice"], "INVOICE#4711", 1),
        (["invoice"], "Invoice# 4711", 1),
        (["C", "in F"], "C# in F#", 0),
        (["10", "20", "30"], "10,20,30", 1),
        (["1.5", "2.5"], "[1.5,2.5]", 1),
        (["1", "5", "234", "567"], "1,5 and 1,234,567.5 and 1.234,5 and 1.5,2.5", 0),
        (["iPhone"], "这是iPhone手机", 1),
        (["แมว"], "นี่คือแมวดำ", 1),
        (["кот"], "который", 0),
        (["red"], "<think>red</think>blue", 0),
        (["red", "blue"], "Red.\nAnswer: blue", 1),
        ("red", "red", 1),
    ],
)
def test_keywords(score, phrases, response, value):
    assert score({"expected": phrases, "scoring": "keywords"}, response).value == value


SHAPES = [["red", "circle"], ["blue", "square"]]


@pytest.mark.parametrize(
    ("groups", "ordered", "response", "value"),
    [
        (SHAPES, False, "- **Circle**: round, and red.\n2) Square. Colour: blue", 1),
        (SHAPES, False, "* circle: red\n* square: blue", 1),
        (SHAPES, False, "Circle: red\nA square that is blue", 0.5),
        (SHAPES, False, "red\ncircle", 0),
        (SHAPES, False, "1. **Circle**\r\n   It is red.\r\n2. Square:\r\n   big, blue", 1),
        (SHAPES, False, "- Shapes:\n  - a blue circle\n  - a red square", 0),
        (SHAPES, False, "- a circle\nThe ground is red.", 0),
        (SHAPES, False, "a red sandy circle", 0.5),
        (SHAPES, False, "A blue square AND a red circle", 1),
        (SHAPES, True, "A blue square and a red circle", 0.5),
        (SHAPES, True, "A blue square; a red circle; the blue square", 1),
        ([["green"], ["above"], ["orange"]], True, "Orange is above green", 1 / 3),
        ([["tea", "1.50"]], False, "Tea costs 1.50.", 1),
        ([["black and white", "cat"]], False, "A black and white cat", 1),
    ],
)
def test_attributes(score, groups, ordered, response, value):
    scoring = {"type": "attributes", "groups": groups, "ordered": ordered}
    assert score({"scoring": scoring}, response).value == value


@pytest.mark.parametrize(
    ("kind", "expected", "response", "value"),
    [
        ("anls", "abcde", "abxye", 0.6),
        ("anls", "abc", "axy", 0),
        ("anls", "total  due", " TOTAL due ", 1),
        ("anls", "total", "total.", 5 / 6),
        ("cer", "abcd", "abcdxy", 0.5),
        ("cer", "ab", "abxy", 0),
        ("cer", "a", "b", 0),
        ("cer", "é\nb", "e\u0301\r\nb\n", 1),
        ("cer", ["abcd", "wxyz"], "wxyy", 0.75),
        ("vqa", ["cat"] + ["dog"] * 9, "cat", 0.3),
        ("vqa", ["cat"] * 3 + ["dog"] * 7, "The cat!", 0.9),
        ("vqa", ["cat"] * 4 + ["dog"] * 6, "a cat", 1),
        ("vqa", ["Don't know"] * 10, "dont know", 1),
        ("vqa", ["t-shirt"] * 10, "T shirt", 1),
        ("vqa", ["1,000"] * 10, "1000", 1),
        ("vqa", ["1.5"] * 10, "15", 0),
        ("vqa", ["a"] * 10, "the", 0),
        ("vqa", "cat", "Cat.", 1),
        ("vqa", "cat", "dog", 0),
    ],
)
def test_measures_from_the_literature(score, kind, expected, response, value):
    assert score({"expected": expected, "scoring": kind}, response).value == pytest.approx(value)


def test_a_pattern_that_runs_too_long_is_a_scoring_error(score, monkeypatch):
    monkeypatch.setattr("pytest_vlm.scoring.patterns.TIMEOUT_SECONDS", 0.05)
    with pytest.raises(Failure, match="ran too long") as raised:
        score({"scoring": {"type": "regex", "pattern": "^(a|aa)+$"}}, "a" * 80 + "b")
    assert raised.value.kind == "scoring_error"


def test_description_counts_each_term_once_and_stops_at_zero(score):
    task = {"scoring": {"type": "description", "focus": "Dog, dog park"}}
    result = score(task, "Color, color and colorful. The dog appears to be visible.")
    assert (result.details["points"], result.details["max_points"]) == (4, 32)
    assert result.details["uncertainty"] == ["appears to be"]
    assert score(task, "Maybe; not sure.").value == 0


@pytest.mark.parametrize("response", ["C#", "C++"])
def test_a_sign_after_a_letter_makes_another_word(score, response):
    assert score({"expected": "C"}, response).outcome == "wrong"
