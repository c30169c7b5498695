"""What pytest shows when a run has ended: gates as tests, misses, and the summary."""

import copy
import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from pytest_vlm.analysis import GateResult
from pytest_vlm.plugin.console import verdict_of
from pytest_vlm.records import planned_slots
from pytest_vlm.report import describe_record, terminal_summary
from pytest_vlm.report.terminal import MOST_CAUSES
from pytest_vlm.report.text import printable
from pytest_vlm.running import Finished, Job
from pytest_vlm.running.privacy import without_url_secrets
from pytest_vlm.running.verdict import ItemVerdict, item_verdict

_GATES = "gates"
_NOT_REPEATED = ("--vlm-out", "--vlm-overwrite", "--vlm-resume", "--vlm-retry-errors")
_MISSES_SHOWN = 10
_ERRORS_SHOWN_FOR_A_CAUSE = 3


def report_gates(session: pytest.Session, gates: Sequence[GateResult]) -> None:
    hook = session.config.hook
    session.testscollected += len(gates)
    for gate in gates:
        name = printable(gate.name)
        node_id, location = f"{_GATES}::{name}", (_GATES, None, name)
        why: Any = {"failed": gate.message, "skipped": (_GATES, 0, f"Skipped: {gate.message}")}
        hook.pytest_runtest_logstart(nodeid=node_id, location=location)
        for when in ("setup", "call", "teardown"):
            outcome = gate.status if when == "call" else "passed"
            report = pytest.TestReport(node_id, location, {}, outcome, why.get(outcome), when)
            hook.pytest_runtest_logreport(report=report)
        hook.pytest_runtest_logfinish(nodeid=node_id, location=location)


class Results:
    def __init__(
        self,
        config: pytest.Config,
        finished: Finished,
        jobs: Mapping[str, Job],
        arguments: Sequence[str],
    ) -> None:
        self._arguments = arguments
        self._config, self._finished, self._jobs = config, finished, jobs

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # around the terminal's own lists
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        stats = terminalreporter.stats
        failed = stats.get("failed", [])
        stats["failed"] = self._without_repeated_causes(failed)
        try:
            yield
        finally:
            stats["failed"] = failed
            if not failed:
                del stats["failed"]
        if not terminalreporter.no_summary:
            self._show_misses(terminalreporter)
            self._show_summary(terminalreporter)

    def _without_repeated_causes(self, reports: list[Any]) -> list[Any]:
        """The summary gives each cause once, so pytest's lists only point to it."""
        errors = self._finished.summary.errors
        causes = {cause.message for cause in errors[:MOST_CAUSES]}
        kept, seen = [], Counter[str]()
        for report in reports:
            verdict = self._verdict(report) if verdict_of(report) else None
            cause = verdict.record.error if verdict else None
            if not (verdict and cause and (cause in causes or len(errors) <= MOST_CAUSES)):
                kept.append(report)
            elif seen[cause] < _ERRORS_SHOWN_FOR_A_CAUSE:
                seen[cause] += 1
                kept.append(copy.copy(report))
                kept[-1].longrepr = f"{verdict.record.status}: the summary below gives the cause"
        return kept

    def _verdict(self, report: pytest.TestReport) -> ItemVerdict | None:
        if not (job := self._jobs.get(report.nodeid)):
            return None
        run = self._finished.run
        slots = planned_slots(job.task, job.candidate, run.manifest.options)
        return item_verdict(job.task, [run.counted[slot] for slot in slots], run.manifest.options)

    def _show_misses(self, terminal: Any) -> None:
        missed = terminal.stats.get("missed", [])
        shown = missed if terminal.verbosity > 0 else missed[:_MISSES_SHOWN]
        if not missed or self._config.option.tbstyle == "no":
            return
        terminal.write_sep("=", "MISSED")
        for report in shown:
            if verdict := self._verdict(report):
                terminal.write_sep("_", report.nodeid, yellow=True)
                terminal.write_line(describe_record(self._jobs[report.nodeid].task, verdict.record))
        if more := len(missed) - len(shown):
            terminal.write_line(f"\n{more} more: -v shows them all, and so does --vlm-report")

    def _show_summary(self, terminal: Any) -> None:
        run, folder = self._finished.run, _nearby(self._finished.path)
        terminal.write_sep("=", "vlm summary")
        for line, style in terminal_summary(run, self._finished.summary, terminal._tw.fullwidth):
            terminal.write_line(line, **({style: True} if style else {}))
        terminal.write_line(f"\nRun folder: {folder}")
        if (folder / "report.html").exists():
            terminal.write_line(f"Report: {folder / 'report.html'}")
        if not run.manifest.complete:
            terminal.write_line(f"To go on: {self._command(folder)}", yellow=True)
        elif any(r.outcome == "error" and r.phase != "warmup" for r in run.counted.values()):
            terminal.write_line(
                f"To ask the errors again: {self._command(folder)} --vlm-retry-errors"
            )

    def _command(self, folder: Path) -> str:
        """The command that was given, made to resume, without a key that a URL may hold."""
        given, kept = iter(self._arguments), []
        for argument in given:
            if argument == "--vlm-out":
                next(given, None)
            elif argument.partition("=")[0] not in _NOT_REPEATED:
                kept.append(without_url_secrets(argument))
        words = ["pytest", *kept, f"--vlm-out={folder}", "--vlm-resume"]
        if self._config.option.maxfail:  # else it would stop again, on the stored failure
            words.append("--maxfail=0")
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
