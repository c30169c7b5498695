import base64
import json
import stat
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from pytest_vlm.core.errors import TaskError, UsageError
from pytest_vlm.tasks.importers import archive


def contents(task):
    return [Path(media.location).read_bytes() for media in task.media]


def zipped(path, entries):
    with ZipFile(path, "w", ZIP_DEFLATED) as file:
        for name, content in entries.items():
            file.writestr(name, content)
    return path


def write_parquet(path, columns, features=None):
    pyarrow = pytest.importorskip("pyarrow")
    metadata = {"huggingface": json.dumps({"info": {"features": features or {}}})}
    path.parent.mkdir(parents=True, exist_ok=True)
    pytest.importorskip("pyarrow.parquet").write_table(
        pyarrow.table(columns, metadata=metadata), path
    )
    return path


def test_json_sidecars(write, imported):
    answer = {"total": 8.37, "items": [{"name": "Tea", "amount": 2}]}
    files = {"a.json": json.dumps(answer), "labels/b.png.json": '{"total": null}'}
    tasks = imported(write("a.png", "images/b.png", "c.png", **files))
    assert [task.expected for task in tasks] == [answer, {"total": None}]
    assert (
        '{"total": number, "items": [{"name": string, "amount": number}, ...]}' in tasks[0].prompt
    )
    assert "In no task: c.png" in imported.notes


def test_sidecars_with_questions(write, imported):
    pairs = [{"question": "Who?", "answer": "me"}, {"question": "How many?", "answer": 2}]
    tasks = imported(write("a.png", **{"a.json": json.dumps(pairs)}))
    assert [(task.prompt, task.expected) for task in tasks] == [("Who?", "me"), ("How many?", 2)]


@pytest.mark.parametrize(("text", "scorer"), [("007", "exact"), ("A long line.\n" * 9, "cer")])
def test_text_sidecars(write, imported, text, scorer):
    (task,) = imported(write("a.PNG", **{"a.txt": f"\ufeff{text}\r\n"}))
    assert (task.expected, task.scoring["type"]) == (text.strip(), scorer)


def test_a_broken_sidecar(write, imported):
    with pytest.raises(TaskError, match=r"a\.json:2: not valid JSON"):
        imported(write("a.png", **{"a.json": "{\n'total': 1}"}))


def test_a_folder_per_class(write, imported):
    names = "test/cat/1.png", "test/dog/1.png", "train/dog/10.png", "train/dog/2.png"
    tasks = imported(write(*names, "__MACOSX/x/1.png", "test/cat/._1.png"))
    assert [(task.id, task.expected, task.tags) for task in tasks] == [
        ("1", "cat", ("test",)),
        ("1-2", "dog", ("test",)),
        ("2", "dog", ("train",)),
        ("10", "dog", ("train",)),
    ]
    assert tasks[0].options == ("cat", "dog")


@pytest.mark.parametrize("classes", [["B", "C"], [f"kind{n}" for n in range(30)]])
def test_classes_that_cannot_be_lettered_are_named(write, imported, classes):
    task = imported(write(*(f"{name}/1.png" for name in classes)))[0]
    assert (task.expected, task.scoring["type"]) == (classes[0], "exact")
    assert all(name in task.prompt for name in classes)


def test_pictures_alone(write, imported):
    with pytest.raises(TaskError, match="no answers"):
        imported(write("a.png"))
    (task,) = imported(write("a.png"), prompt="Describe it.")
    assert (task.prompt, task.scoring) == ("Describe it.", {})


