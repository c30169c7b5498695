"""Which column is the media, which the question, which the answer."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PureWindowsPath
from string import ascii_lowercase

from msgspec import Struct

from pytest_vlm.core.errors import TaskError, UsageError, suggest
from pytest_vlm.media import is_url
from pytest_vlm.media.locate import loose
from pytest_vlm.scoring.text import as_text
from pytest_vlm.tasks.importers.finder import Finder, looks_like_media
from pytest_vlm.tasks.importers.options import ImportOptions
from pytest_vlm.tasks.importers.table import Table, plain_name, some

# Each pattern is matched against a whole `plain_name`. Of several, the earlier wins.
_MEDIA = (
    r"(?:image|img|photo|picture|scan|video|pdf|media|file|path|url)s?"
    r"(?:file)?(?:name|path|url)?s?[0-9]*"
)
_PROMPT = ("questions?", "prompt", "query|instruction", "problem")
_TRUTH = (
    "(?:expected|correct|true|gold|gt|right|groundtruth|reference)(?:answer|output|response)s?",
    "expected(?:value|text)?|groundtruth|truth|gt",
    "answers?",
    "gold|target",
)
# These may hold the truth, but as well an old model's answers, or an invoice's reference.
_OUTPUT = "(?:output|response)s?"
_ANSWER = (*_TRUTH, _OUTPUT, "reference")
_LABEL = "labels?|class(?:name)?"
_TEXT = "text|transcript(?:ion)?|captions?"
_OPTIONS = "options|choices"
_ID = ("(?:task|question|q|p|u)?id", "index")
_TAGS = "tags?|(?:l2|sub)?category|(?:question|task)types?|difficulty|subject|topic"
_ASIDE = (
    r"(?:note|comment|remark)s?|explanation|rationale|source|split|(?:labell?ed|checked)by|"
    r"annotator|reviewer|row|imageid"
)
_SAMPLED = 100


class Columns(Struct, kw_only=True):
    media: list[str] = []
    prompt: str | None = None
    hint: str | None = None
    options: list[str] = []
    answers: list[str] = []
    """Several make one JSON object."""
    tags: list[str] = []
    id: str | None = None
    metadata: list[str] = []


def is_media_column(name: object) -> bool:
    return isinstance(name, str) and bool(_named([name], _MEDIA))


def is_known_column(name: object) -> bool:
    return isinstance(name, str) and bool(_named([name], _MEDIA, *_PROMPT, *_ANSWER, _LABEL))


def is_label_column(name: str) -> bool:
    return bool(_named([name], f"{_LABEL}|category"))


def is_text_column(name: str) -> bool:
    return bool(_named([name], _TEXT))


def says_what_it_holds(name: str) -> bool:
    """`total` does; `answer` doesn't."""
    return not _named([name], *_ANSWER, _LABEL, _TEXT, "value|result|solution")


def is_a_row(keys: Collection[str]) -> bool:
    """Whether an object holds an answer under such a name, rather than being the answer."""
    return bool(_named(keys, *_ANSWER, _LABEL)) and (len(keys) == 1 or bool(_named(keys, *_PROMPT)))


def choose_columns(table: Table, finder: Finder, options: ImportOptions) -> Columns:
    def given(*names: str | None) -> list[str]:
        return [_column(table, name) for name in names if name]

    def take(chosen: Sequence[str]) -> list[str]:
        free[:] = (name for name in free if name not in chosen)
        return list(chosen)

    free = list(table.columns)
    media, answers = take(given(*options.media_columns)), take(given(*options.answer_columns))
    prompt, ids = take(given(options.prompt_column)), take(given(options.id_column))
    choices, tags = take(given(*options.option_columns)), take(given(*options.tag_columns))

    prompt = prompt or take([n for n in _named(free, *_PROMPT) if _asks(table, n)][:1])
    media = media or take(_media_columns(table, [*free, *ids], finder, asked=bool(prompt)))
    hint = take(_named(free, "hint")[:1] if prompt else [])
    choices = choices or take(_option_columns(free))
    ids = ids or take([name for name in _named(free, *_ID) if _unique(table, name)][:1])
    aside = _named(free, _ASIDE, _MEDIA, *_ID)
    rest = [name for name in free if name not in aside and table.values(name)]
    answers = answers or take(_answer_columns(table, rest, asked=bool(prompt)))
    tags = tags or take(_named(free, _TAGS))
    return Columns(
        media=media,
        prompt=next(iter(prompt), None),
        hint=next(iter(hint), None),
        options=choices,
        answers=answers,
        tags=tags,
        id=next(iter(ids), None),
        metadata=[name for name in free if table.values(name) and not _embedded(table, name)],
    )


