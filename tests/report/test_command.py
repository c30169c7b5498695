from types import ModuleType

import pytest

from pytest_vlm.analysis import summarize
from pytest_vlm.cli.app import main
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.records import read_run, write_run, write_summary
from tests.report.samples import stored
from tests.runs import answers, make_entry, make_record, make_run, make_tasks


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["report", *arguments])
        return ended.value.code, "".join(capsys.readouterr())

    return run


def formal_run():
    tasks = make_tasks(2)
    results = {"a": [answers([1, 1, 1], latency_ms=5.0)] * 2}
    warmup = make_record(tasks[0], "a", None, phase="warmup")
    entries = {"a": make_entry("a", "local", identity={"revision": "abc"})}
    return make_run(results, tasks, entries, [warmup], warmup=1)


def test_takes_the_newest_run_and_exits_0_whatever_the_gates_say(report, tmp_path):
    assert report()[0] == 4
    folder = tmp_path / "reports" / "runs" / "one"
    stored(make_run({"a": [1, 0]}, gates=("score>=1",)), folder)
    code, output = report()
    assert code == 0
    assert "failed score>=1[a]" in output
    assert "report.html" in output
    assert (folder / "report.html").exists()


def test_out_leaves_the_run_alone_and_no_media_keeps_pictures_out(report, tmp_path):
    stored(make_run({"a": [1]}, make_tasks(1, per_picture=1)), tmp_path / "run")
    before = set((tmp_path / "run").rglob("*"))
    assert report("run", "--out", "to/send", "--no-media")[0] == 0
    assert b"data:image" not in (tmp_path / "to" / "send" / "report.html").read_bytes()
    assert set((tmp_path / "run").rglob("*")) == before


def test_out_may_not_be_another_run(report, tmp_path):
    for name in ("one", "two"):
        stored(make_run({name: [1]}), tmp_path / name)
    code, output = report("one", "--out", "two")
    assert (code, "holds another run" in output) == (4, True)
    assert not (tmp_path / "two" / "report.html").exists()


def test_formal_refuses_with_the_remedy_and_writes_nothing(report, tmp_path):
    stored(make_run({"a": [1]}), tmp_path / "run")
    code, output = report("run", "--formal")
    assert code == 4
    assert "--vlm-repetitions=3" in output
    assert not (tmp_path / "run" / "report.html").exists()


def test_formal_takes_a_whole_grid_until_its_records_are_edited(report, tmp_path):
    stored(formal_run(), tmp_path / "run")
    assert report("run", "--formal")[0] == 0
    records = tmp_path / "run" / "records.jsonl"
    records.write_bytes(records.read_bytes().replace(b"5.0", b"4.0"))
    code, output = report("run", "--formal")
    assert code == 4
    assert "records.jsonl" in output


def test_a_folder_that_is_no_run_is_named(report):
    code, output = report("nowhere")
    assert code == 4
    assert "nowhere" in output


def test_a_gate_on_a_metric_that_is_not_loaded_is_not_rewritten_as_failed(report, tmp_path):
    stored(make_run({"a": [1]}, gates=("brevity>=0.5",)), tmp_path / "run")
    code, output = report("run")
    assert code == 4
    assert "`plugins` setting" in output


def with_a_metric(folder):
    run = make_run({"a": [1, 0]}, make_tasks(2, tags=("ocr",)), gates=("size[ocr]>=2", "size<=2"))
    stored(run, folder)
    plugin = ModuleType("conftest")
    plugin.pytest_vlm_metrics = lambda: {"size": len}
    write_summary(folder, summarize(read_run(folder), hooks_from(plugin)))
    return folder / "summary.json"


def test_a_metric_from_conftest_is_kept_with_its_gates(report, tmp_path):
    file = with_a_metric(tmp_path / "run")
    before = file.read_bytes()
    code, output = report("run")
    assert (code, "Gates: 2 passed" in output) == (0, True)
    assert file.read_bytes() == before


def test_a_kept_metric_does_not_outlive_its_records(report, tmp_path):
    file = with_a_metric(tmp_path / "run")
    before = file.read_bytes()
    write_run(file.parent, make_run({"a": [1, 1]}, gates=("size<=2",)), overwrite=True)
    file.write_bytes(before)
    assert report("run")[0] == 4


def test_a_report_of_edited_records_says_so(report, tmp_path):
    stored(formal_run(), tmp_path / "run")
    records = tmp_path / "run" / "records.jsonl"
    records.write_bytes(records.read_bytes().replace(b"5.0", b"4.0"))
    assert report("run")[0] == 0
    assert b"changed after it was written" in (tmp_path / "run" / "report.md").read_bytes()