def test_vlmevalkit(write, imported, pictures):
    padded = pictures[0] + bytes(200_000)  # over the csv module's own limit for a cell
    first, second, third = (base64.b64encode(p).decode() for p in (padded, *pictures[1:]))
    rows = [
        [
            "index",
            "question",
            "hint",
            "A",
            "B",
            "C",
            "D",
            "answer",
            "category",
            "image",
            "image_path",
        ],
        ["7", "Which?", "", "None", "NA", "null", "007", "D", "ocr", first, "../../x.png"],
        ["8", "And?", "Look.", "x", "", "z", "", "C", "ocr", "7", ""],
        ["9", "Same?", "", "", "", "", "", "['no', 'nope']", "pairs", str([second, third]), ""],
    ]
    tasks = imported(write(**{"Bench.tsv": "\n".join(map("\t".join, rows))}) / "Bench.tsv")
    assert [(task.id, task.options, task.expected) for task in tasks] == [
        ("7", ("None", "NA", "null", "007"), "D"),
        ("8", ("x", "z"), "B"),
        ("9", (), ["no", "nope"]),
    ]
    assert list(map(contents, tasks)) == [[padded], [padded], pictures[1:]]
    assert tasks[1].prompt == "Hint: Look.\nAnd?"
    assert tasks[0].media[0].name.startswith("tasks/Bench-media/")


def test_parquet_with_class_labels_in_splits(tmp_path, imported, pictures):
    features = {"label": {"_type": "ClassLabel", "names": ["cat", "dog", "owl"]}}
    for split, picture, label in ("test", pictures[0], 1), ("train", pictures[1], 0):
        columns = {"img": [{"bytes": picture, "path": "same.png"}] * 2, "label": [label, -1]}
        write_parquet(tmp_path / f"set/data/{split}-00000-of-00001.parquet", columns, features)
    tasks = imported(tmp_path / "set")
    assert [(task.expected, task.tags) for task in tasks] == [
        ("dog", ("test",)),
        ("cat", ("train",)),
    ]
    assert list(map(contents, tasks)) == [[pictures[0]], [pictures[1]]]
    assert tasks[0].options == ("cat", "dog", "owl")


def test_parquet_with_numbered_images_and_answers(tmp_path, imported, pictures):
    first, second, _ = ({"bytes": picture, "path": None} for picture in pictures)
    columns = {
        "image_1": [first, None],
        "image_2": [second, None],
        "question": ["Which?", "Two and two?"],
        "choices": [["x", "y"], ["4", "0"]],
        "answer": [1, 0],
    }
    tasks = imported(write_parquet(tmp_path / "set.parquet", columns))
    assert [(contents(task), task.expected) for task in tasks] == [(pictures[:2], "B"), ([], "A")]


@pytest.mark.parametrize(
    ("name", "count", "scorer"), [("DocVQA", 2, "anls"), ("set", 10, "vqa"), ("set", 2, "exact")]
)
def test_public_sets_get_their_own_metric(tmp_path, imported, pictures, name, count, scorer):
    columns = {"image": [pictures[0]], "question": ["Who?"], "answers": [["me"] * count]}
    (task,) = imported(write_parquet(tmp_path / f"{name}.parquet", columns))
    assert task.scoring["type"] == scorer


def test_parquet_without_its_extra(write, imported, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UsageError, match="'parquet' extra"):
        imported(write(**{"a.parquet": "PAR1"}))


def test_a_zip_keeps_only_the_pictures_that_tasks_show(tmp_path, imported, pictures):
    entries = {"set/a.png": pictures[0], "set/b.png": pictures[1], "set/conftest.py": ""}
    entries["set/s.csv"] = "file,total\na.png,3\n"
    (task,) = imported(zipped(tmp_path / "set.zip", entries))
    assert (contents(task), task.expected) == ([pictures[0]], 3)
    assert {path.name for path in tmp_path.glob("tasks/**/*.*")} == {"set.jsonl", "a.png"}


def test_a_zips_sheet_names_nothing_outside_it(tmp_path, write, imported):
    entries = {"s.csv": f"file,total\n{write('private.png') / 'private.png'},3\n"}
    with pytest.raises(TaskError, match="not found"):
        imported(zipped(tmp_path / "set.zip", entries))


