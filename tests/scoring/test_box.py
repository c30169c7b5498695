import pytest

from pytest_vlm.core.errors import Failure
from pytest_vlm.core.exchange import Frame

WIDE = Frame(2000, 500, 2000, 500)


def box(expected=(10, 20, 50, 60), **settings):
    return {"expected": list(expected), "scoring": {"type": "box", **settings}}


@pytest.mark.parametrize(
    "response",
    [
        "10, 20, 50, 60",
        "10 20 50 60",
        "（10，20），（50，60）",
        r"\[10, 20, 50, 60\]",
        r"$\left[10,\, 20,\, 50,\, 60\right]$",
        "[**10**, **20**, **50**, **60**]",
        "The box is (10, 20, 50, 60).",
        "Object 1 is at [10.0, 20.0, 50.0, 60.0] in this 640x480 image.",
        '```json\n[{"bbox_2d": [10, 20, 50, 60], "label": "car 2", "score": 0.9}]\n```',
        '{"bbox": ["10", "20", "50", "60"]}',
        '{"x1": 10, "x2": 50, "y1": 20, "y2": 60}',
        '{"ymin": 20, "xmin": 10, "ymax": 60, "xmax": 50}',
        "left=10px, top=20px, right=50px, bottom=60px",
        "<|box_start|>(10,20),(50,60)<|box_end|>",
        "[[10, 20], [50, 60]]",
        '[{"x": 10, "y": 20}, {"x": 50, "y": 60}]',
        "From (10, 20) to (50, 60), so [10, 20, 50, 60].",
        "As [x1, y1, x2, y2]: [10, 20, 50, 60], centred on (30, 40)",
        "<box>10 20 50 60</box>",
    ],
)
def test_notations(score, response):
    result = score(box(iou=1), response)
    assert (result.value, result.details["box"]) == (1, [10, 20, 50, 60])


@pytest.mark.parametrize(
    "response",
    [
        "[10, 20, 50]",
        "[10, 20, 50, 60, 70]",
        "[10, 20, 50, 6",
        "[[10, 20, 50, 60], [0, 0, 5, 5]]",
        '[{"bbox_2d": [10, 20, 50, 60]}, {"bbox_2d": [0, 0',
        "(10, 20), (50, 60), (70, 80)",
        '{"x": 10, "y": 20, "width": 50, "height": 60}',
        "[1e999, 0, 1e999, 5]",
        "I see 10 cars, 20 vans, 50 bikes and 60 people.",
    ],
)
def test_no_single_box(score, response):
    assert score(box(), response).outcome == "unparsed"


def test_the_bound_is_included(score):
    assert score(box(), "[10, 20, 30, 60]").value == 1
    assert score(box(), "[10, 20, 29.9, 60]").value == 0
    assert score(box(), "[50, 60, 10, 20]").outcome == "wrong"


@pytest.mark.parametrize(
    ("scale", "response"), [(1000, "[100, 200, 500, 800]"), (1, "[.1,.2,.5,.8]")]
)
def test_a_scale_is_used_if_set_and_hinted_at_if_not(score, scale, response):
    expected = [200, 100, 1000, 400]
    assert score(box(expected, scale=scale), response, frame=WIDE).details["box"] == expected
    missed = score(box(expected), response, frame=WIDE)
    assert missed.value == 0
    assert f'"scale": {scale}`' in missed.details["hint"]


def test_other_orders_are_only_hinted_at(score):
    assert "ask for x first" in score(box([0, 50, 10, 90]), "[50, 0, 90, 10]").details["hint"]
    assert "two corners" in score(box([50, 50, 60, 60]), "[50, 50, 10, 10]").details["hint"]
    assert "hint" not in score(box(), "[900, 900, 950, 950]", frame=WIDE).details


def test_pixels_are_those_that_the_model_saw(score):
    assert score(box(iou=1), "[5, 10, 25, 30]", frame=Frame(200, 100, 100, 50)).value == 1


def test_a_scale_without_a_picture_is_an_error(score):
    with pytest.raises(Failure, match="media"):
        score(box(scale=1000), "[1, 2, 3, 4]")
