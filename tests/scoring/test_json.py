import itertools
import json
import random

import pytest

from pytest_vlm.core.errors import TaskError
from pytest_vlm.scoring.structured import schema as schema_module

SEATS = {"expected": {"seats": 4}}


@pytest.mark.parametrize(
    "response",
    [
        '```\n{"seats": 4}\n```',
        '```json\n{"seats": 4}',
        'As [the sign](x) says [1], with {seats} filled in :-{ it is {"seats": 4} [sic',
        '{"seats": 4}\nAgain: {"seats": 4.0}',
        '<think>{"seats": 3}</think><answer>{"seats": 4}</answer>',
        '{"seats": 4}\n{"seats": 4}\n{"sea',
        'In the form {"seats": <number>}, within [0, 9): {"seats": 4}',
        '\\boxed{{"seats": 4}}',
        '\ufeff{"seats": 4}',
    ],
)
def test_finds_the_one_value(score, response):
    assert score(SEATS, response).value == 1


@pytest.mark.parametrize(
    "response",
    [
        '{"seats": 4} or {"seats": 5}',
        '{"car": {"seats": 4}',
        '[{"seats": 4}, {"seats"',
        '[{"seats": 4}',
        '{"seats": 4}, {"seats": 5',
        '[car, {"seats": 4}',
        '{my car: {"seats": 4}',
        '{car = {"seats": 4}}',
        '{car: {"seats": 4}}',
        '{"car": {"seats": 4},}',
        '{"car": "} {\\"seats\\": 4}',
        '"car": {"seats": 4}}',
        '{"seats": 4}, "doors": 2}',
        "{'seats': 4}",
        '{"seats": 4 // four\n}',
        '{"seats": NaN}',
        '{"seats": 1e999}',
        '{"seats": 3, "seats": 4}',
        '{"seats": "\\ud83d"}',
        "[" * 65 + "]" * 65,
        "Four seats.",
        "",
    ],
)
def test_never_repairs_or_picks(score, response):
    result = score(
        {**SEATS, "scoring": {"schema": {}, "rules": [{"id": "r", "logic": True}]}}, response
    )
    assert result.outcome == "unparsed"
    assert result.details == {
        "reason": result.details["reason"],
        **dict.fromkeys(["json_valid", "schema_valid", "rules_valid"], False),
        "disqualified": True,
        "fields": {"seats": [0, 0, 1]},
    }


ROWS = [{"n": "a", "q": 1}, {"n": "b", "q": 2}, {"n": "c", "q": 3}]


@pytest.mark.parametrize(
    ("expected", "answer", "value"),
    [
        ({"a": 'x } ] ` " y'}, {"a": 'x } ] ` " y'}, 1),
        ({"a": "Oak Ltd."}, {"a": " OAK  ltd"}, 1),
        ({"a": None, "b": 1}, {"b": 1}, 2 / 3),
        ({"b": 1}, {"a": None, "b": 1}, 2 / 3),
        ({"a": None}, {"a": ""}, 0),
        ({"a": 0}, {"a": False}, 0),
        ({"a": 1}, {"A": 1}, 0),
        ({"a": 1}, [{"a": 1}], 0),
        ({"a": 1}, 1, 0),
        ({"a": {"b": 1}}, {"a.b": 1}, 0),
        ({}, {}, 1),
        ({"a": []}, {"a": []}, 1),
        ({"a": []}, {"a": {}}, 0),
        ({"a": [], "b": 1}, {"b": 1}, 2 / 3),
        ({"a": [1, 2, 3]}, {"a": [2, 3]}, 0),
        (ROWS, ROWS[::-1], 1),
        (ROWS, ROWS[1:], 0.8),
        (ROWS, ROWS + ROWS, 2 / 3),
        (ROWS, [], 0),
        (ROWS, [{"n": "c", "q": 9}, "b", {"n": "a", "q": 9}], 4 / 11),
        ([{"r": ROWS}, {"r": ROWS[:1]}], [{"r": ROWS[:1]}, {"r": ROWS[:0:-1]}], 6 / 7),
    ],
)
def test_f1(score, expected, answer, value):
    assert score(
        {"expected": expected}, f"So: {json.dumps(answer)}" if answer != 1 else "1"
    ).value == pytest.approx(value)


def test_rows_are_paired_as_well_as_any_pairing_could(score):
    chance = random.Random(1)
    for _ in range(150):
        expected, answer = (
            [{key: chance.randrange(3) for key in "abc"} for _ in range(chance.randint(1, 5))]
            for _ in range(2)
        )
        fewer, more = sorted([expected, answer], key=len)
        best = max(
            sum(len(one.items() & other.items()) for one, other in zip(fewer, order, strict=True))
            for order in itertools.permutations(more, len(fewer))
        )
        f1 = 2 * best / (3 * len(expected + answer))
        assert score({"expected": expected}, json.dumps(answer)).value == pytest.approx(f1)


