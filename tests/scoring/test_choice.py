import pytest

ANIMALS = ["cat", "dog", "a wooden bridge", "None"]


@pytest.mark.parametrize(
    ("response", "letter"),
    [
        *[
            (response, "B")
            for response in (
                *("b", "b.", "[B]", "**B)**", "Ｂ", "(B) dog", "b) dog", "b. dog", "B - dog"),
                *("Option B", "option b is right", "I think it's b.", "It is a dog", "$B$"),
                *("答案是B。", "正确答案是（B）", "正解はBです", "정답은 B입니다", "Ответ: B"),
                *("Answer: A dog", "A big dog is shown, so B.", "The picture shows a dog."),
                *('{"answer": "B"}', "<answer>(b)</answer>", "B. A dog", "A Dog", "B-dog"),
                *("A is wrong.\nThe answer is B", "B. It is 20 °C in the U.S.A.", "B, B"),
                *("B: it wears a T-shirt by an A-frame", "I'd say B", "Option_B", "It's A dog"),
                *("الإجابة هي بـB", "A dog in 3-D", "A to-do list beside a dog"),
                *("B) A brown dog lies on the grass.", "B - A small dog", "Dog - A brown animal"),
                *("B (A small dog)", "[B] A small one", "**B** A small one", "Dog, A brown one"),
                *("**Dog** A brown animal", "B — A small one"),
            )
        ],
        *[
            (response, "A")
            for response in (
                *("a", "A.", "(A) is right", "A is correct", "A because it purrs", "A cat"),
                *("I choose A given the ears", "Option A shows it", "A\nIt purrs.", "A) cat"),
                *("A 是正确的", "A ist richtig", "The answer is A based on the ears."),
                *("The correct answer is A in this case", "Answer: A which purrs"),
            )
        ],
        ("A wooden bridge.", "C"),
        ("none", "D"),
        *[
            (response, None)
            for response in (
                *("A or B", "a or b", "A, B", "A/B", "(a) and (b)", "AB", "E", "cat or dog"),
                *("A picture of a field.", "A. cat\nB. dog", "The answer is not B", "N/A"),
                *("It isn't a dog.", "dogs", "Answer:", "C++", "Déjà vu", "A 3-legged stool"),
                *("B or A obviously", "B/A maybe", "B - A is also right"),
            )
        ],
    ],
)
def test_reads(score, response, letter):
    result = score({"expected": "B", "options": ANIMALS}, response)
    assert result.details.get("answer") == letter
    assert result.outcome == {"B": "correct", None: "unparsed"}.get(letter, "wrong")


@pytest.mark.parametrize(
    ("options", "response", "letter"),
    [
        (["red", "dark red"], "It is dark red.", "B"),
        (["red", "dark red"], "It is red.", "A"),
        (["red", "dark red"], "Red, or dark red", None),
        (["Vitamin C", "Vitamin A", "iron"], "Vitamin C", "A"),
        (["Vitamin C", "Vitamin A", "iron"], "It is B. Vitamin A", "B"),
        (["cat", "dog", "Both A and B"], "C. Both A and B", "C"),
        (["cat", "dog", "A and B"], "I see A and B here", "C"),
        ([1, 1.5, 15], "It is 1.5", "B"),
        (["5", "-5"], "It is -5", "B"),
        (["東京", "大阪"], "これは大阪です", "B"),
        (list("123456789"), "I think it is C", "C"),
        (list("123456789"), "I", "I"),
        (["x", "y"], "y", "B"),
        (["B", "A"], "A", "A"),
        (["C", "C++", "Go"], "C++", "B"),
        (["A. cat", "B. dog"], "A dog", "B"),
        ({"A": "cat", "B": "dog"}, "dog", "B"),
    ],
)
def test_option_texts(score, options, response, letter):
    assert score({"expected": "A", "options": options}, response).details.get("answer") == letter


def test_options_reach_the_question_unchanged(scorers, make_task):
    task = make_task({"expected": "007", "options": ["None", "NA", "null", "007"]})
    assert "?\nA. None\nB. NA\nC. null\nD. 007\n" in scorers.question(task)
    assert scorers.ideal_response(task) == "D"
