import json
import shlex

import pytest
from PIL import Image

from pytest_vlm.cli.app import main


@pytest.fixture
def receipts(pytester):
    folder = pytester.mkdir("my receipts")
    for name, colour in ("a.jpg", "red"), ("b.jpg", "blue"):
        Image.new("RGB", (8, 8), colour).save(folder / name)
    sheet = "Receipts\nfile;vendor;total\nA;ACME;8,37\nb.jpg;Nord;12,00\n"
    (folder / "answers.csv").write_text(sheet, encoding="utf-8")
    return folder.name


def run_import(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["import", *arguments])
    return stop.value.code, "".join(capsys.readouterr())


def test_from_receipts_to_a_scored_run_in_two_commands(pytester, receipts, capsys):
    code, said = run_import(capsys, receipts)
    assert code == 0
    assert "vendor, total" in said
    answer = json.dumps({"vendor": "acme", "total": 8.37})
    pytester.makepyfile(model=f"def answer(request): return {answer!r}")
    pytester.syspathinsert()
    _, task_file, *_ = shlex.split(said.partition("Next: ")[2].splitlines()[0])
    result = pytester.runpytest(task_file, "--vlm-backend=python:model:answer", "--vlm-out=run")
    assert result.ret == 0
    summary = json.loads((pytester.path / "run/summary.json").read_bytes())
    assert [each["score"] for each in summary["candidates"].values()] == [0.5]


@pytest.mark.parametrize(
    ("arguments", "code", "remedy"),
    [
        (["--decimal", "comma"], 4, "use '.' or ','"),
        (["--encoding", "ansi-ish"], 4, "try cp1252"),
        (["--answer-column", "totl"], 4, "did you mean 'total'"),
        (["--scorer", "jsn"], 2, "did you mean 'json'"),
    ],
)
def test_a_bad_option_names_its_remedy(receipts, capsys, arguments, code, remedy):
    result = run_import(capsys, receipts, *arguments)
    assert result[0] == code
    assert remedy in result[1]
