"""The sheets of an .xlsx file, as text for the intake."""

import csv
import io
import zipfile
from pathlib import Path
from typing import Any

from l2g.errors import InputError

MAX_SPREADSHEET = 1 << 30


def sheets_as_text(path: Path, sheet: str | None) -> dict[str, bytes]:
    """Every sheet by its name, or only the one named."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_SPREADSHEET:
                raise InputError(f"{path}: it unpacks to more than the limit of 1 GB. Save it as text.")
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if sheet and sheet not in book.sheet_names:
            raise InputError(f"{path}: no sheet is named {sheet!r}. It has: {', '.join(book.sheet_names)}.")
        return {
            name: _as_text(book.get_sheet_by_name(name, load_merged_cells=True))
            for name in ([sheet] if sheet else book.sheet_names)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: not a readable .xlsx file ({error}). Save it again, or unzip it.") from error


def _as_text(sheet: Any) -> bytes:
    """A sheet as tab-separated text, a line a row, with numbers at full precision."""
    rows = sheet.to_python(skip_empty_area=False)
    # Published tables often merge a locus's name down its variants.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]

    def cell(value: object) -> str:
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        return " ".join(str(value).splitlines())

    out = io.StringIO()
    csv.writer(out, delimiter="\t", lineterminator="\n").writerows([cell(value) for value in row] for row in rows)
    return out.getvalue().encode()
