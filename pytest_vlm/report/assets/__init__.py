"""The files that the report is made of: its template, styles, script and the method's text."""

from functools import cache
from importlib.resources import files


@cache
def asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def stylesheet() -> str:
    """The CSS of report.html, whose colours are variables on `:root`."""
    return asset("report.css")


@cache
def method_html() -> str:
    """The method and its limits, as a fragment whose headings start at `<h3>`."""
    from markdown_it import MarkdownIt

    _title, _, text = asset("method.md").partition("\n")
    return str(MarkdownIt().render(text.replace("\n## ", "\n### ")))