@pytest.mark.parametrize("name", ["../a.png", "x/../../a.png", "..\\a.png", "{}/a.png", "C:a.png"])
def test_a_zip_with_a_path_out_of_it(tmp_path, name):
    source = zipped(tmp_path / "set.zip", {"fine.png": "x", name.format(tmp_path): "x"})
    with pytest.raises(TaskError, match="leads out"):
        archive.extract(source, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [source]


def test_a_zip_with_a_link(tmp_path, imported):
    link = ZipInfo("a.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(TaskError, match="is a link"):
        imported(zipped(tmp_path / "set.zip", {link: "b.png"}))


def test_a_zip_that_unpacks_to_too_much(tmp_path, imported, monkeypatch):
    monkeypatch.setattr(archive, "RATIO_FROM_BYTES", 1000)
    with pytest.raises(TaskError, match="100 times its own size"):
        imported(zipped(tmp_path / "set.zip", {"a.png": bytes(10**6)}))


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx", "a.xls"])
def test_a_damaged_source(write, imported, name):
    with pytest.raises(TaskError, match="again"):
        imported(write(**{name: "not what its name says"}) / name)


def test_a_list_without_a_question_is_the_whole_answer(write, imported):
    files = {"a.json": '["apple", "pear"]', "b.json": "[]"}
    fruit, empty = imported(write("a.png", "b.png", **files))
    assert "[string, ...]" in fruit.prompt
    assert imported.score(fruit, '["pear", "apple"]') == 1
    assert imported.score(fruit, "apple") == 0
    assert (imported.score(empty, "[]"), imported.score(empty, '["apple"]')) == (1, 0)


@pytest.mark.parametrize("text", ["4711", "15.01.2024", "8,30", "[1, 2]"])
def test_a_text_sidecar_is_transcribed_whatever_it_holds(write, imported, text):
    [task] = imported(write("a.png", **{"a.txt": text}))
    assert (task.prompt.split()[0], task.expected) == ("Transcribe", text)


@pytest.mark.parametrize("by_field", [False, True])
def test_vqav2(tmp_path, imported, pictures, by_field):
    people = [{"answer": "2", "answer_confidence": "yes", "answer_id": n} for n in range(10)]
    answers = {key: [each[key] for each in people] for key in people[0]} if by_field else people
    columns = {"image": [pictures[0]], "question": ["How many?"], "answers": [answers]}
    columns |= {"multiple_choice_answer": ["2"], "answer_type": ["number"], "question_id": [1]}
    [task] = imported(write_parquet(tmp_path / "set.parquet", columns))
    assert (task.scoring["type"], task.expected) == ("vqa", ["2"] * 10)


def test_anls_gets_the_text_as_it_is(tmp_path, imported, pictures):
    columns = {"image": [pictures[0]], "question": ["Total?"], "answer": ["$1,000.00"]}
    [task] = imported(write_parquet(tmp_path / "DocVQA.parquet", columns))
    assert (task.scoring["type"], task.expected) == ("anls", "$1,000.00")


def test_classes_are_named_for_another_scorer(write, imported):
    task = imported(write("cat/1.png", "dog/1.png"), scorer="exact")[0]
    assert (task.options, task.expected) == ((), "cat")
    assert "cat, dog" in task.prompt


@pytest.mark.parametrize(
    ("folders", "options", "scorer"),
    [
        (("2023", "2024"), {"prompt": "Describe it"}, None),
        (("home", "work"), {"prompt": "Write a caption."}, None),
        (("cat", "dog"), {"prompt": "What animal is this?"}, "choice"),
        (("cat", "dog"), {"prompt": "Cat or dog?"}, "choice"),
        (("2023", "2024"), {"prompt": "When?", "scorer": "choice"}, "choice"),
        (("2023", "2024"), {}, "refused"),
        (("train", "test"), {"prompt": "Which animal is it?"}, "refused"),
        (("home", "work"), {"prompt": "What is in this photo?"}, "refused"),
    ],
)
def test_folders_are_not_always_classes(write, imported, folders, options, scorer):
    source = write(*(f"{name}/1.png" for name in folders))
    if scorer == "refused":
        with pytest.raises(UsageError, match="--scorer choice"):
            imported(source, **options)
    else:
        assert [task.scoring.get("type") for task in imported(source, **options)] == [scorer] * 2


def test_an_environments_pictures_are_not_data(write, imported):
    source = write("a.png", "env/conda-meta/history", "env/logo.png")
    assert len(imported(source, prompt="Describe it.")) == 1