def test_fields_and_diff(score):
    answer = {"items": [{"n": "c", "q": 3}, {"n": "a", "q": 7}], "note": "hi"}
    details = score({"expected": {"items": ROWS}}, json.dumps(answer)).details
    assert details["fields"] == {
        "items[*].n": [2, 2, 3],
        "items[*].q": [1, 2, 3],
        "note": [0, 1, 0],
    }
    assert details["diff"] == [
        {"path": "items[0].q", "kind": "wrong", "expected": 1, "got": 7},
        {"path": "items[1]", "kind": "missing", "expected": ROWS[1], "got": None},
        {"path": "note", "kind": "extra", "expected": None, "got": "hi"},
    ]


def test_equal_answers_read_alike(score):
    one, other = (score(SEATS, text) for text in ('{"a": "X", "b": 1.0}', '{"b":1,"a":"x"}'))
    assert one.details["answer"] == other.details["answer"]


@pytest.mark.parametrize("name", ["items[*].tags", "items.tags", "$.items[].tags", "tags"])
def test_unordered(score, name):
    task = {"expected": {"items": [{"tags": ["a", "a", "b"]}]}}
    assert "items[*].tags" in score(task, '{"items": [{"tags": ["b", "a", "a"]}]}').details["hint"]
    task["scoring"] = {"unordered": [name]}
    assert score(task, '{"items": [{"tags": ["b", "a", "a"]}]}').value == 1
    assert score(task, '{"items": [{"tags": ["b", "a", "b"]}]}').value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("names", "rows_swapped", "cells_swapped"),
    [(["rows"], 1, 0), (["rows[*]"], 0, 1), (["rows", "rows[*]"], 1, 1)],
)
def test_unordered_names_one_level_of_a_list_of_lists(score, names, rows_swapped, cells_swapped):
    task = {"expected": {"rows": [[1, 2], [3, 4]]}, "scoring": {"unordered": names}}
    assert score(task, '{"rows": [[3, 4], [1, 2]]}').value == rows_swapped
    assert score(task, '{"rows": [[2, 1], [4, 3]]}').value == cells_swapped


DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"multipleOf": 0.01}, 19.99, 19.991),
        ({"multipleOf": 0.1}, 1e308, 1e-308),
        ({**DRAFT_7, "multipleOf": 0.01, "items": {"$ref": "#"}}, [8.37], [8.375]),
        ({"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}}, 4.0, True),
        ({"prefixItems": [{"type": "string"}], "items": False}, ["a"], ["a", 1]),
        ({"uniqueItems": True}, [1, True, {"a": 1}], [{"a": 1}, {"a": 1.0}]),
        ({"pattern": r"^\p{Lu}+$"}, "ÉA", "éa"),
        ({"format": "date-time"}, "2026-01-02T03:04:05Z", "2026-01-02 03:04"),
        ({"format": "date"}, "2024-02-29", "20240229"),
        ({"format": "time"}, "03:04:05Z", "25:00:00Z"),
        ({"format": "duration"}, "P1D", "a day"),
        ({"format": "email"}, "a.b@example.org", "write to a@b"),
        ({"format": "uri"}, "https://example.org/a", "example org"),
        ({"format": "iri"}, "https://example.org/é", "é"),
        ({"format": "hostname"}, "example.org", "-a-.org"),
        ({"format": "regex"}, "(a)", "(" * 4000),
        ({"format": "uri-template"}, "/{a}", "{a}" * 2000),
        ({"format": "uuid"}, "2eb8aa08-aa98-11ea-b4aa-73b441d16380", "2eb8"),
    ],
)
def test_schema(score, schema, good, bad):
    task = {"scoring": {"type": "json", "schema": schema}}
    assert score(task, json.dumps(good)).value == 1
    broken = score(task, json.dumps(bad))
    assert (broken.value, broken.outcome) == (0, "wrong")
    assert (broken.details["schema_valid"], broken.details["disqualified"]) == (False, True)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"type": "strng"}, r"not valid Draft 2020-12: mend it at \$.type"),
        ({"properties": {"a": {"$ref": "https://example.invalid/a.json"}}}, "nothing remote"),
        ({"items": {"$ref": "other.json"}}, "another file"),
        ({"$ref": "#/$defs/gone"}, "not within it"),
        ({"$ref": "#/x", "x": {"$ref": "https://example.invalid/"}}, "nothing remote"),
        ({"$ref": "#"}, "back to itself"),
        ({"pattern": "("}, "not valid"),
        ("https://example.invalid/a.json", "never fetched"),
        ("absent.json", "was not found"),
    ],
)
def test_bad_schemas_are_refused_at_load(make_task, schema, message):
    with pytest.raises(TaskError, match=message):
        make_task({"scoring": {"type": "json", "schema": schema}})


def test_a_schema_file_is_shared_until_it_changes(scorers, make_task, tmp_path):
    path = tmp_path / "s.json"
    path.write_text('{"title": "Café"}', encoding="utf-8-sig")
    line = {"scoring": {"type": "json", "schema": "s.json"}}
    before = schema_module._compiled.cache_info().misses
    tasks = [make_task(line, tmp_path) for _ in range(20)]
    assert len({id(task.scoring["schema"]) for task in tasks}) == 1
    assert schema_module._compiled.cache_info().misses == before + 1
    assert '{"title":"Café"}' in scorers.question(tasks[0])
    path.write_text("{}", encoding="utf-16")
    with pytest.raises(TaskError, match="save it as UTF-8"):
        make_task(line, tmp_path)
