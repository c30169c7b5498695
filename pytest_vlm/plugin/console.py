"""What the terminal shows while a run goes on."""

import sys
import threading
from collections import deque
from contextlib import nullcontext
from time import monotonic
from typing import Any

import pytest

from pytest_vlm.report.text import printable

_SECONDS_BETWEEN_LINES = 30
"""In a log, where a line can't be redrawn."""
_OURS = {"missed": "m", "errored": "e"}
_LETTERS = {"passed": ".", "failed": "F", "skipped": "s"} | _OURS


def verdict_of(report: pytest.TestReport | pytest.CollectReport) -> dict[str, Any]:
    """The `vlm_` properties of a report on a task, else nothing."""
    if report.when != "call":
        return {}
    return {name: value for name, value in report.user_properties if name.startswith("vlm_")}


class Progress:
    def __init__(self, total: int) -> None:
        self.total, self.done = total, 0
        self._sums: dict[str, tuple[float, int]] = {}
        self._first_done_at = 0.0

    def count(self, candidate: str, score: float | None) -> None:
        self.done += 1
        self._first_done_at = self._first_done_at or monotonic()
        if score is not None:
            total, number = self._sums.get(candidate, (0.0, 0))
            self._sums[candidate] = (total + score, number + 1)

    def __str__(self) -> str:
        parts = [f"{self.done}/{self.total}"]
        if 1 < self.done < self.total:  # the first includes the load
            each = (monotonic() - self._first_done_at) / (self.done - 1)
            minutes, seconds = divmod(round(each * (self.total - self.done)), 60)
            parts.append(f"{minutes}:{seconds:02} left")
        parts += [f"{name} {total / number:.3f}" for name, (total, number) in self._sums.items()]
        return "  ".join(parts)


class Console:
    """On a terminal, one line that is redrawn takes the place of the tasks' dots."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._said: deque[str] = deque()
        self._lock = threading.RLock()
        self._progress = Progress(0)
        self._candidates: dict[str, str] = {}
        self._live = self._drawn = False
        self._shown_at = monotonic()

    def begin(self, candidates: dict[str, str]) -> None:
        """`candidates` gives each task item's, by node id."""
        self._candidates, self._progress = candidates, Progress(len(candidates))
        terminal = self._terminal
        if terminal and terminal.isatty and terminal.verbosity <= 0 and candidates:
            self._live, terminal.showfspath = True, False

    def say(self, line: str) -> None:
        """From any thread. It is shown at the next `refresh`."""
        self._said.append(line)

    def refresh(self) -> None:
        due = monotonic() - self._shown_at > (0.1 if self._live else _SECONDS_BETWEEN_LINES)
        due = due and self._progress.done < self._progress.total
        if not (self._said or due) or not (terminal := self._terminal):
            return
        capture = self._config.pluginmanager.get_plugin("capturemanager")
        with self._lock, capture.global_and_fixture_disabled() if capture else nullcontext():
            self.erase()
            while self._said:
                self._write_line(terminal, self._said.popleft())
            if self._live and self._progress.done < self._progress.total:
                self._draw(printable(str(self._progress))[: terminal._tw.fullwidth - 1])
            elif due and terminal.verbosity >= 0:
                self._write_line(terminal, str(self._progress))
            terminal.flush()
            self._shown_at = monotonic() if due else self._shown_at

    def end(self) -> None:
        self._progress.total = 0
        self.refresh()
        self.erase()
        if self._live:
            self._terminal.showfspath = None

    def erase(self) -> None:
        with self._lock:
            if self._drawn:
                self._draw("")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.nodeid not in self._candidates:
            self.erase()
        elif report.when == "call" or not report.passed:
            self._progress.count(
                self._candidates[report.nodeid], verdict_of(report).get("vlm_score")
            )

    def pytest_runtest_logfinish(self) -> None:
        self.refresh()

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> pytest.TestShortLogReport | None:
        if (
            report.nodeid not in self._candidates
            or report.when != "call"
            or hasattr(report, "wasxfail")
        ):
            return None
        status = verdict_of(report).get("vlm_status", "passed") if report.passed else report.outcome
        if status not in _LETTERS:  # another plugin's, such as a rerun
            return None
        word: Any = (status.upper(), {"yellow": True}) if status in _OURS else status.upper()
        return pytest.TestShortLogReport(status, "" if self._live else _LETTERS[status], word)

    @property
    def _terminal(self) -> Any:
        return self._config.pluginmanager.get_plugin("terminalreporter")

    def _write_line(self, terminal: Any, line: str) -> None:
        if terminal._tw.width_of_current_line and not terminal.currentfspath:
            terminal.write("\n")
        terminal.write_line(printable(line))

    def _draw(self, text: str) -> None:
        """Past pytest's writer, which would count this towards the width of its own line."""
        terminal = self._terminal
        if text and terminal._tw.width_of_current_line:
            terminal.write("\n")
        terminal.flush()
        if stream := sys.__stdout__:
            stream.write(
                f"\r\x1b[K{text.encode(stream.encoding, 'replace').decode(stream.encoding)}"
            )
            stream.flush()
        self._drawn = bool(text)
