import pytest


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("-$8.50", "-8.5"),
        ("$-8.50", "-8.5"),
        ("–8", "-8"),
        ("− 8", "-8"),
        ("It is minus 8 degrees", "-8"),
        ("+8", "8"),
        (r"$8 \, \mathrm{m^{2}}$", "8"),
        (r"\boxed{8 \text{ m}\,\text{s}^{-1}}", "8"),
        ("-0.0", "0"),
        ("- 8", "8"),
        ("**-8**", "-8"),
        ("USD8.37", "8.37"),
        ("US$1,234.50", "1234.5"),
        ("Rs.1,23,456", "123456"),
        ("1\u202f234\u202f567", "1234567"),
        ("CHF 1'234.5", "1234.5"),
        (".5", "0.5"),
        ("-.5", "-0.5"),
        ("It is...5", "5"),
        ("１２．５", "12.5"),
        ("٣", "3"),
        ("图中有3个圆", "3"),
        ("温度是-3度", "-3"),
        ("12 m²", "12"),
        ("12 m^2", "12"),
        ("9.8 m s^-2", "9.8"),
        ("5 kg of CO2", "5"),
        ("INV-731 totals 40", "40"),
        ("Q2 160", "160"),
        ("Q2:160", "160"),
        ("INV-2026-001: 40", "40"),
        ("v2.1 has 4", "4"),
        ("1.5E-3", "0.0015"),
        ("2.5 × 10³", "2500"),
        ("2.5 x 10^-3", "0.0025"),
        ("\\boxed{2.5 \\times 10^{3}}", "2500"),
        ("\\boxed{1{,}234}", "1234"),
        ("\\boxed{35\\%}", "35"),
        ("\\boxed{x = 5\\,\\text{kg}}", "5"),
        ("3.0, that is 3", "3"),
        ("2 + 3 = 5\nThat took 2 steps.", "5"),
        ("x = 5\nAnswer: 6", "6"),
        ("Answer: 2 + 3 = 5", "5"),
        ("100 / 3 ≈ 33.3", "33.3"),
        ("Answer: 12.5\nThat is ≈ 13 a day.", "12.5"),
        ("\\boxed{12.5}, or ≈ 13", "12.5"),
        ("<answer>12.5</answer> ≈ 13", "12.5"),
        ("x = 12.5\nThat is ≈ 13 a day.", "12.5"),
        ("Answer: 100 / 3 ≈ 33.3", "33.3"),
        ("\\boxed{\\frac{100}{3} \\approx 33.3}", "33.3"),
        ("x = √2 ≈ 1.41", "1.41"),
        ("Answer: ≈ 13", "13"),
        ("USD$8.37", "8.37"),
        ("-CAD$12", "-12"),
        ("MXN$500", "500"),
        ("Mex$500", "500"),
        ("SEK500", "500"),
        ("kr500", "500"),
        ("Answer:\n42", "42"),
        ("Twenty-one", "21"),
        ("one hundred and five", "105"),
        ("Two thousand, three hundred", "2300"),
        ("a hundred", "100"),
        ("minus eight", "-8"),
        ("three point one four", "3.14"),
        ("The one on the left has three.", "3"),
        ("Zero.", "0"),
        ("Q2 has seven", "7"),
        ("12345678901234567891", "12345678901234567891"),
    ],
)
def test_reads(score, response, answer):
    assert score({"expected": 1}, response).details["answer"] == answer


@pytest.mark.parametrize(
    "response",
    [
        *("3-4", "3 to 4", "3x4", "3/3", "3:03", "3.3.3", "3,33", "0,125", "1.234,5", "3,333,33"),
        *("5²", "3½", "\\boxed{\\frac{3}{3}}", "3 ± 1", "Q3", "someone", "none", "no one", "NaN"),
        *("two or three", "two three", "three and a half", "two thirds", "three dozen"),
        *("3 >= 2", "1e999999999", "3\nAnswer: unknown", "three and four", "Answer: 2.5 (≈ 3)"),
    ],
)
def test_does_not_guess(score, response):
    assert score({"expected": 3}, response).outcome == "unparsed"


@pytest.mark.parametrize(
    ("expected", "settings", "response", "outcome"),
    [
        (0.3, {"abs_tol": 0.1}, "0.4", "correct"),
        (0.3, {"abs_tol": 0.1}, "0.40000000000000000000000000000001", "wrong"),
        (-100, {"rel_tol": 0.05}, "-105", "correct"),
        (100, {"rel_tol": 0.01, "abs_tol": 3}, "103", "correct"),
        (2**53 + 1, {}, str(2**53), "wrong"),
        ([3, 4], {}, "4", "correct"),
        ("$1,234.50", {}, "1234.5", "correct"),
        (1234, {"decimal": ","}, "1.234", "correct"),
        (1.5, {"decimal": ","}, "1.5", "unparsed"),
        (0.5, {"decimal": ","}, "0,5 %", "correct"),
        (3, {"strict": True}, "There are 3.", "correct"),
        (3, {"strict": True}, "Three", "unparsed"),
        (3, {"strict": True}, "3, yes 3", "misformatted"),
        (3, {"strict": True}, "Of 5, the answer is 3", "misformatted"),
        (3, {"strict": True}, "4 or 5", "unparsed"),
        (3, {"strict": True}, "-3", "wrong"),
    ],
)
def test_settings(score, expected, settings, response, outcome):
    task = {"expected": expected, "scoring": {"type": "numeric", **settings}}
    assert score(task, response).outcome == outcome


@pytest.mark.parametrize(
    ("expected", "response", "hint"),
    [(1.5, "1,5", '"decimal"'), (0.12, "12%", "per cent"), (1200000, "1.2 million", "in full")],
)
def test_hints(score, expected, response, hint):
    assert hint in score({"expected": expected}, response).details["hint"]
