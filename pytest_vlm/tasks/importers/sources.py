"""Which kind of source a path is."""

from pathlib import Path

from pytest_vlm.core.errors import TaskError, UsageError
from pytest_vlm.tasks.importers.archive import extract
from pytest_vlm.tasks.importers.embedded import Embedded
from pytest_vlm.tasks.importers.finder import Finder
from pytest_vlm.tasks.importers.folders import (
    are_classes,
    read_bare,
    read_classes,
    read_sidecars,
    sidecars_of,
)
from pytest_vlm.tasks.importers.options import ImportOptions
from pytest_vlm.tasks.importers.parquet import read_parquet
from pytest_vlm.tasks.importers.sheet import SHEETS, read_sheet
from pytest_vlm.tasks.importers.table import Table, some


def read_source(source: Path, scratch: Path, options: ImportOptions) -> tuple[Table, Finder]:
    """Whatever has to be unpacked goes under `scratch`."""
    if not source.exists():
        raise UsageError(
            f"{source}: no such file or folder: name your pictures' folder, or a sheet"
        )
    embedded = Embedded(scratch / "embedded")
    if source.is_dir():
        finder, file = Finder(source), None
    elif source.suffix.lower() == ".zip":
        extract(source, scratch / "unzipped")
        finder, file = Finder(scratch / "unzipped", confined=True), None
    else:
        finder, file = Finder(source.parent), source
    if options.sheet:
        places = options.sheet, finder.folder / options.sheet
        file = next((path for path in places if path.is_file()), None)
        file = file or next((p for p in finder.files if p.name == str(options.sheet)), None)
        if file is None:
            raise UsageError(f"--sheet {options.sheet}: no such file, here or in {source}")
    elif file is None:
        if shards := [path for path in finder.files if path.suffix.lower() == ".parquet"]:
            return read_parquet(shards, embedded, options.limit), finder
        file = _only_sheet(source, finder)
    if file is None:
        return _read_folder(source, finder, options), finder
    finder.bases.insert(0, file.parent.resolve())
    if file.suffix.lower() == ".parquet":
        return read_parquet([file], embedded, options.limit), finder
    if file.suffix.lower() not in (*SHEETS, ".txt", ".tab"):
        raise UsageError(
            f"{file.name} is of no kind that can be imported: name a folder, or a .zip, "
            f".parquet, {', '.join(SHEETS)} file"
        )
    return read_sheet(file, finder, embedded, options), finder


def _only_sheet(source: Path, finder: Finder) -> Path | None:
    sheets = [path for path in finder.files if path.suffix.lower() in SHEETS]
    if not sheets and source.is_dir():  # receipts.csv beside receipts/
        beside = (finder.folder.parent / f"{finder.folder.name}{suffix}" for suffix in SHEETS)
        sheets = [path for path in beside if path.is_file()]
    if len(sheets) > 1:
        names = some([finder.label(path) for path in sheets], 8)
        raise UsageError(f"{source} has several sheets ({names}): choose one with --sheet")
    return sheets[0] if sheets else None


def _read_folder(source: Path, finder: Finder, options: ImportOptions) -> Table:
    if not finder.media:
        raise TaskError(
            f"{source} holds no images, PDFs, videos or sheets: name a folder that does"
        )
    pairs, classes = sidecars_of(finder), read_classes(finder)
    if classes and 2 * len(pairs) < len(finder.media):  # a stray text file is no answer
        return classes if are_classes(classes.classes["class"], options) else read_bare(finder)
    if pairs:
        return read_sidecars(pairs, finder, options.encoding)
    if options.prompt:
        return read_bare(finder)
    raise TaskError(
        f"{source} has pictures but no answers: name their spreadsheet with --sheet, put a .json "
        "or .txt beside each, or sort them into a folder per class. --prompt alone gives "
        "unscored tasks"
    )
