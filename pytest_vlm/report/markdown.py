"""report.md: for a pull request's comment, or GitHub's step summary."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from pytest_vlm.analysis import Summary
from pytest_vlm.analysis.wording import listing
from pytest_vlm.core.hooks import Hooks
from pytest_vlm.records import Run
from pytest_vlm.report import standing
from pytest_vlm.report.outline import Outline, outline
from pytest_vlm.report.section import Cell, Section
from pytest_vlm.report.tables import provenance
from pytest_vlm.report.text import clip, one_line

MOST_BYTES = 60_000
"""GitHub takes 65,536 characters in a comment."""
MOST_ROWS = 40
MOST_CHARACTERS = 600

# GitHub links or typesets these after it has read the backslashes, so only a code span stops it:
# mentions and addresses, issue numbers, URLs, emoji codes, and a dollar that could close a formula.
_LINKED = r"[\w.+-]*@[\w./-]+|#\d+\b|\w+://[\w./:%?=&#~+-]*|www\.[\w./-]*|:[\w+-]+:(?!\w)|\$(?!\d)"
_MARKUP = r"[\\`*\[\]|~&$]|<(?![= ])|<(?=\S*>)|(?<!\w)>(?!=)|(?<![^\W_])_|_(?![^\W_])"
_SPECIAL = re.compile(rf"((?:{_LINKED})+)|{_MARKUP}", re.IGNORECASE)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "`": "&#96;", "\\": "&#92;"}
_BLOCK_START = re.compile(r"^(?=[-+=#>])|^\d+(?=[.)](?: |$))|(?<= )(?=#+$)")


def append_step_summary(run: Run, summary: Summary, hooks: Hooks) -> None:
    """Add report.md's text to the job's page, in GitHub Actions."""
    if target := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(target).open("ab") as file:
            file.write(b"\n" + markdown(outline(run, summary, hooks)).encode())


def markdown(content: Outline) -> str:
    """The verdict and the results in the open, and the rest folded."""
    budget = _Budget()
    blocks = budget.take(_opening(content.run, content.summary))
    groups = [(part.title, part.sections) for part in content.parts]
    groups.append(("Models and environment", provenance.sections(content.run, prompts=False)))
    for title, sections in groups:
        texts = budget.take(map(_section, sections))
        if texts and title not in ("Results", "More"):
            texts = [f"<details><summary>{title}</summary>", *texts, "</details>"]
        blocks += texts
    if budget.exceeded:
        blocks.append("Some parts are too long to show here. report.html has them all.")
    return "\n\n".join(blocks) + "\n"


def escape(text: str) -> str:
    """One line that GitHub shows as it is written."""

    def inert(match: re.Match[str]) -> str:
        return f"`{match[1]}`" if match[1] else _ENTITIES.get(match[0], "\\" + match[0])

    return _SPECIAL.sub(inert, clip(one_line(text), MOST_CHARACTERS))


def _line(text: str) -> str:
    """Text that starts or ends a line, where a list or a heading could begin."""
    return _BLOCK_START.sub(lambda match: match[0] + "\\", escape(text))


def _opening(run: Run, summary: Summary) -> list[str]:
    facts = [standing.scope(run, summary)]
    if tally := standing.gate_tally(summary):
        facts.append(f"**{tally.text}**")
    headline = f"## {_line(standing.headline(summary))}"
    blocks = [headline, _line(standing.grounds(summary)), " · ".join(facts)]
    if others := standing.others(summary):
        blocks.append("\n".join(f"- {_line(name)}: {escape(c.verdict)}" for name, c in others))
    caveats = standing.caveats(run, summary)
    if suspects := [suspect.task for suspect in summary.suspect_labels]:
        caveats.append(f"{standing.label_doubt(summary)}: {listing(suspects)}")
    if caveats:
        blocks.append("\n".join(f"> - {_line(caveat)}" for caveat in caveats))
    return blocks


def _section(section: Section) -> str:
    blocks = [f"### {_line(section.title)}"]
    heading, rows = section.grid()
    if rows:
        rule = "|" + "|".join("--:" if cell.figure else ":--" for cell in heading) + "|"
        blocks.append("\n".join([_row(heading), rule, *map(_row, rows[:MOST_ROWS])]))
    if len(rows) > MOST_ROWS:
        blocks.append(f"The first {MOST_ROWS} of {len(rows):,} rows.")
    return "\n\n".join([*blocks, *map(_line, section.paragraphs)])


def _row(cells: list[Cell]) -> str:
    texts = (f"**{escape(c.text)}**" if c.tone == "bad" else escape(c.text) for c in cells)
    return f"| {' | '.join(texts)} |"


class _Budget:
    """Blocks are kept whole or left out, so that the text never ends inside a table."""

    def __init__(self) -> None:
        self.left = MOST_BYTES
        self.exceeded = False

    def take(self, blocks: Iterable[str]) -> list[str]:
        kept = []
        for block in blocks:
            size = len(block.encode()) + 2
            if size <= self.left:
                self.left -= size
                kept.append(block)
            else:
                self.exceeded = True
        return kept
