"""`python -m benchmarks [NAME ...]`: run the benchmarks whose names begin so, or all of them.

Each one's rows replace its earlier ones in docs/speed.md; one that needs other hardware gives none.
The exit code is 1 if a target is missed.
"""

import compileall
import pkgutil
import re
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.rows import Row

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "speed.md"
HEAD = "| Name | Work | Target | Measured | Met |\n|---|---|---|---|---|\n"


def find_benchmarks():
    found = {}
    for module in pkgutil.walk_packages([str(HERE)], "benchmarks."):
        source = Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8")
        if re.search(r"^ROWS\b", source, re.MULTILINE):  # the others may import a peer
            found |= import_module(module.name).ROWS
    return found


def table_line(name: str, row: Row) -> str:
    met = {True: "yes", False: "**no**", None: ""}[row.met]
    return f"| `{name}` | {row.work} | {row.target} | {row.measured.strip()} | {met} |\n"


def update_page(name: str, rows: list[Row], order: list[str]) -> None:
    before, _, rest = PAGE.read_text("utf-8").partition(HEAD)
    table = re.match(r"(?:\|.*\n)*", rest)[0]
    lines = [line for line in table.splitlines(keepends=True) if line.split("`")[1] != name]
    lines += [table_line(name, row) for row in rows]
    lines = sorted(
        (line for line in lines if line.split("`")[1] in order),
        key=lambda line: order.index(line.split("`")[1]),
    )
    PAGE.write_text(before + HEAD + "".join(lines) + rest.removeprefix(table), "utf-8")


def main(wanted: list[str]) -> int:
    benchmarks = find_benchmarks()
    chosen = [name for name in benchmarks if name.startswith(tuple(wanted or [""]))]
    if not chosen:
        sys.exit(f"no such benchmark: use one of {', '.join(benchmarks)}")
    compileall.compile_dir(HERE.parent / "pytest_vlm", quiet=1)  # as pip does for the peers
    missed = False
    for name in chosen:
        rows = []
        for row in benchmarks[name]():
            print(table_line(name, row), end="", flush=True)
            rows.append(row)
        if rows:
            update_page(name, rows, list(benchmarks))
        else:
            print(f"{name}: not timed, since this machine lacks what it needs")
        missed |= any(row.met is False for row in rows)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
