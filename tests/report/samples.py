"""Runs that the report's tests share."""

from itertools import islice
from types import SimpleNamespace

from msgspec.structs import replace
from PIL import Image

from pytest_vlm.analysis import summarize
from pytest_vlm.core.hooks import hooks_from
from pytest_vlm.core.task import Media
from pytest_vlm.records import read_run, write_run
from pytest_vlm.records.layout import thumbnail_paths
from pytest_vlm.report import Section
from tests.runs import answers, make_entry, make_record, make_run, make_task, make_tasks

HOOKS = hooks_from()
MARKUP = '</script><img src=x onerror="window.ran=1"><!--'
MARKDOWN = "[link](https://example.com) ![i](x) **b** `c` a|b @octocat #12 :tada: www.(x)"
FORMULA = '=HYPERLINK("x","y")'
MATH = r"$\nosuch{$ #1b2230 日本"
ESCAPES = "\x1b[31mred\x1b]0;title\x07\r\x00\u202e"
EVERYTHING = " ".join([FORMULA, MARKUP, MARKDOWN, MATH, ESCAPES])
NAMES = [FORMULA, MARKUP, "@team | *x*", MATH]


def summarized(run, hooks=HOOKS):
    return run, summarize(run, hooks)


def with_sections(*sections):
    return hooks_from(SimpleNamespace(pytest_vlm_report_sections=lambda: list(sections)))


def stored(run, folder, frames=1):
    """The run as read back from a folder, with thumbnails of its media."""
    write_run(folder, run)
    for media in {media for task in run.tasks.values() for media in task.media}:
        for path in islice(thumbnail_paths(folder, media), frames):
            path.parent.mkdir(exist_ok=True)
            Image.new("RGB", (200, 100), "teal").save(path)
    return read_run(folder)


def awkward_run():
    """Markup, Markdown, formulas and escape codes wherever a user or a model supplies text."""
    tasks = [
        make_task(
            number,
            id=f"{text}{number}",
            file=f"={MARKUP}.jsonl",
            prompt=EVERYTHING,
            expected=EVERYTHING,
            tags=(text,),
            media=(Media(f"{EVERYTHING}.png"),),
        )
        for number, text in enumerate([EVERYTHING, FORMULA, MARKUP])
    ]
    details = {
        "answer": EVERYTHING,
        "reason": EVERYTHING,
        "fields": {EVERYTHING: [1, 1, 2]},
        "diff": [{"path": EVERYTHING, "kind": "wrong", "expected": MARKUP, "got": MARKUP}],
    }
    row = [
        {"score": 0.0, "response": EVERYTHING, "details": details},
        {"score": 1.0, "response": "\t=1+1", "provider": EVERYTHING},
        {"status": "server_error", "error": EVERYTHING},
    ]
    results = {name: answers(row, latency_ms=10.0, cost_usd=0.1) for name in NAMES}
    entries = {name: make_entry(name, hardware=name, system=EVERYTHING) for name in NAMES}
    run = make_run(results, tasks, entries, gates=("score>=0.1",))
    section = Section(EVERYTHING, f"# {EVERYTHING}\n\n- item", [EVERYTHING], [[EVERYTHING]])
    return run, with_sections(section)


def extras_run():
    """A sampled run with a warm-up, a retry, a judge, damaged media and a change of route."""
    tasks = make_tasks(4, per_picture=1)
    paid = {"latency_ms": 100.0, "cost_usd": 0.25, "started_at": 0.0, "ended_at": 0.1}
    row = [{"score": 1.0, "provider": provider} for provider in ("Acme", "Acme", "Acme", "Zenith")]
    extra = [
        make_record(tasks[0], "a", None, phase="warmup", cost_usd=0.125, cost_source="estimated"),
        make_record(tasks[0], "a", "rate_limit", final=False, cost_usd=0.5),
    ]
    for task, blind in zip(tasks, [1, 0, 0, 0], strict=True):
        extra.append(make_record(task, "a", 0.75, phase="judge", cost_usd=0.0))
        extra.append(
            make_record(task, "a", blind, phase="perturbed", perturbation="blank", cost_usd=0.0)
        )
    options = {"judge": "j", "perturb": ("blank",), "sample": 4}
    run = make_run({"a": answers(row, **paid)}, tasks, extra=extra, **options)
    run.manifest = replace(run.manifest, population=400, judge=make_entry("j"))
    return run
