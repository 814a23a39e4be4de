"""The same table as the CSV, in an Excel workbook."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from app.errors import AppError
from app.formats.csv_table import COLUMNS, fits, flat, read
from app.formats.rows import FORMULA, Row

__all__ = ["fits", "read", "write"]
_MOST_ROWS = 1_048_575


def write(records: Iterable[Row], path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("pairs")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        value = ILLEGAL_CHARACTERS_RE.sub(" ", value)
        text = WriteOnlyCell(
            sheet, f"'{value}" if value[:1] == "'" and FORMULA.match(value) else value
        )
        text.data_type = "s"  # never a formula or an error code
        return text

    sheet.append(COLUMNS)
    for number, record in enumerate(flat(records), 1):
        if number > _MOST_ROWS:
            raise AppError(f"A workbook holds at most {_MOST_ROWS:,} pairs. Export CSV instead.")
        sheet.append([cell(record.get(name)) for name in COLUMNS])
    book.save(path)
