"""One thing that was looked at."""

from dataclasses import dataclass
from typing import Literal

from pytest_vlm.running.privacy import public_text

STYLES = {"ok": "", "warning": "yellow", "problem": "red"}


@dataclass(frozen=True)
class Finding:
    topic: str
    found: str
    remedy: str = ""
    level: Literal["ok", "warning", "problem"] = "ok"
    """A problem would stop a run; a warning makes it slower or tells less."""

    def lines(self) -> list[tuple[str, str]]:
        """With their styles, and fit to be pasted in public."""
        lines = [(f"  {self.level:<9}{self.topic:<15}{self.found}", STYLES[self.level])]
        lines += [(f"{'':26}-> {self.remedy}", "")] if self.remedy else []
        return [(public_text(line), style) for line, style in lines]


def warning(topic: str, found: str, remedy: str = "") -> Finding:
    return Finding(topic, found, remedy, "warning")


def problem(topic: str, found: str, remedy: str = "") -> Finding:
    """The product's own errors end in their remedy, and need no other."""
    return Finding(topic, found, remedy, "problem")
