import pytest
from msgspec.structs import replace

from pytest_vlm.analysis import load_baseline
from pytest_vlm.analysis.baseline import encode_baseline
from pytest_vlm.core.errors import UsageError
from pytest_vlm.records import write_run
from tests.runs import FILE, answers, make_entry, make_run, make_task, make_tasks, varied_run


@pytest.fixture
def against(summary_of):
    def judge(before, after):
        after.baseline = encode_baseline(before)
        return summary_of(after)

    return judge


@pytest.mark.parametrize(
    ("lost", "won", "regressed"),
    [
        (range(12), (), [None]),
        (range(0, 240, 20), range(1, 240, 20), ["tag0"]),
        (range(11), range(11, 20), []),
        ((), range(40), []),
    ],
)
def test_a_loss_beyond_noise_fails(against, lost, won, regressed):
    tasks = [make_task(number, tags=(f"tag{number % 20}",)) for number in range(300)]
    summary = against(
        make_run({"old": [number not in won for number in range(300)]}, tasks),
        make_run({"new": [number not in lost for number in range(300)]}, tasks),
    )
    regression = summary.regressions["new"]
    assert [change.tag for change in regression.changes if change.regressed] == regressed
    assert summary.passed == (not regressed)
    assert regression.lost == [tasks[number].key for number in lost]
    assert all(key in summary.gates[0].message for key in regression.lost)


def test_a_collapse_on_one_picture_fails_when_that_is_the_whole_suite(against):
    tasks = make_tasks(30, per_picture=30)
    summary = against(make_run({"a": [1] * 30}, tasks), make_run({"a": ["timeout"] * 30}, tasks))
    assert not summary.passed
    assert "each task counted on its own" in summary.gates[0].message


@pytest.mark.parametrize(
    ("now", "passed"), [([0, 0], True), ([0, 0, 0], False), ([0, 0, 0, 1], True), ([0] * 4, False)]
)
def test_a_tiny_suite_fails_only_by_losing_every_mark_and_says_so(against, now, passed):
    summary = against(make_run({"a": [1] * len(now)}), make_run({"a": now}))
    assert summary.passed == passed
    assert f"on just {len(now)} tasks" in summary.gates[0].message


def test_a_tag_lost_on_too_few_pictures_to_fail_is_pointed_out(against):
    tasks = make_tasks(100, per_picture=5)
    tasks[:10] = [replace(task, tags=("ocr",)) for task in tasks[:10]]
    now = make_run({"a": [0] * 10 + [1] * 90}, tasks)
    (gate,) = against(make_run({"a": [1] * 100}, tasks), now).gates
    assert "The tag ocr lost 10 tasks and won none, but on 2 media groups" in gate.message


def test_a_task_that_is_now_skipped_is_said_not_to_have_run(against):
    now = make_run({"a": [1, 0]})
    now.manifest.unselected = {"a": [f"{FILE}::t1"]}
    summary = against(make_run({"a": [1, 1]}), now)
    assert summary.regressions["a"].removed == [f"{FILE}::t1"]


def test_edited_moved_added_and_removed_tasks(against):
    old = make_tasks(5, per_picture=5, expected="yes")
    old[3:] = [replace(task, expected=task.id) for task in old[3:]]
    new = [
        replace(old[1], id="edited", prompt="In other words?"),
        replace(old[0], file="moved.jsonl"),
        replace(old[2], expected="no"),
        old[3],
        make_task(9),
    ]
    summary = against(make_run({"a": [0, 1, 1, 1, 1]}, old), make_run({"a": [0, 0, 1, 1, 0]}, new))
    regression = summary.regressions["a"]
    assert regression.lost == [f"{FILE}::edited"]
    assert regression.changed == [f"{FILE}::edited", f"{FILE}::t2"]
    assert (regression.added, regression.removed) == ([f"{FILE}::t9"], [f"{FILE}::t4"])
    assert "1 added, 2 changed, 1 not run" in summary.gates[0].message.splitlines()[0]


