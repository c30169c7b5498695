"""What overrides the importer's choices. Each field is the command's option of the same name."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "text"]


class ImportOptions(Struct, frozen=True, kw_only=True):
    out: Path | None = None
    overwrite: bool = False
    limit: int | None = None
    skip_missing: bool = False

    sheet: Path | None = None
    worksheet: str | None = None
    encoding: str = "utf-8-sig"
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None

    media_columns: tuple[str, ...] = ()
    prompt_column: str | None = None
    answer_columns: tuple[str, ...] = ()
    option_columns: tuple[str, ...] = ()
    tag_columns: tuple[str, ...] = ()
    id_column: str | None = None

    prompt: str | None = None
    scorer: str | None = None
