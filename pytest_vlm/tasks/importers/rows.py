"""A table's rows -> task lines."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pytest_vlm.core.errors import TaskError
from pytest_vlm.media import is_url
from pytest_vlm.scoring.text import as_text
from pytest_vlm.tasks.ids import UniqueIds
from pytest_vlm.tasks.importers.answers import AnswerColumn, Choices
from pytest_vlm.tasks.importers.asking import (
    SPELLINGS,
    JsonForm,
    dataset_scorer,
    is_json,
    shared_fields,
)
from pytest_vlm.tasks.importers.columns import Columns
from pytest_vlm.tasks.importers.finder import Finder, looks_like_media
from pytest_vlm.tasks.importers.options import ImportOptions
from pytest_vlm.tasks.importers.table import Row, Table, as_list, refuse_any, some

_FOOTER = re.compile(r"(?:grand |sub)?totals?\b|sum(?:me)?\b|average\b|gesamt\b|#|.*\s.*\s", re.I)


class Reference(NamedTuple):
    target: Path | str
    """A file, or a URL."""
    pages: str = ""


class Draft(NamedTuple):
    place: str
    media: list[Reference]
    line: dict[str, Any]


class Drafter:
    def __init__(
        self, table: Table, columns: Columns, finder: Finder, options: ImportOptions, source: str
    ) -> None:
        # The scorer decides how cells are read, so it is chosen first.
        if columns.prompt and len(columns.answers) == 1 and not (options.scorer or columns.options):
            scorer = dataset_scorer(source, table.values(columns.answers[0]))
            options = msgspec.structs.replace(options, scorer=scorer)
        self._table, self._columns, self._finder, self._options = table, columns, finder, options
        self._left_out: dict[str, list[str]] = defaultdict(list)
        self._ids = UniqueIds()
        self._spellings: set[str] = set()
        # VLMEvalKit stores a picture once: other rows give the index of the row that has it.
        self._stored = {
            as_text(row.cells.get(columns.id or "index")): cell
            for row in table.rows
            for name in columns.media
            if isinstance(cell := row.cells.get(name), list) and cell and isinstance(cell[0], Path)
        }
        self._answers: list[AnswerColumn] = []
        self.notes: list[str] = []

    def drafts(self) -> list[Draft]:
        located = self._located()
        # Only rows that are tasks say what kind a column is.
        table = msgspec.structs.replace(self._table, rows=[row for row, _ in located])
        columns = self._columns
        self._answers = [AnswerColumn(n, table, columns, self._options) for n in columns.answers]
        choices = Choices(table, columns)
        drafts, problems = [], []
        for row, media in located:
            try:
                if line := self._line(row, media, choices):
                    drafts.append(Draft(row.place, media, line))
            except TaskError as error:
                problems.append(f"{row.place}: {error}")
        refuse_any(problems)
        self.notes += (f"Left out, {why}: {some(rows)}" for why, rows in self._left_out.items())
        self.notes += (
            f"`{answer.name}` is no {answer.kind}, and stays text: {some(answer.odd)}"
            for answer in self._answers
            if answer.odd
        )
        if columns.prompt:
            self._ask_for_json([draft.line for draft in drafts if "expected" in draft.line])
        else:
            refuse_any(_contradictions(drafts))
        if not drafts:
            raise TaskError(f"{table.name} gives no tasks: fill in a row for each", *self.notes)
        return drafts

    def defaults(self, drafts: list[Draft]) -> dict[str, Any]:
        """What all the lines share."""
        answered = [draft.line for draft in drafts if "expected" in draft.line]
        prompt, scorer = self._options.prompt, self._options.scorer
        fields: dict[str, Any] = {"scoring": {"type": scorer}} if scorer else {}
        if self._columns.prompt:
            return fields
        if self._columns.options:
            fields["prompt"] = prompt or "Which of these fits the image?"
        elif answered:
            shared, guessed = shared_fields(self._table, self._answers, answered, self._options)
            fields = shared | fields
            fields["prompt"] = _with_spellings(fields["prompt"], self._spellings)
            if guessed:
                self.notes.append("Nothing says what is asked: check the prompt, or give --prompt")
        elif prompt:
            fields["prompt"] = prompt
        else:
            raise TaskError(
                f"{self._table.name} has no questions and no answers: add an `answer` column, "
                "choose one with --answer-column, or give --prompt for unscored tasks"
            )
        return fields

    def _ask_for_json(self, lines: list[dict[str, Any]]) -> None:
        """Columns share one form. Answers to different questions each have their own."""
        lines = [line for line in lines if is_json(line, self._options.scorer)]
        for alike in [lines] if len(self._answers) > 1 else ([line] for line in lines):
            form = JsonForm([line["expected"] for line in alike])
            for line in alike:
                line["prompt"] = form.added_to(line["prompt"])

    def _located(self) -> list[tuple[Row, list[Reference]]]:
        located: list[tuple[Row, list[Reference]]] = []
        problems: list[str] = []
        for row in self._table.rows:
            if len(located) == self._options.limit:
                break
            try:
                if (media := self._media(row)) is not None:
                    located.append((row, media))
            except TaskError as error:
                problems.append(f"{row.place}: {error}")
        refuse_any(problems)
        return located

    def _media(self, row: Row) -> list[Reference] | None:
        """None for a row that is no task, such as a total or a footnote."""
        columns = self._columns
        names = [name for c in columns.media for name in self._finder.names(row.cells.get(c))]
        if columns.media and not names and not self._table.typed:
            if self._options.skip_missing or not row.cells.get(columns.prompt or ""):
                self._leave_out(row, "naming no file")
                return None
            raise TaskError(
                f"`{columns.media[0]}` is empty: name the file in every row, or leave such rows "
                "out with --skip-missing"
            )
        found: list[Reference] = []
        for name in names:
            if isinstance(name, Path) or is_url(name):
                found.append(Reference(name))
                continue
            file, mark, pages = name.partition("#page=")
            if paths := self._stored.get(name) or as_list(self._finder.find(file)):
                found += (Reference(path, mark + pages) for path in paths)
            elif not looks_like_media(name) and _FOOTER.match(name):
                self._leave_out(row, "naming no file")
                return None
            elif self._options.skip_missing:
                self._leave_out(row, "its file not found")
                return None
            else:
                raise TaskError(
                    f"file {name[:200]!r} not found: correct the name, import the folder that has "
                    "it with --sheet, or leave such rows out with --skip-missing"
                )
        return found

    def _line(self, row: Row, media: list[Reference], choices: Choices) -> dict[str, Any] | None:
        columns, cells = self._columns, row.cells
        line: dict[str, Any] = {}
        if columns.prompt:
            if not (question := as_text(cells.get(columns.prompt)).strip()):
                raise TaskError(f"`{columns.prompt}` is empty: give every row its question")
            line["prompt"] = self._prompt(question, cells.get(columns.hint or ""))
        if options := choices.options(row):
            line["options"] = options
        if columns.answers:
            values = {answer.name: answer.expected(row) for answer in self._answers}
            if all(value is None for value in values.values()):
                self._leave_out(row, "having no answer")
                return None
            single = choices.expected(row) if options else values[columns.answers[0]]
            line["expected"] = values if len(values) > 1 else single
            if len(values) == 1 and not options:
                self._add_form(line, row)
        listed = (as_text(tag) for name in columns.tags for tag in as_list(cells.get(name)))
        if tags := [
            tag.strip() for text in listed for tag in re.split("[,;|]", text) if tag.strip()
        ]:
            line["tags"] = tags
        if metadata := {n: cells[n] for n in columns.metadata if cells.get(n) is not None}:
            line["metadata"] = metadata
        plain: dict[str, Any] = msgspec.to_builtins(line, str_keys=True, enc_hook=as_text)
        return {"id": self._id(row, media), **plain}

    def _add_form(self, line: dict[str, Any], row: Row) -> None:
        [answer] = self._answers
        if scoring := answer.scoring(row, line["expected"]):
            line["scoring"] = scoring
        needed = {"yyyy-mm-dd"} if answer.is_iso_date(row) else {"decimal"} & set(scoring or ())
        self._spellings |= needed
        if "prompt" in line:
            line["prompt"] = _with_spellings(line["prompt"], needed)

    def _prompt(self, question: str, hint: Any) -> str:
        if hint is not None:
            question = f"Hint: {as_text(hint)}\n{question}"
        given = self._options.prompt or "{prompt}"
        return (
            given.replace("{prompt}", question) if "{prompt}" in given else f"{question}\n{given}"
        )

    def _id(self, row: Row, media: list[Reference]) -> str:
        first = media[0].target if media else None
        own = as_text(row.cells.get(self._columns.id or ""))
        named = isinstance(first, Path) and first.is_relative_to(self._finder.folder)
        stem = first.stem if isinstance(first, Path) and named else str(len(self._ids) + 1)
        return self._ids.take(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", "-", own or stem)[:200])

    def _leave_out(self, row: Row, why: str) -> None:
        self._left_out[why].append(row.place)


def _with_spellings(prompt: str, needed: set[str]) -> str:
    return " ".join([prompt, *(SPELLINGS[k] for k in sorted(needed) if k not in prompt.lower())])


def _contradictions(drafts: list[Draft]) -> list[str]:
    """With one question for all, a file can have but one answer."""
    first: dict[object, Draft] = {}
    problems = []
    for draft in drafts:
        other = first.setdefault((*draft.media, *draft.line.get("options", ())), draft)
        if other.line.get("expected") != draft.line.get("expected"):
            problems.append(
                f"{draft.place}: the same file has another answer at {other.place}: "
                "keep one row a file, or add a `question` column"
            )
    return problems