def test_nothing_to_compare_with_fails(against):
    unrelated = against(make_run({"a": [1]}), make_run({"a": [1]}, [make_task(7)]))
    assert "share no scored task" in unrelated.gates[0].message
    assert not unrelated.passed
    newcomer = against(make_run({"a": [1]}), make_run({"a": [1], "b": [1]}))
    assert [gate.status for gate in newcomer.gates] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("now", "entry", "cpu", "passed", "words"),
    [
        ({"latency_ms": 400}, {}, "Test CPU", False, "from 100 ms to 400 ms"),
        ({"latency_ms": 140}, {}, "Test CPU", True, "from 100 ms to 140 ms"),
        ({"latency_ms": 400}, {}, "Other CPU", True, "Other CPU"),
        ({"latency_ms": 400}, {"hardware": "T4"}, "Test CPU", True, "T4"),
        ({"latency_ms": 400, "timing": "concurrent"}, {}, "Test CPU", True, "concurrent"),
        ({"latency_ms": 400, "timing": "reused"}, {}, "Test CPU", True, "no task was timed"),
        ({"latency_ms": 400}, {"kind": "endpoint"}, "Test CPU", True, "hardware is unknown"),
        (
            {"latency_ms": 400},
            {"kind": "endpoint", "backend": "openai:m@http://127.0.0.1:8000/v1"},
            "Test CPU",
            False,
            "to 400 ms",
        ),
    ],
)
def test_latency_is_compared_like_for_like(against, now, entry, cpu, passed, words):
    after = make_run({"a": answers([1] * 10, **now)}, entries={"a": make_entry("a", **entry)})
    after.manifest.environment.hardware["cpu"] = cpu
    summary = against(make_run({"a": answers([1] * 10, latency_ms=100)}), after)
    assert summary.passed == passed
    assert words in summary.regressions["a"].latency.sentence


def test_a_flipped_task_is_one_line_of_the_diff_and_no_answer_is_kept():
    before, after = (encode_baseline(make_run({"a": row})) for row in ([1, 1, 1], [1, 0, 1]))
    assert len(set(before.splitlines()) - set(after.splitlines())) == 1
    assert b"answer" not in before


def test_a_folder_and_its_file_are_the_same_however_that_was_saved(tmp_path):
    write_run(tmp_path / "run", varied_run())
    content = load_baseline(tmp_path / "run")
    (tmp_path / "b.json").write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert load_baseline(tmp_path / "b.json") == content


@pytest.mark.parametrize("content", [None, b"", b"{}", b"<<<<<<< HEAD", "{}".encode("utf-16")])
def test_what_is_no_baseline_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "b.json").write_bytes(content)
    with pytest.raises(UsageError, match=r"b\.json.*pytest-vlm baseline RUN"):
        load_baseline(tmp_path / "b.json")


@pytest.mark.parametrize(
    ("results", "words"), [([1], "incomplete"), (["auth_error"] * 2, "no scored answer")]
)
def test_a_run_that_sets_no_bar_is_refused(tmp_path, results, words):
    write_run(tmp_path, make_run({"a": results}, make_tasks(2)))
    with pytest.raises(UsageError, match=words):
        load_baseline(tmp_path)


def test_two_gpus_in_like_machines_are_unlike_hardware(against):
    def on(gpu, ms):
        entry = make_entry("a", "local", facts={"device": "cuda", "processor": gpu})
        return make_run({"a": answers([1] * 10, latency_ms=ms)}, entries={"a": entry})

    assert against(on("H100", 100), on("T4", 900)).passed
    assert not against(on("T4", 100), on("T4", 900)).passed


@pytest.mark.parametrize(
    ("edit", "passed"),
    [({"expected": "new"}, True), ({"per_picture": 1}, True), ({"prompt": "?"}, False)],
)
def test_a_task_replaced_under_its_id_is_not_lost(against, edit, passed):
    tasks = make_tasks(10, **edit) + make_tasks(20)[10:]
    summary = against(make_run({"a": [1] * 20}), make_run({"a": [0] * 10 + [1] * 10}, tasks))
    assert (summary.passed, len(summary.regressions["a"].changed)) == (passed, 10)


def test_a_replay_was_not_timed_on_the_machine_that_replays_it(against):
    def replay(ms, **label):
        entries = {"a": make_entry("a", "replay", **label)}
        return make_run({"a": answers([1] * 10, latency_ms=ms)}, entries=entries)

    assert "hardware is unknown" in against(replay(100), replay(900)).gates[0].message
    assert not against(replay(100, hardware="T4"), replay(900, hardware="T4")).passed


@pytest.mark.parametrize(
    ("timing", "now", "passed"),
    [("concurrent", 32, True), ("concurrent", 4, False), ("isolated", 32, False)],
)
def test_concurrent_timings_are_alike_only_at_one_concurrency(against, timing, now, passed):
    def at(concurrency, ms):
        run = make_run({"a": answers([1] * 10, latency_ms=ms, timing=timing)})
        run.manifest.candidates["a"].concurrency = concurrency
        return run

    assert against(at(4, 100), at(now, 900)).passed == passed
