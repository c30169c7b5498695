"""What holds for every scorer, whatever the response."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_vlm.core.exchange import Frame, Reply

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
FRAME = Frame(640, 480, 320, 240)

ROWS = [{"name": name, "qty": 1} for name in "abc"]
SCHEMA = {
    "uniqueItems": True,
    "items": {"properties": {"qty": {"multipleOf": 0.01}, "name": {"format": "date"}}},
}
RULE = {"id": "r", "logic": {"all": [{"var": ""}, {">": [{"var": "qty"}, 0]}]}}
TASKS = {
    "exact": {"expected": "a a"},
    "numeric": {"expected": 8.37, "scoring": {"rel_tol": 0.1}},
    "strict": {"expected": 8.37, "scoring": {"strict": True, "decimal": ","}},
    "choice": {"expected": "B", "options": ["a a", "dog", "vitamin C"]},
    "keywords": {"expected": ["a", "1"], "scoring": "keywords"},
    "attributes": {"scoring": {"groups": [["a", "b"], ["1"]], "ordered": True}},
    "anls": {"expected": "invoice " * 50, "scoring": "anls"},
    "cer": {"expected": "invoice " * 50, "scoring": "cer"},
    "vqa": {"expected": ["two"] * 10, "scoring": "vqa"},
    "regex": {"scoring": {"pattern": r"INV-\d+"}},
    "json": {"expected": ROWS, "scoring": {"schema": SCHEMA, "rules": [RULE]}},
    "box": {"expected": [1, 2, 30, 40], "scoring": {"type": "box", "scale": 1000}},
    "description": {"scoring": {"type": "description", "focus": "a dog"}},
}
PIECES = [
    *"[]{}()\"'`*_\\$=,.:-+/^%\n aABe019²½−",
    *("<think>", "</think>", "<answer>", "</answer>", "\\boxed{", "\\text{", "Answer: ", "```"),
    *("one ", "hundred ", "million ", " point ", "null", '"qty":', "1e999", "e-400", "x1=", "\0"),
    "\ud83d",
]
noise = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)
words = st.text(st.characters(categories=["L", "Nd"]), min_size=1, max_size=8)
phrases = st.lists(words, min_size=1, max_size=3).map(" ".join)
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    st.none() | st.booleans() | numbers | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
sides = st.integers(0, 300)


def texts(kind):
    return st.lists(phrases, min_size=1, max_size=3).map(lambda e: {"expected": e, "scoring": kind})


SOUND_TASKS = {
    **{kind: texts(kind) for kind in ("exact", "keywords", "anls", "cer")},
    "vqa": phrases.map(lambda text: {"expected": ["x"] * 3 + [text] * 7, "scoring": "vqa"}),
    "numeric": st.builds(
        lambda n, point, strict: {"expected": n, "scoring": {"decimal": point, "strict": strict}},
        *(numbers, st.sampled_from(".,"), st.booleans()),
    ),
    "choice": st.lists(phrases, min_size=2, max_size=26).map(
        lambda options: {"options": options, "expected": chr(64 + len(options))}
    ),
    "attributes": st.lists(st.lists(words, min_size=1, max_size=3), min_size=1, max_size=3).map(
        lambda groups: {"scoring": {"groups": groups, "ordered": True}}
    ),
    "regex": words.map(lambda word: {"expected": word, "scoring": {"pattern": f"^{word}$"}}),
    "json": values.map(lambda value: {"expected": {"v": value}}),
    "box": st.builds(
        lambda x, y, w, h, scale: {
            "expected": [x, y, x + w + 1, y + h + 1],
            "scoring": {"type": "box", "scale": scale, "iou": 1},
        },
        *(sides, sides, sides, sides, st.sampled_from([None, 1, 1000])),
    ),
    "description": phrases.map(lambda focus: {"scoring": {"type": "description", "focus": focus}}),
}


def check(result):
    assert 0 <= result.value <= 1
    assert (result.value == 1) == (result.outcome == "correct")
    assert result.value == 1 or result.details["reason"]
    assert len(msgspec.json.encode(result.details)) < 100_000


@pytest.mark.parametrize("kind", TASKS)
@seeded
@given(st.lists(noise | values.map(json.dumps), min_size=3, max_size=3))
def test_any_response_gets_a_score(score, kind, responses):
    for response in responses:
        check(score(TASKS[kind], response, frame=FRAME))


@pytest.mark.parametrize("kind", SOUND_TASKS)
@seeded
@given(data=st.data())
def test_the_right_answer_scores_one(scorers, make_task, kind, data):
    task = make_task(data.draw(SOUND_TASKS[kind]))
    response = f"<think>Answer: 0 [</think>\n{scorers.ideal_response(task, FRAME)}\n"
    assert scorers.score(task, Reply(response, frame=FRAME)).value == 1


def runaways(size):
    """Responses of a model that is stuck in a loop. Quadratic work on one would never end."""
    units = [*PIECES, "a ", "1 ", "1,", "*a ", "_a ", "[]", "(1,", '{"a":', '\\"', "1 111", "\\("]
    yield from ("." + unit * (size // len(unit)) + "." for unit in units)
    yield "[" * size + "]" * size
    yield "\u0301\u0316" * (size // 2)
    yield "1e" + "9" * size
    yield json.dumps([{"name": str(n), "qty": 1} for n in range(size // 25)])
    yield json.dumps([{str(n): n for n in range(size // 12)}])


@pytest.mark.parametrize("kind", TASKS)
def test_a_runaway_response_gets_a_score(score, kind):
    for response in runaways(10_000):
        check(score(TASKS[kind], response, frame=FRAME))
