"""candidates.csv and attempts.csv. An empty cell is a figure that wasn't measured."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from pytest_vlm.analysis import CandidateSummary, Summary
from pytest_vlm.core.record import Record
from pytest_vlm.records import Run
from pytest_vlm.report.tables.quality import OUTCOMES
from pytest_vlm.report.text import clip, printable

LONGEST_CELL = 32_000
"""Excel takes 32,767 characters in a cell, and breaks the row at more."""
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_ATTEMPT_FIELDS = [
    name for name in Record.__struct_fields__ if name not in ("details", "frame", "metadata")
]
_PLAIN_FIGURES = [
    "tasks", "items", "missing", "error_rate", "truncated_rate", "correct_rate",
    "tokens_per_second", "items_per_second", "peak_memory_mib", "response_chars", "input_tokens",
    "output_tokens", "score_per_second", "score_per_billion", "cost_per_item", "cost_source",
    "cached", "retries", "json_valid", "schema_valid", "rules_valid", "consistency", "kind",
    "hardware", "size_b", "load_seconds", "eligible", "verdict",
]  # fmt: skip


def candidates_csv(summary: Summary) -> bytes:
    rows = [_candidate(name, candidate, summary) for name, candidate in summary.candidates.items()]
    columns = list(dict.fromkeys(column for row in rows for column in row)) or ["candidate"]
    return _csv(columns, ([row.get(column) for column in columns] for row in rows))


def attempts_csv(run: Run) -> bytes:
    """Every record: retries, warm-ups and gradings too. `counted` ones make the summary."""
    fields = attrgetter(*_ATTEMPT_FIELDS)
    counted = {id(record) for record in run.counted.values()}

    def rows() -> Iterator[list[object]]:
        for record in run.records:
            task = run.tasks.get(record.key)
            yield [*fields(record), id(record) in counted, " ".join(task.tags) if task else None]

    return _csv([*_ATTEMPT_FIELDS, "counted", "tags"], rows())


def _candidate(name: str, c: CandidateSummary, summary: Summary) -> dict[str, object]:
    low, high = c.score_ci or (None, None)
    times = {"latency": c.latency_ms, "ttft": c.ttft_ms}
    return {
        "candidate": name,
        "score": c.score,
        "score_low": low,
        "score_high": high,
        "recommended": name == summary.recommended,
        "pareto": name in summary.pareto,
        **{f"{kind}_{p}_ms": getattr(t, p) for kind, t in times.items() for p in ("p50", "p95")},
        "timing": c.latency_ms.timing,
        "timings": c.latency_ms.count,
        "timeouts": c.latency_ms.timeouts,
        **{field: getattr(c, field) for field in _PLAIN_FIGURES},
        "spend_usd": c.spend.total_usd,
        "judge_score": c.judge.score if c.judge else None,
        **{outcome: c.outcomes.get(outcome, 0) for outcome in OUTCOMES},
        **{f"score[{tag}]": result.score for tag, result in c.by_tag.items()},
        **{f"field_f1[{field}]": f1 for field, f1 in c.field_f1.items()},
        **{f"loss[{damage}]": result.loss for damage, result in c.perturbations.items()},
        **{f"metric[{metric}]": value for metric, value in c.metrics.items()},
    }


def _csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    sheet = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(sheet)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(v) if type(v) is str else v for v in row] for row in rows)
    return sheet.detach().getvalue()


def _inert(text: str) -> str:
    """A leading apostrophe makes a spreadsheet show what it would otherwise run."""
    text = printable(clip(text, LONGEST_CELL))
    risky = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t")
    return f"'{text}" if risky else text
