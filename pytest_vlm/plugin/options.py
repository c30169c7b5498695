"""The `--vlm-` options. Values stay text here: the engine checks them, for every front alike."""

from typing import Any

import pytest

# Name: (what its value is called, or None for a flag; help)
OPTIONS: dict[str, tuple[str | None, str]] = {
    "backend": (
        "VALUE",
        "a candidate; repeat it to compare. qwen3-vl, smolvlm2, smolvlm2-256m, hf:REPO, "
        "openai:MODEL@BASE_URL, openrouter:MODEL, python:MODULE:FUNCTION, replay:PATH, mock, "
        "or a name from the configuration",
    ),
    "config": ("FILE", "a TOML file of settings and candidates, over those in pyproject.toml"),
    "fast": (None, "scores as soon as possible: batching, shared work, cached answers"),
    "time-sample": ("N", "add isolated timings of N seeded tasks to a fast run"),
    "no-cache": (None, "neither read nor write the answer cache"),
    "warmup": ("N", "unscored requests before the first measured one (1; fast: 0)"),
    "repetitions": ("N", "ask each task N times (1)"),
    "concurrency": ("N", "requests in flight for each candidate (1; fast: 32 at an endpoint)"),
    "max-tokens": ("N", "the output limit, over the task's and the candidate's"),
    "timeout": ("SECONDS", "the deadline of one attempt"),
    "retries": ("N", "further attempts after a transient failure (2)"),
    "seed": ("N", "seeds order, samples and damage (0)"),
    "sample": ("N", "run N seeded tasks, and project the whole run's time and cost"),
    "budget": ("USD", "stop sending before this much is spent"),
    "shard": ("I/N", "run share I of N, for `pytest-vlm merge` to join"),
    "perturb": ("KINDS", "also ask on damaged media: blur,jpeg,rotate,downscale,noise,blank"),
    "judge": ("VALUE", "a candidate that grades answers by a rubric"),
    "rubric": ("TEXT", "the judge's rubric for tasks that have none"),
    "gate": ("EXPR", "fail unless this holds, such as 'score[ocr]>=0.9'; may be repeated"),
    "fail-under": ("X", "the gate score>=X"),
    "baseline": ("RUN", "fail on a real regression from this run folder or baseline file"),
    "require": ("all|any", "whether every candidate must pass the gates, or one (all)"),
    "tolerance": ("X", "the score that may be given up for a cheaper candidate (0.02)"),
    "strict": (None, "a missed task fails its test"),
    "review": (None, "hold the recommendation until a blind review in Studio is finished"),
    "out": ("DIR", "the run folder (a new one under reports/runs/)"),
    "resume": (None, "continue the run in --vlm-out, or the newest one"),
    "retry-errors": (None, "with --vlm-resume: ask failed and uncertain attempts again"),
    "overwrite": (None, "replace the run that --vlm-out holds"),
    "report": (None, "write report.html, report.md, CSV files and charts into the run folder"),
    "no-media": (None, "keep pictures out of the run folder and the report"),
    "debug": (None, "log requests and replies, without keys or image data"),
}
_REPEATED = ("backend", "gate")


def add_to(parser: pytest.Parser) -> None:
    group = parser.getgroup("vlm", "vision-language benchmarks")
    for name, (metavar, text) in OPTIONS.items():
        how: dict[str, Any] = {"action": "store_true"}
        if metavar:
            how = {"action": "append" if name in _REPEATED else "store", "metavar": metavar}
        group.addoption(f"--vlm-{name}", default=None, help=text, **how)


def given(config: pytest.Config) -> dict[str, Any]:
    """The options that the user set, by their names in Python."""
    values = {name.replace("-", "_"): config.getoption(f"--vlm-{name}") for name in OPTIONS}
    return {name: value for name, value in values.items() if value is not None}


def refuse_without_backend(config: pytest.Config) -> None:
    for name in given(config):
        if name != "config":
            raise pytest.UsageError(
                f"--vlm-{name.replace('_', '-')} needs a model: add --vlm-backend, "
                "such as --vlm-backend=smolvlm2"
            )


def refuse_misspelt(parser: pytest.Parser, arguments: list[str]) -> None:
    known = [f"--vlm-{name}" for name in OPTIONS]
    names = (argument.partition("=")[0] for argument in arguments if argument.startswith("--vlm"))
    if any(name not in known for name in names):
        from pytest_vlm.core.errors import suggest

        # A conftest may have added options of its own that begin alike.
        for argument in parser.parse_known_and_unknown_args(arguments)[1]:
            if (name := argument.partition("=")[0]).startswith("--vlm"):
                raise pytest.UsageError(f"unknown option {name}: {suggest(name, known)}")