def _named(columns: Iterable[str], *patterns: str) -> list[str]:
    names = {column: plain_name(column) for column in columns if len(column) < 100}
    found = (c for pattern in patterns for c, name in names.items() if re.fullmatch(pattern, name))
    return list(dict.fromkeys(found))


def _column(table: Table, name: str) -> str:
    alike = [column for column in table.columns if plain_name(column) == plain_name(name)]
    if not alike:
        raise UsageError(f"{table.name} has no column {name!r}: {suggest(name, table.columns)}")
    return name if name in alike else alike[0]


def _asks(table: Table, column: str) -> bool:
    """A `problem` is set in a maths set, but found in an inspection report."""
    return (
        plain_name(column) != "problem"
        or bool(_named(table.columns, *_TRUTH, "solution"))
        or any("?" in as_text(cell) for cell in table.values(column))
    )


def _unique(table: Table, column: str) -> bool:
    values = table.values(column)
    return 0 < len(values) == len(set(map(as_text, values)))


def _embedded(table: Table, column: str) -> bool:
    cells = (cell if isinstance(cell, list) else [cell] for cell in table.values(column))
    return any(isinstance(each, Path) for cell in cells for each in cell)


def _media_columns(table: Table, columns: list[str], finder: Finder, asked: bool) -> list[str]:
    """By what the cells hold, since names vary without end; by the name among equals."""

    def evidence(column: str) -> tuple[bool, bool, bool, float]:
        named, cells = is_media_column(column), table.values(column)[:_SAMPLED]
        if _embedded(table, column):
            return True, True, named, 1
        # An answer of 2 is not 2.jpg.
        by_stem = named or not is_known_column(column)
        found = sum(
            looks_like_media(cell)
            or (named and is_url(as_text(cell)))
            or (by_stem and finder.names_file(cell))
            for cell in cells
        )
        share = found / max(1, len(cells))
        spelled = any(map(looks_like_media, cells))
        return share > 0 if named else share >= 0.5, False, named or spelled, share

    ranked = {column: evidence(column) for column in columns}
    best = max(columns, key=ranked.__getitem__, default=None)
    if best is None or not ranked[best][0]:
        if named := [name for name in _named(columns, _MEDIA) if table.values(name)]:
            return named[:1]  # its files are missing, which the rows will report
        if asked and not finder.media:
            return []
        raise TaskError(
            f"{table.name}: none of its columns ({some(table.columns, 12)}) names the files: "
            "add a `file` column, or choose one with --media-column"
        )
    series = re.sub(r"[0-9]+$", "", plain_name(best))  # image_1, image_2, ...
    numbered = _named(columns, re.escape(series) + "[0-9]*")
    chosen = [name for name in numbered if name == best or table.values(name)] or [best]
    # A second picture may belong to the question, or be a mask that gives the answer away.
    others = [c for c in columns if c not in chosen and not _named([c], *_ANSWER, _ASIDE)]
    if rivals := [c for c in others if _has_other_media(table, c, best, finder)]:
        raise TaskError(
            f"{table.name}: {some([best, *rivals], 12)} each hold pictures: "
            "give --media-column for each that the model should see"
        )
    return chosen


def _has_other_media(table: Table, column: str, taken: str, finder: Finder) -> bool:
    def stem(cell: object) -> str:
        return loose(PureWindowsPath(as_text(cell)).stem)

    return _embedded(table, column) or any(
        looks_like_media(cell := row.cells.get(column))
        and stem(cell) != stem(row.cells.get(taken))
        and finder.names_file(cell)
        for row in table.rows[:_SAMPLED]
    )


def _option_columns(columns: list[str]) -> list[str]:
    for prefix in ("", "option", "choice"):
        for marks in (ascii_lowercase, "123456789" if prefix else ""):
            run: list[str] = []
            while len(run) < len(marks) and (found := _named(columns, prefix + marks[len(run)])):
                run.append(found[0])
            if len(run) > 1:
                return run
    return _named(columns, _OPTIONS)[:1]


def _answer_columns(table: Table, columns: list[str], asked: bool) -> list[str]:
    if named := _named(columns, *_TRUTH, _LABEL, *["solution"][:asked]):
        return named[:1]
    fields = [name for name in columns if not _named([name], _TAGS)]
    if len(fields) > 1 and (asked or _named(fields, _OUTPUT)):
        raise TaskError(
            f"{table.name}: which of {some(fields, 12)} holds the answers? "
            "Choose with --answer-column"
        )
    return fields or ([] if asked else _named(columns, "category"))
